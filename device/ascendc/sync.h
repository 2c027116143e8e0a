// A core's identity, and the synchronisation of its pipes.
#pragma once

#include "ascendc/descriptors.h"

namespace sunfleck::ascend::detail {

/// MAX if there is none.
constexpr AscendC::HardEvent event_between(pipe_t source, pipe_t target) {
#define SUNFLECK_ASCEND_IF_EVENT(from, to)              \
    if (source == PIPE_##from && target == PIPE_##to) { \
        return AscendC::HardEvent::from##_##to;         \
    }
    SUNFLECK_ASCEND_EVENTS(SUNFLECK_ASCEND_IF_EVENT)
#undef SUNFLECK_ASCEND_IF_EVENT
    return AscendC::HardEvent::MAX;
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

inline int64_t GetSubBlockIdx() { return detail::current_core().identity().sub_block; }
/// How many cores of this kind a block has: 2 on the vector cores of a mixed launch, else 1.
inline int64_t GetSubBlockNum() { return detail::current_core().identity().sub_blocks; }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }
/// This core's number among the launch's cores of its kind.
inline int64_t GetBlockIdx() {
    const detail::CoreIdentity core = detail::current_core().identity();
    return int64_t{core.block} * core.sub_blocks + core.sub_block;
}
/// The first number of the launch: cube cores, or vector cores if it has no others.
inline int64_t GetBlockNum() { return detail::current_core().identity().blocks; }

/// Raises the flag once all earlier work of the event's source pipe is done.
template <HardEvent kEvent>
void SetFlag(int32_t id, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::SetFlag{kEvent, id}, site);
}

/// Stalls the event's target pipe until the flag is up, then lowers it.
template <HardEvent kEvent>
void WaitFlag(int32_t id, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::WaitFlag{kEvent, id}, site);
}

/// Later work of the pipe starts once its earlier work is done. PIPE_ALL drains the core.
template <pipe_t kPipe>
void PipeBarrier(detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Barrier{kPipe}, site);
}

/// The scalar unit waits for its earlier loads and stores, which here are over at once.
template <MemDsbT>
void DataSyncBarrier() {}

/// Flags between two pipes, named by the pipes.
template <pipe_t kSource, pipe_t kTarget>
class TQueSync {
public:
    void SetFlag(TEventID id, detail::Site site = detail::Site::here()) {
        AscendC::SetFlag<detail::event_between(kSource, kTarget)>(id, site);
    }
    void WaitFlag(TEventID id, detail::Site site = detail::Site::here()) {
        AscendC::WaitFlag<detail::event_between(kSource, kTarget)>(id, site);
    }
};

/// Puts the mask, the atomic mode and the 3D load's padding back as they are at a kernel's start.
inline void InitSocState() { detail::set_register(detail::op::SetRegister::Which::kAll, 0); }

// These let kernels overlap when they are fused into one. Otherwise the card ignores them too.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX>
void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

}  // namespace AscendC

inline void pipe_barrier(pipe_t pipe, AscendC::detail::Site site = AscendC::detail::Site::here()) {
    AscendC::detail::issue(AscendC::detail::op::Barrier{pipe}, site);
}
inline void set_flag(pipe_t source, pipe_t target, int32_t id,
                     AscendC::detail::Site site = AscendC::detail::Site::here()) {
    namespace detail = AscendC::detail;
    detail::issue(detail::op::SetFlag{detail::event_between(source, target), id, "set_flag"}, site);
}
inline void wait_flag(pipe_t source, pipe_t target, int32_t id,
                      AscendC::detail::Site site = AscendC::detail::Site::here()) {
    namespace detail = AscendC::detail;
    detail::issue(detail::op::WaitFlag{detail::event_between(source, target), id, "wait_flag"},
                  site);
}
