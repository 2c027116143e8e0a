// The calls of Run for threads and their regions.
#include <fmt/format.h>

#include "komorebi/live_run.hpp"

namespace sunfleck {
namespace {

using detail::RunningThread;

bool has_returned(const RunningThread* thread) { return thread->returned_at() != detail::kNever; }
bool has_failed(const RunningThread* thread) {
    return has_returned(thread) && !thread->result().ran;
}

/// Waits for them all to return, or for one to fail, and then stops the rest. Returns the first
/// that has failed, or null.
const RunningThread* await_threads(detail::LiveRun& run, std::vector<RunningThread*> threads,
                                   double timeout) {
    run.wait_up_to(detail::cycles_of(timeout, "timeout"), [&] {
        return std::ranges::all_of(threads, has_returned) ||
               std::ranges::any_of(threads, has_failed);
    });
    const auto failed = std::ranges::find_if(threads, has_failed);
    const RunningThread* culprit = failed != threads.end() ? *failed : nullptr;
    std::erase_if(threads, has_returned);
    if (culprit == nullptr && !threads.empty()) {
        std::ranges::for_each(threads,
                              [&](RunningThread* thread) { thread->note_timeout(timeout); });
        culprit = threads[0];
    }
    run.stop_threads(threads);
    return culprit;
}

[[noreturn]] void throw_failure(detail::LiveRun& run, const RunningThread& culprit) {
    const ThreadResult& result = culprit.result();
    ThreadFailed failure(
        fmt::format("the thread on cluster {} failed (state {}, error {}, code {}, where {}): {}",
                    culprit.number, result.state, result.error, result.code, result.where,
                    result.detail.empty() ? "the run ended before it did" : result.detail));
    failure.cluster = culprit.number;
    for (const RunningThread* thread : run.threads().all()) {
        failure.results[thread->number] = thread->result();
    }
    throw failure;
}

const blackhole::Cluster::Region& region_of(const RunningThread& thread, const std::string& name) {
    const auto found = std::ranges::find(thread.regions(), name, &blackhole::Cluster::Region::name);
    if (found == thread.regions().end()) {
        throw std::out_of_range(
            fmt::format("the thread on cluster {} has no region '{}'", thread.number, name));
    }
    return *found;
}

void require_inside(const blackhole::Cluster::Region& region, uint64_t offset, uint64_t bytes) {
    if (offset > region.bytes || bytes > region.bytes - offset) {
        throw std::invalid_argument(
            fmt::format("{} bytes at offset {} are not inside region '{}', which has {}", bytes,
                        offset, region.name, region.bytes));
    }
}

}  // namespace

ThreadResult Run::thread_result(uint32_t thread, double timeout) {
    const detail::RunAccess access(*run_);
    RunningThread& own = run_->threads()[thread];
    if (await_threads(*run_, {&own}, timeout) != nullptr && follows_later_release()) {
        throw_failure(*run_, own);
    }
    return own.result();
}

std::map<uint32_t, ThreadResult> Run::thread_results(double timeout) {
    const detail::RunAccess access(*run_);
    if (const RunningThread* culprit = await_threads(*run_, run_->threads().all(), timeout)) {
        throw_failure(*run_, *culprit);
    }
    std::map<uint32_t, ThreadResult> results;
    for (const RunningThread* thread : run_->threads().all()) {
        results[thread->number] = thread->result();
    }
    return results;
}

RegionPlace Run::region(uint32_t thread, const std::string& name) const {
    const RunningThread& own = run_->threads()[thread];
    const auto& found = region_of(own, name);
    return {detail::bank_of_cluster(own.cluster), found.address, found.bytes};
}

void Run::read_region(uint32_t thread, const std::string& name, std::span<std::byte> out) const {
    const detail::Device::Access access(*run_->device);
    const RunningThread& own = run_->threads()[thread];
    const auto& found = region_of(own, name);
    require_inside(found, 0, out.size());
    if (run_->is_live()) {
        throw Error("regions are read after run.stop()");
    }
    std::copy_n(own.bank_memory + found.address, out.size(), out.begin());
    if (run_->device->is_checked()) {
        report::record_data(report::Data::kOutput, fmt::format("region '{}' of {}", name, own.name),
                            out);
    }
}

void Run::write_region(uint32_t thread, const std::string& name, std::span<const std::byte> bytes,
                       uint64_t offset) {
    const detail::Device::Access access(*run_->device);
    const RunningThread& own = run_->threads()[thread];
    const auto& found = region_of(own, name);
    require_inside(found, offset, bytes.size());
    if (run_->is_live()) {
        run_->device->card(own.island)
            .observers()
            .tell(&blackhole::Observer::host_touching, own.bank,
                  static_cast<uint32_t>(found.address + offset),
                  static_cast<uint32_t>(bytes.size()), true);
    }
    std::ranges::copy(bytes, own.bank_memory + found.address + offset);
}

}  // namespace sunfleck
