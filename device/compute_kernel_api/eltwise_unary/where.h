#pragma once

#include "api/compute/eltwise_unary/where.h"
