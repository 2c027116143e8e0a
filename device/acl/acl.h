// The part of the Ascend host runtime that programs with their own kernels use, on the software
// card.
//
// A launch ends before it returns, so streams hold no work, and the asynchronous calls are done at
// once. A call that fails returns an error code, and aclGetRecentErrMsg() says why.
#pragma once

#include <cstddef>
#include <cstdint>

using aclError = int;
using aclrtStream = void*;
using aclrtContext = void*;
using aclrtEvent = void*;
/// The bits of a half.
using aclFloat16 = uint16_t;

inline constexpr aclError ACL_ERROR_NONE = 0;
inline constexpr aclError ACL_SUCCESS = 0;
inline constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
inline constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;
/// A kernel that was launched with `<<<...>>>` had an error among its findings.
inline constexpr aclError ACL_ERROR_RT_AICORE_EXCEPTION = 507015;

enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };

enum aclDataType {
    ACL_DT_UNDEFINED = -1,
    ACL_FLOAT,
    ACL_FLOAT16,
    ACL_INT8,
    ACL_INT32,
    ACL_UINT8,
    ACL_INT16 = 6,
    ACL_UINT16,
    ACL_UINT32,
    ACL_INT64,
    ACL_UINT64,
    ACL_DOUBLE,
    ACL_BOOL,
    ACL_BF16 = 27,
};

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

aclError aclrtGetDevice(int32_t* device);
aclError aclrtGetDeviceCount(uint32_t* count);
/// "Ascend910B3", or another chip of sunfleck::ascend::settings().
const char* aclrtGetSocName();

aclError aclrtCreateContext(aclrtContext* context, int32_t device);
aclError aclrtGetCurrentContext(aclrtContext* context);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtDestroyContext(aclrtContext context);

aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtDestroyStream(aclrtStream stream);
/// Each of these three returns, once, the error of a launch on that stream, or on any.
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t milliseconds);
aclError aclrtSynchronizeDevice();

/// An event records the modelled time of all launches by `<<<...>>>` so far. Copies take none.
aclError aclrtCreateEvent(aclrtEvent* event);
aclError aclrtDestroyEvent(aclrtEvent event);
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtSynchronizeEvent(aclrtEvent event);
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end);

/// Global memory, which counts as unwritten until a copy or a kernel writes it. The chip of
/// sunfleck::ascend::settings() says how much there is.
aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* pointer);
aclError aclrtMallocHost(void** pointer, size_t bytes);
aclError aclrtFreeHost(void* pointer);
aclError aclrtMemcpy(void* to, size_t capacity, const void* from, size_t bytes,
                     aclrtMemcpyKind kind);
aclError aclrtMemset(void* to, size_t capacity, int32_t value, size_t bytes);
aclError aclrtMemcpyAsync(void* to, size_t capacity, const void* from, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream stream);
aclError aclrtMemsetAsync(void* to, size_t capacity, int32_t value, size_t bytes,
                          aclrtStream stream);

aclFloat16 aclFloatToFloat16(float value);
float aclFloat16ToFloat(aclFloat16 value);

aclError aclrtGetHardwareSyncAddr(void** address);
/// The code of this thread's last failing call or launch. The first also forgets it.
aclError aclrtGetLastError(aclrtLastErrLevel level);
aclError aclrtPeekAtLastError(aclrtLastErrLevel level);
/// Why this thread's last failing call failed, or null.
const char* aclGetRecentErrMsg();
}
#pragma GCC visibility pop
