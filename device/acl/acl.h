// The part of the Ascend host runtime that a matmul program uses, on the software card.
//
// A launch ends before it returns, so streams hold no work. A call that fails returns an error
// code, and aclGetRecentErrMsg() says why.
#pragma once

#include <cstddef>
#include <cstdint>

using aclError = int;
using aclrtStream = void*;

inline constexpr aclError ACL_ERROR_NONE = 0;
inline constexpr aclError ACL_SUCCESS = 0;
inline constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
inline constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;

enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY,
};

enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
};

#pragma GCC visibility push(default)
extern "C" {

aclError aclInit(const char* configPath);
aclError aclFinalize();
/// There is one card, number 0.
aclError aclrtSetDevice(int32_t device);
aclError aclrtResetDevice(int32_t device);

aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtDestroyStream(aclrtStream stream);

/// Global memory, which counts as unwritten until a copy or a kernel writes it. The chip of
/// sunfleck::ascend::settings() says how much there is.
aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* pointer);
aclError aclrtMallocHost(void** pointer, size_t bytes);
aclError aclrtFreeHost(void* pointer);
aclError aclrtMemcpy(void* to, size_t capacity, const void* from, size_t bytes,
                     aclrtMemcpyKind kind);
aclError aclrtMemset(void* to, size_t capacity, int32_t value, size_t bytes);

aclError aclrtGetHardwareSyncAddr(void** address);
/// Why this thread's last failing call failed, or null.
const char* aclGetRecentErrMsg();
}
#pragma GCC visibility pop
