#include "host/load.hpp"

#include <fmt/format.h>

#include "base/progress.hpp"
#include "host/what_if_run.hpp"
#include "report/tally.hpp"

namespace sunfleck::detail {

Load::Load(Device& device, const ImagePlan& plan)
    : Load(device, plan.name, build_images({&plan, 1}, device)) {}

Load::Load(Device& device, std::string name, std::vector<blackhole::CoreImage> images)
    : device_(device), name_(std::move(name)) {
    progress::count_run();
    blackhole::System& system = device.system();
    std::vector<unsigned> cores;
    for (const blackhole::CoreImage& image : images) {
        if (system.core(image.core).is_loaded()) {
            throw Error(fmt::format("{}: core {} still runs {}; stop that first", name_, image.core,
                                    system.core(image.core).image().name));
        }
        cores.push_back(image.core);
    }
    if (device.settings.values.get<"timing">() == "off" &&
        !std::exchange(device.has_said_untimed, true)) {
        device.log("sunfleck: timing is off, so this session's times are not the card's");
    }
    report::tally(device.is_checked() ? &report::Counts::checked : &report::Counts::unchecked);
    if (system.is_idle()) {
        std::optional<WhatIf> asked = WhatIf::for_run(images.front().name);
        device.what_if = asked ? std::make_shared<WhatIfRun>(std::move(*asked), system) : nullptr;
    }
    if (device.what_if != nullptr) {
        device.what_if->alter(images);
    }
    start_time_ = system.load(std::move(images));
    cores_ = std::move(cores);
    std::sort(cores_.begin(), cores_.end());
}

void Load::halt() {
    if (!cores_.empty()) {
        if (device_.what_if != nullptr) {
            device_.what_if->note_halt(cores_);
        }
        device_.system().halt(std::vector<blackhole::TileId>(cores_.begin(), cores_.end()));
        if (device_.what_if != nullptr && device_.system().is_idle()) {
            std::exchange(device_.what_if, nullptr)->finish();
        }
        device_.sink
            .take_errors();  // A log that threw may have left some, which are no other run's.
        cores_.clear();
    }
}

void Load::restart(blackhole::CoreImage image) {
    if (device_.what_if != nullptr) {
        device_.what_if->alter_again(image);
    }
    device_.system().halt({&image.core, 1});
    device_.system().load({std::move(image)});
}

std::vector<unsigned> Load::unfinished_cores() const {
    std::vector<unsigned> cores = cores_;
    std::erase_if(cores, [&](unsigned core) { return device_.system().core(core).has_finished(); });
    return cores;
}

size_t Load::running_cpus() const {
    size_t count = 0;
    for (const unsigned core : cores_) {
        count += device_.system().core(core).count_in(sim::Cpu::State::kRunnable);
    }
    return count;
}

Cycles Load::end_time() const {
    Cycles end = start_time_;
    for (const unsigned core : cores_) {
        for (const blackhole::Processor& cpu : device_.system().core(core).cpus()) {
            end = std::max(end, cpu.effect_time());
        }
    }
    return end;
}

void Load::report_leftover_pages() {
    std::vector<blackhole::UnlocatedFinding> findings;
    for (const unsigned core : cores_) {
        device_.system().core(core).find_leftover_pages(findings);
    }
    for (report::Finding& finding : blackhole::locate(std::move(findings))) {
        device_.sink.add(std::move(finding));
    }
    device_.throw_errors(name_);
}

blackhole::Whereabouts whereabouts_of(Device& device, std::span<const unsigned> cores) {
    std::vector<blackhole::Tensix*> tiles;
    tiles.reserve(cores.size());
    for (const unsigned core : cores) {
        tiles.push_back(&device.system().core(core));
    }
    return blackhole::Whereabouts(tiles);
}

}  // namespace sunfleck::detail
