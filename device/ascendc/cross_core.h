// Synchronisation among cores: the hardware's flags, and the calls that use a workspace in GM.
//
// On the card those poll words of the workspace, through a tensor in UB. Here a core is parked
// until the post that it waits for has come, and neither memory is written. Only vector cores take
// part, whatever isAIVOnly says: on the card it only tells the call how to count them.
#pragma once

#include "ascendc/sync.h"
#include "ascendc/tensor.h"

namespace sunfleck::ascend::detail {

using MailKind = op::Mail::What;

inline bool is_on_cube() { return current_core().identity().type == AscendC::AIC; }

inline int64_t vector_cores() { return AscendC::GetBlockNum() * AscendC::GetSubBlockNum(); }

/// The card's own version of the call would stage its words in `scratch`.
inline void expect_scratch(const char* name, const Operand& scratch, Site site) {
    if (scratch.space != Space::kUb) {
        reject({name, "its ubWorkspace must be a tensor in UB", "wrong-memory"}, site);
    }
}

inline void mail_between_blocks(const char* name, MailKind what, const Operand& workspace,
                                const Operand& scratch, int32_t block, int32_t event, Site site,
                                bool must_be_zeroed = false) {
    if (!is_on_cube()) {
        expect_scratch(name, scratch, site);
        issue(op::Mail{name, what, workspace, vector_cores() * event + block, must_be_zeroed},
              site);
    }
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

/// Mode 0: among all cores of this kind. 1: between two sister vector cores. 2: between a cube core
/// and its vector cores.
template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t id, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CrossCoreSet{kMode, kPipe, id}, site);
}

/// Stops this core issuing until counter `id` is positive, then decrements it.
template <uint8_t kMode = 0, pipe_t kPipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CrossCoreWait{id}, site);
}

/// The software cores need no memory for their cross-core flags, so any address will do.
inline void SetSyncBaseAddr(uint64_t /*address*/) {}

/// A barrier for all vector cores, or for all cores. It takes cross-core ids 11 to 14.
template <bool isAIVOnly = true>
void SyncAll(detail::Site site = detail::Site::here()) {
    const auto set = [&](uint8_t mode, pipe_t pipe, uint16_t id) {
        detail::issue(detail::op::CrossCoreSet{mode, pipe, id, "SyncAll"}, site);
    };
    const auto wait = [&](uint16_t id) {
        detail::issue(detail::op::CrossCoreWait{id, "SyncAll"}, site);
    };
    PipeBarrier<PIPE_ALL>(site);
    if (isAIVOnly || !detail::current_core().identity().is_mixed) {
        set(0, PIPE_MTE3, 14);
        wait(14);
    } else if (detail::is_on_cube()) {
        wait(12);
        set(0, PIPE_FIX, 11);
        wait(11);
        set(2, PIPE_MTE3, 13);
    } else {
        set(2, PIPE_MTE3, 12);
        wait(13);
    }
}

/// A barrier for the first `usedCores` vector cores, or with 0 for all.
template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
             int32_t usedCores = 0, detail::Site site = detail::Site::here()) {
    if (detail::is_on_cube()) {
        return;
    }
    detail::expect_scratch("SyncAll", ubWorkspace, site);
    const int64_t self = GetBlockIdx();
    detail::issue(detail::op::Mail{"SyncAll", detail::MailKind::kPost, gmWorkspace, self, true},
                  site);
    for (int64_t core = 0; core < (usedCores != 0 ? usedCores : detail::vector_cores()); ++core) {
        detail::issue(detail::op::Mail{"SyncAll", detail::MailKind::kAwait, gmWorkspace, core},
                      site);
    }
}

/// Lets one IBWait with the same block and event go on.
template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
           int32_t blockIdx, int32_t eventID, detail::Site site = detail::Site::here()) {
    detail::mail_between_blocks("IBSet", detail::MailKind::kPost, gmWorkspace, ubWorkspace,
                                blockIdx, eventID, site, true);
}

template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
            int32_t blockIdx, int32_t eventID, detail::Site site = detail::Site::here()) {
    detail::mail_between_blocks("IBWait", detail::MailKind::kTake, gmWorkspace, ubWorkspace,
                                blockIdx, eventID, site);
}

// What a core does between WaitPreBlock and NotifyNextBlock follows the same stretch of the core
// before it.

inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& gmWorkspace,
                                          const LocalTensor<int32_t>& ubWorkspace,
                                          detail::Site site = detail::Site::here()) {
    if (gmWorkspace.GetPhyAddr() == nullptr) {
        detail::reject({"InitDetermineComputeWorkspace", "its gmWorkspace is null", "not-in-gm"},
                       site);
    }
    if (!detail::is_on_cube()) {
        detail::expect_scratch("InitDetermineComputeWorkspace", ubWorkspace, site);
        SyncAll(site);
    }
}

inline void WaitPreBlock(const GlobalTensor<int32_t>& gmWorkspace,
                         const LocalTensor<int32_t>& ubWorkspace,
                         detail::Site site = detail::Site::here()) {
    PipeBarrier<PIPE_ALL>(site);
    if (const auto self = static_cast<int32_t>(GetBlockIdx()); self > 0) {
        detail::mail_between_blocks("WaitPreBlock", detail::MailKind::kTake, gmWorkspace,
                                    ubWorkspace, self - 1, 0, site);
    }
}

inline void NotifyNextBlock(const GlobalTensor<int32_t>& gmWorkspace,
                            const LocalTensor<int32_t>& ubWorkspace,
                            detail::Site site = detail::Site::here()) {
    detail::mail_between_blocks("NotifyNextBlock", detail::MailKind::kPost, gmWorkspace,
                                ubWorkspace, static_cast<int32_t>(GetBlockIdx()), 0, site);
}

/// Each of `waitSize` vector cores waits until each of `arriveSize` others has arrived.
template <PipeMode kMode>
class GroupBarrier {
    static_assert(kMode == PipeMode::MTE3_MODE, "the A2 has only GroupBarrier<MTE3_MODE>");

public:
    GroupBarrier(uint8_t* workspace, uint32_t arriveSize, uint32_t waitSize)
        : arriving_(arriveSize), waiting_(waitSize) {
        workspace_.SetGlobalBuffer(workspace);
    }

    void Arrive(uint32_t arriveIndex, detail::Site site = detail::Site::here()) {
        if (arriveIndex >= arriving_) {
            detail::reject("Arrive", "the index is not below the barrier's arriveSize", site);
        }
        mail("Arrive", detail::MailKind::kPost, arriveIndex, site);
    }
    void Wait(uint32_t waitIndex, detail::Site site = detail::Site::here()) {
        if (waitIndex >= waiting_) {
            detail::reject("Wait", "the index is not below the barrier's waitSize", site);
        }
        for (uint32_t index = 0; index < arriving_; ++index) {
            mail("Wait", detail::MailKind::kAwait, index, site);
        }
    }
    uint64_t GetWorkspaceLen() const {
        return uint64_t{arriving_ > waiting_ ? arriving_ : waiting_} * 512;
    }

private:
    void mail(const char* name, detail::MailKind what, uint32_t mailbox, detail::Site site) const {
        if (!detail::is_on_cube()) {
            detail::issue(detail::op::Mail{name, what, workspace_, mailbox}, site);
        }
    }

    GlobalTensor<uint8_t> workspace_;
    uint32_t arriving_;
    uint32_t waiting_;
};

}  // namespace AscendC
