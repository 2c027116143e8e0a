// Launches in a header, in a macro and in a template.
#pragma once

#include "acl/acl.h"
#include "kernel_operator.h"

#define LAUNCH(kernel, blocks, ...) kernel<<<blocks, nullptr, nullptr>>>(__VA_ARGS__)

/// The same inline function in both files and on both sides, with a body for each kind of core.
__aicore__ inline int Side() {
#ifdef __DAV_VEC__
    static_assert(g_coreType == AscendC::AIV);
    return 'v';
#else
    static_assert(g_coreType == AscendC::AIC);
    return 'c';
#endif
}

__aicore__ inline void SayWho() { printf("%c%d/%d ", Side(), AscendC::GetBlockIdx(), block_num); }

extern "C" __global__ __mix__(1, 1) void in_other_file();

extern __gm__ int shared;

namespace other {
struct Functions {
    __aicore__ int operator()() const;
};
__aicore__ int SideOfOtherFile();
}  // namespace other

template <class T, class... Rest>
__global__ __cube__ void print_sum(T first, Rest... rest) {
    AscendC::printf("%g ", (first + ... + rest));
}

template <class T>
void LaunchSum(T value) {
    print_sum<<<1>>>(value, T(2), T(3));
}
