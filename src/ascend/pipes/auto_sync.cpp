#include "ascend/pipes/auto_sync.hpp"

namespace sunfleck::ascend {

bool AutoSync::must_follow(const Instruction& next, pipe_t pipe, uint32_t known) const {
    const OfPipe& earlier = pipes_[pipe];
    known = next.pipe == pipe ? std::max(known, earlier.fenced) : known;
    const bool is_ours = next.pipe == PIPE_S || (next.pipe == PIPE_V && pipe == PIPE_V);
    if (!is_ours || known >= earlier.issued || next.only_cleans()) {
        return false;
    }
    bool conflicts = false;
    next.for_each_part([&](const Access& access, const check::Footprint& at, bool writes) {
        for (size_t wrote = writes ? 0 : 1; wrote <= 1 && !conflicts; ++wrote) {
            if (access.allocation == nullptr) {
                conflicts = earlier.in_ub[wrote].find_unordered(known, at) != nullptr;
            } else {
                const auto latest = earlier.latest_in_gm[wrote].find(access.allocation);
                conflicts = latest != earlier.latest_in_gm[wrote].end() && latest->second > known;
            }
        }
    });
    return conflicts;
}

void AutoSync::note(const Instruction& instruction) {
    if (instruction.pipe == PIPE_S) {
        return;
    }
    OfPipe& pipe = pipes_[instruction.pipe];
    ++pipe.issued;
    instruction.for_each_part([&](const Access& access, const check::Footprint& at, bool writes) {
        if (access.allocation == nullptr) {
            pipe.in_ub[writes ? 1 : 0].add({pipe.issued, at, {}});
        } else {
            pipe.latest_in_gm[writes ? 1 : 0][access.allocation] = pipe.issued;
        }
    });
}

}  // namespace sunfleck::ascend
