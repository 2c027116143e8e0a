// The calls of Run for islands, for changing its code, and for recovery.
#include <fmt/format.h>

#include "host/internals.hpp"
#include "komorebi/core_state.hpp"
#include "komorebi/live_run.hpp"

namespace sunfleck {
namespace {

using detail::LiveAccess;
using detail::RunAccess;

/// Its word and its pages.
std::pair<uint32_t, uint32_t> whole_copy(const JoinedTensor& tensor) {
    const detail::Joining& joining = detail::Internals::joining_of(tensor);
    if (!joining.starts.empty()) {
        throw std::invalid_argument("a collective takes a tensor with copy=True");
    }
    return {tensor.address(), joining.pages};
}

std::vector<CommandPart> submit_collective(detail::LiveRun& run, uint32_t handler,
                                           const std::array<uint32_t, KM_COMMAND_ARGS>& args) {
    const LiveAccess access(run);
    const blackhole::Topology& topology = run.device->topology;
    if (detail::talk_of(detail::core_of(*run.device, 0)).collectives_refused != 0) {
        throw Error(
            "an earlier collective was given up, so the copies may disagree; call "
            "run.clear_collectives()");
    }
    return topology.cards == 1 ? std::vector<CommandPart>()
                               : run.submit_parts({.handler = handler,
                                                   .flags = KM_FLAG_EXCLUSIVE,
                                                   .group = {0, topology.ranks()},
                                                   .args = args});
}

}  // namespace

Run Run::island(uint32_t index) const {
    if (index >= run_->device->topology.cards) {
        throw std::invalid_argument(fmt::format("there is no island {}; the run has {}", index,
                                                run_->device->topology.cards));
    }
    return Run(run_, index);
}

std::vector<CommandPart> Run::submit_parts(const Command& command) {
    const LiveAccess access(*run_);
    return run_->submit_parts(run_->commands.job_of(command));
}

std::vector<CommandPart> Run::all_gather(const JoinedTensor& tensor) {
    const auto [word, pages] = whole_copy(tensor);
    return submit_collective(*run_, KM_HANDLER_ALL_GATHER, {word, pages});
}

std::vector<CommandPart> Run::all_reduce(const JoinedTensor& tensor, const JoinedTensor& scratch) {
    const auto [word, pages] = whole_copy(tensor);
    const auto [scratch_word, room] = whole_copy(scratch);
    const Tensor& sample = *tensor.parts()[0];
    // In the order of km::Sum.
    constexpr std::array kSums{DType::kInt32, DType::kFloat32, DType::kBfloat16};
    const uint32_t sum =
        std::ranges::find(kSums,
                          sample.dtype() == DType::kUint32 ? DType::kInt32 : sample.dtype()) -
        kSums.begin();
    if (sum == kSums.size() || room < pages ||
        scratch.parts()[0]->aligned_page_bytes() < sample.aligned_page_bytes()) {
        throw std::invalid_argument(
            "all_reduce adds int32, uint32, float32 or bfloat16, and needs a scratch tensor with "
            "as many pages, no smaller");
    }
    return submit_collective(*run_, KM_HANDLER_ALL_REDUCE, {word, pages, scratch_word, sum});
}

void Run::clear_collectives() {
    const LiveAccess access(*run_);
    for (uint32_t rank = 0; rank < run_->device->topology.ranks(); ++rank) {
        detail::talk_of(detail::core_of(*run_->device, rank)).collectives_refused = 0;
    }
}

Handle Run::load(uint32_t program, layout::Group group) {
    const LiveAccess access(*run_);
    return run_->submit(island_, run_->commands.change_of_program(program, group));
}

bool Run::checks_programs() const { return run_->commands.checks_programs; }

void Run::check_programs(bool on) {
    const RunAccess access(*run_);
    run_->commands.checks_programs = on;
}

BuiltProgram Run::built(uint32_t program) const {
    const RunAccess access(*run_);
    return run_->installation.built(program);
}

Added Run::add(const Addon& addon, double timeout) {
    const LiveAccess access(*run_);
    Added added = run_->installation.add(addon);
    run_->wait_up_to(detail::cycles_of(added.write_s, "the time"), [] { return false; });
    const detail::Cycles began = run_->host_time();
    run_->pass_through_cores(KM_HANDLER_HOST_WRITE, timeout);
    added.entry_s = 1e-6 * detail::microseconds_of(run_->host_time() - began);
    return added;
}

std::optional<std::string> Run::recovery_refused() const {
    const std::string& refusal = run_->recovery.refusal();
    return refusal.empty() ? std::nullopt : std::optional(refusal);
}

std::exception_ptr Run::given_up(Handle handle) const {
    const RunAccess access(*run_);
    return run_->island(island_).ledger.record(handle).failure;
}

std::vector<Recovered> Run::recoveries() const {
    const RunAccess access(*run_);
    return run_->recovery.recoveries();
}

double Run::reset_core(uint32_t core, double timeout) {
    const LiveAccess access(*run_);
    return 1e-6 * detail::microseconds_of(run_->reset_core(core, timeout));
}

void Run::settle() {
    const RunAccess access(*run_);
    run_->settle();
}

}  // namespace sunfleck
