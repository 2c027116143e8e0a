// The host runtime's calls, on the software card.
#include "acl/acl.h"

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "acl/launch.hpp"
#include "ascend/chip/findings.hpp"
#include "tiling/platform/platform_ascendc.h"

namespace sunfleck::ascend {
namespace {

struct Heap {
    std::mutex mutex;
    std::map<const void*, Allocation> allocations;
    int64_t bytes = 0;
    uint64_t made = 0;
};

/// Never destroyed, so that a static object may still free its memory.
Heap& heap() {
    static Heap& heap = *new Heap;
    return heap;
}

std::string& last_error() {
    thread_local std::string message;
    return message;
}

aclError failure(const char* call, const std::string& why,
                 aclError code = ACL_ERROR_INVALID_PARAM) {
    last_error() = call + (": " + why);
    return code;
}

/// The allocation that holds all of the range, or null. The heap is locked.
Allocation* holder(const void* data, size_t bytes) {
    auto after = heap().allocations.upper_bound(data);
    if (after == heap().allocations.begin()) {
        return nullptr;
    }
    Allocation& allocation = (--after)->second;
    const size_t offset =
        reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(allocation.data);
    const auto size = static_cast<size_t>(allocation.bytes);
    return offset <= size && bytes <= size - offset ? &allocation : nullptr;
}

aclError check_range(const char* call, const void* data, size_t bytes, bool on_card, bool writes) {
    const std::lock_guard lock(heap().mutex);
    Allocation* allocation = on_card ? holder(data, bytes) : nullptr;
    if (data == nullptr || (on_card && allocation == nullptr)) {
        return failure(
            call,
            text("the %s is null, or its %zu bytes are not inside one allocation from aclrtMalloc",
                 writes ? "target" : "source", bytes));
    }
    if (allocation != nullptr && writes && bytes == static_cast<size_t>(allocation->bytes)) {
        allocation->maybe_unwritten = false;
    }
    return ACL_SUCCESS;
}

aclError check_target(const char* call, void* to, size_t capacity, size_t bytes, bool on_card) {
    return bytes > capacity
               ? failure(call, text("%zu bytes do not fit a target of %zu", bytes, capacity))
               : check_range(call, to, bytes, on_card, true);
}

aclError check_device(const char* call, int32_t device) {
    return device == 0 ? ACL_SUCCESS
                       : failure(call, text("there is only device 0, not %d", device));
}

/// For handles that need only be there.
aclError give_token(const char* call, void** handle) {
    if (handle == nullptr) {
        return failure(call, "the place for the result is null");
    }
    *handle = &heap();
    return ACL_SUCCESS;
}

}  // namespace

std::vector<Allocation> acl_allocations() {
    const std::lock_guard lock(heap().mutex);
    std::vector<Allocation> all;
    for (const auto& [address, allocation] : heap().allocations) {
        all.push_back(allocation);
    }
    return all;
}

}  // namespace sunfleck::ascend

using namespace sunfleck::ascend;

aclError aclInit(const char* /*configPath*/) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }
aclError aclrtSetDevice(int32_t device) { return check_device(__func__, device); }
aclError aclrtResetDevice(int32_t device) { return check_device(__func__, device); }
aclError aclrtCreateStream(aclrtStream* stream) { return give_token(__func__, stream); }
aclError aclrtSynchronizeStream(aclrtStream /*stream*/) { return ACL_SUCCESS; }
aclError aclrtDestroyStream(aclrtStream /*stream*/) { return ACL_SUCCESS; }
aclError aclrtGetHardwareSyncAddr(void** address) { return give_token(__func__, address); }
const char* aclGetRecentErrMsg() { return last_error().empty() ? nullptr : last_error().c_str(); }

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
    if (pointer == nullptr) {
        return failure(__func__, "the place for the result is null");
    }
    const std::lock_guard lock(heap().mutex);
    // One byte more, so that the end of one allocation is never the start of another.
    if (bytes > static_cast<size_t>(kChips[0].hbm_bytes - heap().bytes) ||
        posix_memalign(pointer, cost::kLineBytes, bytes + 1) != 0) {
        return failure(__func__, text("the card or this computer has no room for %zu bytes", bytes),
                       ACL_ERROR_BAD_ALLOC);
    }
    auto* data = static_cast<std::byte*>(*pointer);
    mark_unwritten(data, bytes);
    heap().bytes += static_cast<int64_t>(bytes);
    heap().allocations[data] = {.data = data,
                                .bytes = static_cast<int64_t>(bytes),
                                .name = "allocation " + std::to_string(++heap().made),
                                .maybe_unwritten = true};
    return ACL_SUCCESS;
}

aclError aclrtFree(void* pointer) {
    const std::lock_guard lock(heap().mutex);
    const auto found = heap().allocations.find(pointer);
    if (found == heap().allocations.end()) {
        return failure(__func__, "the pointer is not from aclrtMalloc, or was freed before");
    }
    heap().bytes -= found->second.bytes;
    heap().allocations.erase(found);
    std::free(pointer);
    return ACL_SUCCESS;
}

aclError aclrtMallocHost(void** pointer, size_t bytes) {
    if (pointer == nullptr || posix_memalign(pointer, cost::kLineBytes, bytes) != 0) {
        return failure(
            __func__,
            text("the place for the result is null, or there is no room for %zu bytes", bytes),
            ACL_ERROR_BAD_ALLOC);
    }
    return ACL_SUCCESS;
}

aclError aclrtFreeHost(void* pointer) {
    std::free(pointer);
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* to, size_t capacity, const void* from, size_t bytes,
                     aclrtMemcpyKind kind) {
    if (bytes == 0) {
        return ACL_SUCCESS;
    }
    const bool within_card = kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    aclError error =
        check_range(__func__, from, bytes, within_card || kind == ACL_MEMCPY_DEVICE_TO_HOST, false);
    if (error == ACL_SUCCESS) {
        error = check_target(__func__, to, capacity, bytes,
                             within_card || kind == ACL_MEMCPY_HOST_TO_DEVICE);
    }
    if (error == ACL_SUCCESS) {
        std::memmove(to, from, bytes);
    }
    return error;
}

aclError aclrtMemset(void* to, size_t capacity, int32_t value, size_t bytes) {
    const aclError error = check_target(__func__, to, capacity, bytes, true);
    if (error == ACL_SUCCESS) {
        std::memset(to, value, bytes);
    }
    return error;
}

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNumAic() const { return chip_for(settings()).blocks; }

PlatformAscendC* PlatformAscendCManager::GetInstance() {
    static PlatformAscendC platform;
    return &platform;
}

}  // namespace platform_ascendc
