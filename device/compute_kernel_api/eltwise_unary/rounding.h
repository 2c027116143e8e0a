#pragma once

#include "api/compute/eltwise_unary/rounding.h"
