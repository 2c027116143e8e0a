#pragma once

#include "api/compute/eltwise_unary/sqrt.h"
