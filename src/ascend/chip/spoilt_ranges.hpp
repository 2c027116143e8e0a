// The parts of an allocation into which a kernel has stored meaningless data, and the gaps:
// unwritten bytes too few to hold the pattern of global_memory.hpp.
//
// Kernels pad their workspaces with whatever lies in UB, which does no harm until it reaches a
// result. So the finding is kept here, and is only reported if the host reads those bytes. It lasts
// from launch to launch, and any thread may use it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "report/finding.hpp"

namespace sunfleck::ascend {

class SpoiltRanges {
public:
    struct Range {
        int64_t begin;
        int64_t end;
        std::shared_ptr<const report::Finding> finding;  ///< null for a gap
    };

    bool empty() const { return !any_.load(std::memory_order_relaxed); }
    void add(const Range& range);
    /// If `word`, at `offset`, still holds `whole`, it becomes a gap that holds `gap`. Two cores
    /// may both be about to store to parts of it.
    void open_gap(uint64_t& word, int64_t offset, uint64_t whole, uint64_t gap);
    /// Good data is being stored there.
    void remove(int64_t begin, int64_t end);
    /// Cut to the given range, in order.
    std::vector<Range> within(int64_t begin, int64_t end) const;

private:
    void remove_locked(int64_t begin, int64_t end);

    mutable std::mutex mutex_;
    std::map<int64_t, Range> by_end_;
    std::atomic<bool> any_ = false;
};

}  // namespace sunfleck::ascend
