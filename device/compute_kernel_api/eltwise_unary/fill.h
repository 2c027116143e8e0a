#pragma once

#include "api/compute/eltwise_unary/fill.h"
