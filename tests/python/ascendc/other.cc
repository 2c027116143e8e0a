#include "kernels.h"

extern "C" __global__ __mix__(1, 1) void in_other_file() { SayWho(); }
