#pragma once

#include "api/compute/eltwise_unary/negative.h"
