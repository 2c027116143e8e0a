#include "kernels.h"

extern "C" __global__ __mix__(1, 1) void in_other_file() { SayWho(); }

__gm__ int shared = 1;

__aicore__ int other::Functions::operator()() const { return Side(); }
__aicore__ int other::SideOfOtherFile() { return Side(); }
