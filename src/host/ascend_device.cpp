#include "host/ascend_device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <stdexcept>

#include "ascend/card.hpp"
#include "ascend/observe/race_detector.hpp"
#include "ascend/observe/recorder.hpp"
#include "base/assert.hpp"
#include "base/progress.hpp"
#include "base/settings.hpp"
#include "host/ascend_report.hpp"
#include "host/ascend_what_if.hpp"
#include "host/driver.hpp"
#include "host/settings.hpp"
#include "report/tally.hpp"
#include "sunfleck/detail/host_resources.hpp"

namespace sunfleck::ascend {
namespace {

// `settings` alone is this namespace's function.
using SettingValues = ::sunfleck::settings::Values;

/// More findings than this are nearly always consequences of the first.
constexpr size_t kMostFindingsShown = 4;

report::Severities severities_for(const Settings& given, const SettingValues& values) {
    const bool stops =
        values.get<"ascend_zero_divisor">() == "error" && !given.survive_zero_divisor;
    const std::string rules = values.get<"rules">();
    // The switch comes first, so that an entry of `rules` for the same rule wins.
    return report::Severities(report::Machine::kAscend,
                              stops ? "divide-by-zero=error," + rules : rules);
}

GlobalMemory all_of(std::vector<Allocation> own, std::vector<Allocation> borrowed) {
    std::move(borrowed.begin(), borrowed.end(), std::back_inserter(own));
    return GlobalMemory(std::move(own));
}

[[noreturn]] void throw_failure(report::Sink& sink) {
    std::vector<report::Finding> findings = sink.take_errors();
    std::vector<uint32_t> cores;
    for (const report::Finding& error : findings) {
        cores.insert(cores.end(), error.cores.begin(), error.cores.end());
    }
    std::sort(cores.begin(), cores.end());
    cores.erase(std::unique(cores.begin(), cores.end()), cores.end());

    findings.insert(findings.end(), sink.warnings().begin(), sink.warnings().end());
    std::string message;
    for (size_t index = 0; index < std::min(findings.size(), kMostFindingsShown); ++index) {
        message += (index == 0 ? "" : "\n") + findings[index].text();
    }
    if (findings.size() > kMostFindingsShown) {
        message += fmt::format("\nand {} more", findings.size() - kMostFindingsShown);
    }
    throw KernelFailed(message, cores);
}

}  // namespace

SettingValues values_of(const Settings& given) {
    ::sunfleck::Settings general{
        .wall_limit = given.wall_limit, .rules = given.rules, .by_name = given.by_name};
    if (given.threads != 0) {
        ::sunfleck::settings::check("threads", fmt::to_string(given.threads), "threads");
        general.threads = given.threads;
    }
    return {general, ::sunfleck::settings::kAscend};
}

const Chip& chip_for(const Settings& settings, int64_t cores) {
    std::string name = settings.chip;
    if (name.empty()) {
        name = values_of(settings).get<"ascend_chip">();
    } else {
        ::sunfleck::settings::check("ascend_chip", name, "chip");
    }
    const auto* chip = std::find_if(kChips.begin(), kChips.end(), [&](const Chip& candidate) {
        return name.empty() ? candidate.blocks >= std::min<int64_t>(cores, kMaxBlocks)
                            : name == candidate.name;
    });
    SUNFLECK_ASSERT(chip != kChips.end());
    if (cores < 1 || cores > chip->blocks) {
        throw std::invalid_argument(
            fmt::format("a launch on the {} takes 1 to {} cube cores, not {}", chip->name,
                        chip->blocks, cores));
    }
    return *chip;
}

bool Device::Store::report_from_host(const Settings& settings,
                                     std::vector<report::Finding> findings) {
    report::Sink sink(severities_for(settings, values_of(settings)));
    for (report::Finding& finding : findings) {
        sink.add_mild(std::move(finding));
    }
    const std::vector<report::Finding> errors = sink.take_errors();
    for (const auto* list : {&errors, &sink.warnings()}) {
        for (const report::Finding& finding : *list) {
            show(finding);
        }
    }
    return errors.empty();
}

void Device::Store::show(const report::Finding& warning) {
    const std::lock_guard lock(shown_mutex_);
    if (report::add_grouped(shown_, warning)) {
        progress::hide();
        std::fputs((warning.text() + "\n").c_str(), stderr);
    }
}

/// One kernel on the card with its observers, as the driver sees it.
class Device::Launch final : public sunfleck::detail::Work {
public:
    Launch(Device& device, const detail::KernelEntry& entry, std::vector<Allocation> borrowed)
        : device_(device),
          memory_(all_of(device.store_->memory().allocations(), std::move(borrowed))),
          timeline_(device.settings_.timeline_limit),
          observers_(attach_observers()),
          card_({device.chip_, device.cores_, device.workers_, device.settings_.arithmetic,
                 device.values_.pinned(), [this] { return slice_->is_past_limit(); }},
                entry, memory_, observers_, device.sink_) {}

