// The host runtime's calls, on the software card.
#include "acl/acl.h"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "acl/device_zero.hpp"
#include "tiling/platform/platform_ascendc.h"

namespace sunfleck::ascend {
namespace {

DeviceMemory& card_memory() { return device_zero()->memory(); }

/// aclGetRecentErrMsg is for the calling thread.
std::string& last_error() {
    thread_local std::string message;
    return message;
}

aclError failure(const char* call, const std::string& why,
                 aclError code = ACL_ERROR_INVALID_PARAM) {
    last_error() = call + (": " + why);
    return code;
}

aclError check_range(const char* call, const void* data, size_t bytes, bool on_card, bool writes) {
    if (data == nullptr || (on_card && !card_memory().holds(data, bytes))) {
        return failure(
            call,
            fmt::format(
                "the {} is null, or its {} bytes are not inside one allocation from aclrtMalloc",
                writes ? "target" : "source", bytes));
    }
    if (on_card && writes) {
        card_memory().note_write(data, bytes);
    }
    return ACL_SUCCESS;
}

aclError check_target(const char* call, void* to, size_t capacity, size_t bytes, bool on_card) {
    return bytes > capacity
               ? failure(call, fmt::format("{} bytes do not fit a target of {}", bytes, capacity))
               : check_range(call, to, bytes, on_card, true);
}

aclError check_device(const char* call, int32_t device) {
    return device == 0 ? ACL_SUCCESS
                       : failure(call, fmt::format("there is only device 0, not {}", device));
}

/// For handles that need only be there.
aclError give_token(const char* call, void** handle) {
    if (handle == nullptr) {
        return failure(call, "the place for the result is null");
    }
    *handle = &card_memory();
    return ACL_SUCCESS;
}

}  // namespace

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
    try {
        const Chip& chip = chip_for(settings());
        std::byte* data = card_memory().allocate(bytes, chip);
        if (data == nullptr) {
            return failure(
                __func__,
                fmt::format("the card or this computer has no room for {} bytes; the {} has {} "
                            "GiB, of which {} bytes are in use",
                            bytes, chip.name, chip.hbm_bytes >> 30, card_memory().used_bytes()),
                ACL_ERROR_BAD_ALLOC);
        }
        *pointer = data;
        return ACL_SUCCESS;
    } catch (const std::invalid_argument& no_such_chip) {
        return failure(__func__, no_such_chip.what());
    }
}

aclError aclrtFree(void* pointer) {
    return card_memory().free(pointer)
               ? ACL_SUCCESS
               : failure(__func__, "the pointer is not from aclrtMalloc, or was freed before");
}

aclError aclrtMallocHost(void** pointer, size_t bytes) {
    if (pointer == nullptr || posix_memalign(pointer, cost::kLineBytes, bytes) != 0) {
        return failure(
            __func__,
            fmt::format("the place for the result is null, or there is no room for {} bytes",
                        bytes),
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
