// A core's identity, and the synchronisation of its pipes with each other and with other cores.
#pragma once

#include "ascendc/descriptors.h"

namespace AscendC {

/// On a vector core: twice its cube core's index, plus GetSubBlockIdx().
inline int64_t GetBlockIdx() {
    const detail::CoreIdentity core = detail::current_core().identity();
    return core.type == AIV ? 2 * core.block + core.sub_block : core.block;
}
/// The cube cores launched.
inline int64_t GetBlockNum() { return detail::current_core().identity().blocks; }
inline int64_t GetSubBlockIdx() { return detail::current_core().identity().sub_block; }
inline int64_t GetSubBlockNum() { return detail::current_core().identity().type == AIV ? 2 : 1; }

/// Raises the flag once all earlier work of the event's source pipe is done.
template <HardEvent EVENT>
void SetFlag(int32_t id, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::SetFlag{EVENT, id}, site);
}

/// Stalls the event's target pipe until the flag is up, then lowers it.
template <HardEvent EVENT>
void WaitFlag(int32_t id, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::WaitFlag{EVENT, id}, site);
}

/// Later work of the pipe starts once its earlier work is done. PIPE_ALL drains the core.
template <pipe_t PIPE>
void PipeBarrier(detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Barrier{PIPE}, site);
}

/// Mode 0: among all cores of this kind. 1: between two sister vector cores. 2: between a cube core
/// and its vector cores.
template <uint8_t MODE, pipe_t PIPE>
void CrossCoreSetFlag(uint16_t id, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CrossCoreSet{MODE, PIPE, id}, site);
}

/// Stops this core issuing until counter `id` is positive, then decrements it.
template <uint8_t MODE = 0, pipe_t PIPE = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CrossCoreWait{id}, site);
}

/// The software cores need no memory for their cross-core flags, so any address will do.
inline void SetSyncBaseAddr(uint64_t /*address*/) {}

}  // namespace AscendC

inline void pipe_barrier(pipe_t pipe, AscendC::detail::Site site = AscendC::detail::Site::here()) {
    AscendC::detail::issue(AscendC::detail::op::Barrier{pipe}, site);
}
