// Turns programs into a live run.
#include "komorebi/live_run.hpp"
#include "komorebi/program.hpp"

namespace sunfleck {

Run Session::load(const Program& program, const LoadOptions& options) {
    const PlacedProgram alone{program};
    return load({&alone, 1}, options);
}

Run Session::load(std::span<const PlacedProgram> programs, const LoadOptions& options) {
    if (programs.empty()) {
        throw std::invalid_argument("a load needs a program");
    }
    // Before the access, so that a program's own function may use this session.
    std::vector<PlacedProgram> resolved(programs.begin(), programs.end());
    for (PlacedProgram& each : resolved) {
        if (const auto& args = each.program.args) {
            std::vector<CoreArgs> arguments;
            for (uint32_t rank = 0; rank < ranks(); ++rank) {
                arguments.push_back(args(rank));
            }
            each.program.args = [arguments](uint32_t rank) { return arguments[rank]; };
        }
    }
    const detail::Device::Access access(*device_);
    // Scripts for Komorebi 0.1.0 load again after a missed deadline, which there ends the run.
    for (const std::shared_ptr<detail::Tenant>& tenant : std::vector(device_->tenants)) {
        if (tenant->is_forsaken()) {
            tenant->abort();
        }
    }
    device_->require_idle("session.load");
    for (const PlacedProgram& each : resolved) {
        each.program.validate();
        detail::validate_depth(options.depth.value_or(each.program.depth));
    }
    return Run(detail::LiveRun::start(device_, resolved, options));
}

}  // namespace sunfleck
