// Layouts map a position to an offset. Shapes are uint32_t; strides and offsets are int64_t and
// count elements.
#pragma once

#include "catlass/layout/fractal.hpp"
#include "catlass/layout/matrix.hpp"
#include "catlass/layout/vector.hpp"
