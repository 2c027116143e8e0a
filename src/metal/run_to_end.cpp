#include "metal/run_to_end.hpp"

#include <fmt/format.h>

#include "host/card_driver.hpp"

namespace sunfleck::detail {
namespace {

class OneDeadline final : public Peer {
public:
    explicit OneDeadline(Deadline deadline) : deadline_(deadline) {}
    std::optional<Deadline> deadline_of(unsigned /*core*/) const override { return deadline_; }

private:
    Deadline deadline_;
};

}  // namespace

Cycles run_to_end(Device& device, Load& load, const std::string& name, double deadline) {
    const Cycles until = load.start_time() + limit_of(deadline, "deadline");
    OneDeadline peer({until, {0, device.topology.cores()}});
    CardDriver(device, name).advance(peer, until, [] { return false; });

    if (const std::vector<unsigned> stuck = load.unfinished_cores(); !stuck.empty()) {
        const blackhole::Whereabouts whereabouts = whereabouts_of(device, stuck);
        const std::string message = fmt::format(
            "{}: the kernels {}:{}", name,
            whereabouts.is_deadlock()
                ? "hang in a deadlock"
                : fmt::format("missed the deadline of {:.10g} s of card time", deadline),
            whereabouts.text());
        device.note_error({.rule = "hang", .message = message, .cores = stuck});
        throw KernelFailed(message, stuck);
    }
    load.report_leftover_pages();
    return load.end_time() - load.start_time();
}

}  // namespace sunfleck::detail
