#include "host/device.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <cstdio>
#include <set>

#include "base/assert.hpp"
#include "base/progress.hpp"

namespace sunfleck::detail {
namespace {

blackhole::Topology topology_of(const SessionOptions& options) {
    constexpr unsigned kMostIslands = 4;
    blackhole::Topology topology{.x280_clusters = blackhole::Topology::kMostX280Clusters,
                                 .other_cores = options.dispatches_on_tensix ? 1U : 0U};
    if (!options.islands) {
        return topology;
    }
    const Islands& islands = *options.islands;
    if (islands.count < 1 || islands.count > kMostIslands) {
        throw std::invalid_argument(
            fmt::format("a session has 1 to {} islands, not {}", kMostIslands, islands.count));
    }
    topology.cards = islands.count;
    topology.grid.columns /= islands.split_one_card ? islands.count : 1;
    topology.links = islands.count > 1 ? islands.links : 0;
    topology.linked.assign(islands.pairs.begin(), islands.pairs.end());
    for (unsigned one = 0; one < islands.count && islands.pairs.empty(); ++one) {
        for (unsigned other = 0; other < one; ++other) {
            topology.linked.emplace_back(other, one);
        }
    }
    return topology;
}

blackhole::X280Clock clock_of(uint32_t megahertz) {
    constexpr std::array kClocks{15U, 200U, 800U, 1000U, 1250U, 1350U, 1500U, 1750U};
    if (megahertz != 0 && std::ranges::count(kClocks, megahertz) == 0) {
        throw std::invalid_argument(fmt::format("pll_mhz is {}; the X280 clock is one of {}",
                                                megahertz, fmt::join(kClocks, ", ")));
    }
    return {megahertz != 0 ? megahertz : follows_later_release() ? 1350 : 1000};
}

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

Device::Device(SessionOptions session_options, const std::optional<blackhole::Topology>& cards)
    : options(std::move(session_options)),
      settings(options.settings),
      topology(cards ? *cards : topology_of(options)),
      x280_clock(clock_of(options.pll_mhz)),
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

void Device::require_idle(const std::string& action, bool works_later) const {
    if (is_open() && !system_->is_idle()) {
        throw Error(action +
                    " needs idle cores, and the cores of a loaded program never are; stop the run "
                    "first (run.stop()), or do it before the load" +
                    (works_later ? ". With SUNFLECK_KOMOREBI=0.6 it works during a run" : ""));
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
    progress::hide();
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
