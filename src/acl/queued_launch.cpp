// What `kernel<<<blocks, 0, stream>>>(...)` does. It throws nothing: programs that are written for
// the card have no handler, and learn of a failure when they synchronise.
#include <fmt/format.h>

#include <cstdarg>
#include <cstdio>
#include <map>

#include "acl/device_zero.hpp"
#include "acl/runtime.hpp"
#include "ascendc/debug.h"

namespace sunfleck::ascend::detail {
namespace {

constexpr int64_t kMostQueuedBlocks = 65535;

/// Enrols `half` unless it is null, and returns the vector half of that key.
const KernelRecord* vector_half(uint64_t key, const KernelRecord* half = nullptr) {
    static std::mutex mutex;
    static auto& halves = *new std::map<uint64_t, const KernelRecord*>;
    const std::lock_guard lock(mutex);
    const KernelRecord*& known = halves[key];
    return half != nullptr ? known = half : known;
}

LaunchConfiguration*& pending_configuration() {
    thread_local LaunchConfiguration* configuration = nullptr;
    return configuration;
}

void fail_launch(void* stream, const std::string& why, aclError code) {
    std::fflush(stdout);
    std::fputs((why + "\n").c_str(), stderr);
    note_failed_launch(stream, why, code);
}

void refuse_launch(void* stream, Site site, std::string_view why) {
    report::Finding finding{.rule = "bad-parameter",
                            .message = fmt::format("no kernel was launched: {}", why),
                            .sites = {{"the launch", {site.file, site.line}}}};
    report::Sink(report::Severities(report::Machine::kAscend))
        .add(finding);  // for `sunfleck check`
    device_zero()->memory().note_failed_launch();
    fail_launch(stream, finding.text(), ACL_ERROR_INVALID_PARAM);
}

}  // namespace

void enrol_vector_half(const KernelRecord& half) { vector_half(half.key, &half); }

int print_on_host(const char* format, ...) {
    va_list values;
    va_start(values, format);
    const int length = std::vprintf(format, values);
    va_end(values);
    return length;
}

LaunchConfiguration::LaunchConfiguration(int64_t blocks, bool reserved_is_zero, void* stream,
                                         Site site)
    : blocks_(blocks),
      reserved_is_zero_(reserved_is_zero),
      stream_(stream),
      site_(site),
      outer_(std::exchange(pending_configuration(), this)) {
    if (is_in_kernel()) {
        pending_configuration() = outer_;
        reject("<<<...>>>", "a kernel cannot launch another", site);
    }
}

LaunchConfiguration::~LaunchConfiguration() {
    pending_configuration() = outer_;
    if (!is_used_ && std::uncaught_exceptions() == 0) {
        refuse_launch(stream_, site_,
                      "the function is not __global__, or its file was not built as AscendC");
    }
}

void LaunchConfiguration::call(const KernelRecord& own, bool is_vector_half, BlockShape shape,
                               bool auto_sync, const void* arguments, Site site) {
    const KernelRecord* vector = is_vector_half ? &own : vector_half(own.key);
    const KernelRecord* cube = is_vector_half ? nullptr : &own;
    if (is_in_kernel()) {
        const KernelRecord* half = current_core().identity().type == AscendC::AIC ? cube : vector;
        if (half != nullptr) {
            half->run(arguments);
        }
        return;
    }
    LaunchConfiguration* configuration = pending_configuration();
    if (configuration == nullptr || std::exchange(configuration->is_used_, true)) {
        refuse_launch(nullptr, site, "this __global__ function was called without <<<...>>>");
        return;
    }
    if (shape == BlockShape::kUnstated) {
        const auto works = [](const KernelRecord* half) {
            return half != nullptr && half->does_its_kind_of_work != 0;
        };
        shape = !works(cube)    ? BlockShape::kVector
                : works(vector) ? BlockShape::kCubeAndTwoVectors
                                : BlockShape::kCube;
    }
    if ((shape != BlockShape::kCube && vector == nullptr) ||
        (shape != BlockShape::kVector && cube == nullptr)) {
        refuse_launch(
            configuration->stream_, configuration->site_,
            "the kernel exists for only one kind of core; is it, or its launch, under an #if?");
        return;
    }
    configuration->launch({.cube = shape != BlockShape::kVector ? cube->run : nullptr,
                           .vector = shape != BlockShape::kCube ? vector->run : nullptr,
                           .argument = arguments,
                           .shape = shape,
                           .auto_sync = auto_sync});
}

void LaunchConfiguration::launch(KernelEntry entry) const {
    if (blocks_ < 1 || blocks_ > kMostQueuedBlocks || !reserved_is_zero_) {
        refuse_launch(
            stream_, site_,
            !reserved_is_zero_
                ? "its second argument is reserved on the A2, and must be 0 or nullptr"
                : fmt::format("it has {} blocks, outside 1 to {}", blocks_, kMostQueuedBlocks));
        return;
    }
    entry.queued_blocks = static_cast<uint32_t>(blocks_);
    const int64_t wanted = entry.shape == BlockShape::kVector ? divide_up(blocks_, 2) : blocks_;
    try {
        // Where no chip was named, a larger one is taken if the blocks then all fit.
        const bool is_named =
            !settings().chip.empty() || !values_of(settings()).get<"ascend_chip">().empty();
        const int64_t cores = !is_named && wanted <= kMaxBlocks
                                  ? wanted
                                  : std::min<int64_t>(wanted, chip_for(settings()).blocks);
        launch_kernel(entry, static_cast<uint32_t>(cores));
        note_launch();
    } catch (const std::invalid_argument& bad_setting) {
        refuse_launch(stream_, site_, bad_setting.what());
    } catch (const Error& failure) {
        fail_launch(stream_, failure.what(), ACL_ERROR_RT_AICORE_EXCEPTION);
    }
}

}  // namespace sunfleck::ascend::detail
