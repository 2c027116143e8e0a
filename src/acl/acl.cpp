// The host runtime's calls, on the software card.
#include "acl/acl.h"

#include <fmt/format.h>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "acl/device_zero.hpp"
#include "acl/runtime.hpp"
#include "tiling/platform/platform_ascendc.h"

namespace sunfleck::ascend {
namespace {

DeviceMemory& card_memory() { return device_zero()->memory(); }

aclError check_range(const char* call, const void* data, size_t bytes, bool on_card, bool writes) {
    if (data == nullptr || (on_card && !card_memory().holds(data, bytes))) {
        return failure(
            call,
            fmt::format(
                "the {} is null, or its {} bytes are not inside one allocation from aclrtMalloc",
                writes ? "target" : "source", bytes));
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
    return give<void*>(call, handle, &card_memory());
}

aclError check_context(const char* call, aclrtContext context) {
    return context == &card_memory() ? ACL_SUCCESS
                                     : failure(call, "the context is not from aclrtCreateContext");
}

/// A look-up is slow, and a copy may be in a loop.
report::SourceLocation line_of(const sim::Backtrace& calls) {
    thread_local auto last = std::make_unique<std::pair<sim::Backtrace, report::SourceLocation>>();
    if (last->first.frames != calls.frames) {
        *last = {calls, report::locate(calls)};
    }
    return last->second;
}

/// The host has copied from the card to `copy`. Returns whether no finding was an error.
bool report_output(std::byte* copy, const void* from, size_t bytes) {
    std::vector<report::Finding> findings =
        card_memory().note_read(from, bytes, has_queued_a_launch() ? copy : nullptr);
    if (findings.empty()) {
        return true;
    }
    sim::Backtrace calls;
    calls.capture();
    if (const report::SourceLocation line = line_of(calls); line.line != 0) {
        for (report::Finding& finding : findings) {
            finding.sites.push_back({"the host", line, "copies it out (aclrtMemcpy)"});
        }
    }
    return device_zero()->report_from_host(settings(), std::move(findings));
}

HostAllocations& host_allocations() {
    static HostAllocations& all = *new HostAllocations;
    return all;
}

}  // namespace

}  // namespace sunfleck::ascend

using namespace sunfleck::ascend;

aclError aclInit(const char* /*configPath*/) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }
aclError aclrtSetDevice(int32_t device) { return check_device(__func__, device); }
aclError aclrtResetDevice(int32_t device) { return check_device(__func__, device); }
aclError aclrtGetHardwareSyncAddr(void** address) { return give_token(__func__, address); }

aclError aclrtGetDevice(int32_t* device) { return give(__func__, device, 0); }
aclError aclrtGetDeviceCount(uint32_t* count) { return give(__func__, count, 1U); }

const char* aclrtGetSocName() {
    static constexpr const char* kNames[] = {"Ascend910B1", "Ascend910B2", "Ascend910B3",
                                             "Ascend910B4"};
    const std::string_view chip = chip_for(settings()).name;
    return *std::find_if(std::begin(kNames), std::end(kNames),
                         [&](std::string_view name) { return name.ends_with(chip); });
}

// There is one context, which every thread has.
aclError aclrtCreateContext(aclrtContext* context, int32_t device) {
    const aclError error = check_device(__func__, device);
    return error != ACL_SUCCESS ? error : give_token(__func__, context);
}
aclError aclrtGetCurrentContext(aclrtContext* context) { return give_token(__func__, context); }
aclError aclrtSetCurrentContext(aclrtContext context) { return check_context(__func__, context); }
aclError aclrtDestroyContext(aclrtContext context) { return check_context(__func__, context); }

aclFloat16 aclFloatToFloat16(float value) { return std::bit_cast<aclFloat16>(detail::Half(value)); }
float aclFloat16ToFloat(aclFloat16 value) { return std::bit_cast<detail::Half>(value); }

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
    // Fresh pages hold zeros, and programs count on that.
    std::memset(*pointer, 0, bytes);
    host_allocations().add(*pointer, bytes);
    return ACL_SUCCESS;
}

aclError aclrtFreeHost(void* pointer) {
    if (pointer != nullptr && !host_allocations().remove(pointer)) {
        return failure(__func__, "the pointer is not from aclrtMallocHost, or was freed before");
    }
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
    if (error != ACL_SUCCESS) {
        return error;
    }
    if (within_card) {
        card_memory().copy(to, from, bytes);
        return ACL_SUCCESS;
    }
    if (kind == ACL_MEMCPY_HOST_TO_DEVICE) {
        card_memory().note_write(to, bytes);
    }
    std::memmove(to, from, bytes);
    // Without arithmetic, kernels write nothing.
    if (kind == ACL_MEMCPY_DEVICE_TO_HOST && settings().arithmetic &&
        !report_output(static_cast<std::byte*>(to), from, bytes)) {
        return failure(__func__, "it has copied data that was never written");
    }
    return ACL_SUCCESS;
}

aclError aclrtMemset(void* to, size_t capacity, int32_t value, size_t bytes) {
    const aclError error =
        check_target(__func__, to, capacity, bytes, !host_allocations().holds(to, bytes));
    if (error == ACL_SUCCESS) {
        card_memory().note_write(to, bytes);
        std::memset(to, value, bytes);
    }
    return error;
}

aclError aclrtMemcpyAsync(void* to, size_t capacity, const void* from, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream /*stream*/) {
    return aclrtMemcpy(to, capacity, from, bytes, kind);
}

aclError aclrtMemsetAsync(void* to, size_t capacity, int32_t value, size_t bytes,
                          aclrtStream /*stream*/) {
    return aclrtMemset(to, capacity, value, bytes);
}

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNumAic() const { return chip_for(settings()).blocks; }

void PlatformAscendC::GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
    using enum Space;
    const Chip& chip = chip_for(settings());
    const int64_t by_type[] = {facts(kL0A).bytes, facts(kL0B).bytes, facts(kL0C).bytes,
                               facts(kL1).bytes,  chip.l2_bytes,     facts(kUb).bytes,
                               chip.hbm_bytes,    facts(kFix).bytes, facts(kBias).bytes};
    const auto index = static_cast<size_t>(memory);
    bytes = index < std::size(by_type) ? by_type[index] : 0;
}

PlatformAscendC* PlatformAscendCManager::GetInstance() {
    static PlatformAscendC platform;
    return &platform;
}

}  // namespace platform_ascendc
