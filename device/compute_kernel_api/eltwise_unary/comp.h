#pragma once

#include "api/compute/eltwise_unary/comp.h"
