#pragma once

#include "api/compute/eltwise_unary/recip.h"
