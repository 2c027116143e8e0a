#pragma once

#include "api/compute/eltwise_unary/rsqrt.h"
