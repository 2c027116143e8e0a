#pragma once

#include "api/compute/eltwise_unary/typecast.h"
