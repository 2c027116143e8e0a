#pragma once

#include "api/compute/eltwise_unary/exp.h"
