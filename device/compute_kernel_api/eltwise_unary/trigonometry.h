#pragma once

#include "api/compute/eltwise_unary/trigonometry.h"