    Outcome run(const sunfleck::detail::Slice& slice) override {
        slice_ = &slice;
        while (card_.run_round()) {
            if (slice.is_over()) {
                return Outcome::kSliceOver;
            }
        }
        for (const auto& [allocation, label] : card_.last_stores()) {
            device_.store_->memory().note_store(
                allocation->data, site_of("a kernel", "stores to the allocation", label));
        }
        return Outcome::kDone;
    }
    // Warnings wait for the end, by when each has all its cores.
    bool has_news() const override { return card_.has_failed(); }
    void publish() override {
        device_.store_->memory().note_failed_launch();
        throw_failure(device_.sink_);
    }
    double card_seconds() const override {
        return 1e-6 * microseconds_of(card_.timing(), device_.chip_, device_.cores_);
    }
    std::string whereabouts() override { return card_.whereabouts(); }

    /// Once it is done.
    Report finish() {
        if (recorder_) {
            recorder_->finish(card_.timing());
        }
        if (what_if_) {
            what_if_->finish(microseconds_of(card_.timing(), device_.chip_, device_.cores_));
        }
        return report_of(card_.timing(), timeline_, device_.chip_, device_.cores_);
    }

private:
    std::vector<Observer*> attach_observers() {
        std::vector<Observer*> observers;
        const bool finds_races = device_.sink_.severity_of("race") != report::Severity::kOff;
        if (finds_races || device_.sink_.severity_of("data-cache") != report::Severity::kOff) {
            observers.push_back(&races_.emplace(memory_, device_.cores_, finds_races));
        }
        if (std::optional<profile::Options> options = profile::Options::from_environment()) {
            observers.push_back(
                &recorder_.emplace(std::move(*options), device_.chip_, device_.cores_));
        }
        if (device_.settings_.timeline_limit != 0) {
            observers.push_back(&timeline_);
        }
        if (auto asked = sunfleck::detail::WhatIf::for_run("launch")) {
            what_if_.emplace(std::move(*asked), device_.cores_).join(observers);
        }
        return observers;
    }

    Device& device_;
    const sunfleck::detail::Slice* slice_ = nullptr;
    const GlobalMemory memory_;
    std::optional<RaceDetector> races_;
    std::optional<Recorder> recorder_;
    std::optional<WhatIfLaunch> what_if_;
    Timeline timeline_;
    const std::vector<Observer*> observers_;
    Card card_;
};

Device::Device(const Settings& settings, int64_t cores, std::shared_ptr<Store> store)
    : settings_(settings),
      values_(values_of(settings)),
      chip_(chip_for(settings, cores)),
      cores_(static_cast<uint32_t>(cores)),
      workers_(sunfleck::detail::host::thread_count(values_.find<"threads">().value_or(0), cores)),
      store_(std::move(store)),
      sink_(severities_for(settings, values_)) {
    sunfleck::detail::choose_isa(values_);
    if (const int64_t used = store_->memory().used_bytes(); used > chip_.hbm_bytes) {
        throw std::invalid_argument(fmt::format(
            "{} bytes are allocated, but the {} has {}; free some, or choose a larger chip", used,
            chip_.name, chip_.hbm_bytes));
    }
}

Report Device::launch(const detail::KernelEntry& entry, std::vector<Allocation> borrowed) {
    if (sim::Cpu::current() != nullptr) {
        throw std::logic_error("a kernel cannot launch another");
    }
    report::tally(&report::Counts::checked);  // This machine has no unchecked runs.
    progress::count_run();
    sink_ = report::Sink(sink_.severities());
    Launch launch(*this, entry, std::move(borrowed));
    const auto show_warnings = [&] {
        for (const report::Finding& warning : sink_.warnings()) {
            store_->show(warning);
        }
    };
    try {
        sunfleck::detail::Driver driver(fmt::format("launch on the {}", chip_.name),
                                        values_.get<"wall_limit">(), settings_.poll);
        const bool done = driver.drive(launch);
        SUNFLECK_ASSERT(done);
    } catch (const WallLimitExceeded&) {
        show_warnings();
        throw;
    }
    if (sink_.has_errors()) {
        throw_failure(sink_);
    }
    // The driver polls only between slices, and a loop of short launches must be interruptible too.
    if (settings_.poll) {
        settings_.poll();
    }
    Report report = launch.finish();
    for (const report::Finding& warning : sink_.warnings()) {
        report.warnings.push_back(warning.text());
    }
    show_warnings();
    return report;
}

}  // namespace sunfleck::ascend
