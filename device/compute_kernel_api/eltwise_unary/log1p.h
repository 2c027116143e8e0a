#pragma once

#include "api/compute/eltwise_unary/log1p.h"
