#pragma once

#include "api/compute/matmul.h"
