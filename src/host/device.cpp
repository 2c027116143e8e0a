#include "host/device.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "base/assert.hpp"

namespace sunfleck::detail {
namespace {

blackhole::SystemOptions system_options(const Device& owner) {
    constexpr uint32_t kMostKernelBytes = device::kL1Bytes - device::kFirmwareBytes - 64;
    const uint32_t kernel_bytes = owner.options.kernel_bytes;
    if (kernel_bytes > kMostKernelBytes) {
        throw std::invalid_argument(
            fmt::format("kernel_bytes is {}; L1 has room for {}", kernel_bytes, kMostKernelBytes));
    }
    cycles_of(owner.options.grid_timeout, "grid_timeout");
    const ResolvedSettings& settings = owner.settings;
    return {.topology = owner.topology,
            .first_data_address = (device::kFirmwareBytes + kernel_bytes + 63) / 64 * 64,
            .workers = settings.threads,
            .settings = settings.values.pinned(),
            .check = settings.check ? std::optional(blackhole::CheckOptions{settings.schedule,
                                                                            settings.poison})
                                    : std::nullopt};
}

}  // namespace

Device::Device(SessionOptions session_options, const blackhole::Topology& cards)
    : options(std::move(session_options)),
      settings(options.settings),
      topology(cards),
      sink(settings.severities,
           [this](const report::Finding& warning) { log("sunfleck: " + warning.text()); }),
      process_(getpid()) {
    try {
        system_ = std::make_unique<blackhole::System>(system_options(*this), sink);
    } catch (const std::runtime_error& error) {
        throw Error(error.what());
    }
}

Device::Access::Access(Device& device, bool even_if_closed) : device_(device) {
    if (!device.belongs_to_this_process()) {
        throw Error(
            "this Session was opened before a fork and belongs to the parent process; open a new "
            "Session in the child");
    }
    if (device.in_use_.exchange(true)) {
        throw Error("this Session is busy in another call; use it from one thread at a time");
    }
    if (device.is_open()) {
        device.free_released();
    } else if (!even_if_closed) {
        device.in_use_ = false;
        throw Error("the session is closed");
    }
}

bool Device::belongs_to_this_process() const { return process_ == getpid(); }

void Device::close(void (Tenant::*leave)()) {
    const auto each_tenant = [&](void (Tenant::*action)()) {
        for (const std::shared_ptr<Tenant>& tenant : std::vector(tenants)) {
            (*tenant.*action)();
        }
        SUNFLECK_ASSERT(tenants.empty());
    };
    try {
        each_tenant(leave);
    } catch (...) {
        each_tenant(&Tenant::drop);
        system_.reset();
        throw;
    }
    system_.reset();
}

void Device::require_idle(const std::string& action) const {
    if (is_open() && !system_->is_idle()) {
        throw Error(action +
                    " needs idle cores, and the cores of a loaded program never are; stop the run "
                    "first (run.stop()), or do it before the load");
    }
}

void Device::release(const Placement& placement) {
    if (belongs_to_this_process()) {
        const std::lock_guard lock(released_mutex_);
        released_.push_back(placement);
    }
}

void Device::free_released() {
    const std::lock_guard lock(released_mutex_);
    for (const auto& [number, address, in_dram] : released_) {
        blackhole::Memories& memories = card(number).memories();
        in_dram ? memories.free_dram(address) : memories.l1_tensors.free(address);
    }
    released_.clear();
}

void Device::log(const std::string& line) const {
    if (options.log) {
        options.log(line);
    } else {
        std::fputs((line + "\n").c_str(), stderr);
    }
}

void Device::publish() {
    system_->publish([&](const blackhole::PrintedLine& line) {
        log(fmt::format("core {} {}: {}", line.core, line.cpu, line.text));
    });
}

void Device::throw_errors(const std::string& name) {
    std::string message;
    std::set<uint32_t> cores;
    for (const report::Finding& error : sink.take_errors()) {
        message += (message.empty() ? name + ": " : "\n") + error.text();
        cores.insert(error.cores.begin(), error.cores.end());
    }
    if (!message.empty()) {
        throw KernelFailed(message, {cores.begin(), cores.end()});
    }
}

void Device::note_error(report::Finding finding) {
    sink.add_fatal(std::move(finding));
    sink.take_errors();
}

}  // namespace sunfleck::detail
