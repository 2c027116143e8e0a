// The commands that no body sees: the runtime's own, and handlers that were added as overlays. Part
// of km_worker.hpp; private to Sunfleck.
#pragma once

#ifdef SUNFLECK_KM_OVERLAY_BOOK
#include "komorebi/device/detail/km_overlay_slots.hpp"
#endif
#ifdef SUNFLECK_KM_CHUNKS
#include "komorebi/device/detail/km_collectives.hpp"
#endif
#if defined(SUNFLECK_KM_START_UPS) && defined(COMPILE_FOR_TRISC)
#include "api/compute/compute_kernel_hw_startup.h"
#endif

namespace km::detail {

#ifdef SUNFLECK_KM_START_UPS
/// Does nothing on a mover, or for a program without buffers.
inline void start_up_compute([[maybe_unused]] uint32_t program) {
#ifdef COMPILE_FOR_TRISC
    constexpr uint8_t kBuffers[] = {SUNFLECK_KM_START_UPS};
    if (2 * program < sizeof kBuffers && common().buffer_shape(kBuffers[2 * program]).pages != 0) {
        compute_kernel_hw_startup(kBuffers[2 * program], kBuffers[2 * program + 1]);
    }
#endif
}

/// The command is exclusive, so the other CPUs have nothing else to do.
inline bool switch_program(const Role& kernel, const km_command_t& command) {
    if constexpr (kOwnPart != 0) {
        if (!kernel.await_count(
                SUNFLECK_KM_CONTROL(switched), command.sequence, kWhereProgram,
                {.text = "the reader to lay out the new buffers", .is_idle = true})) {
            return false;
        }
        start_up_compute(command.a0);
        return true;
    }
    for (uint32_t cpu = 0; cpu < kFollowers; ++cpu) {
        if (!kernel.await_count(SUNFLECK_KM_CONTROL(started) + 4 * cpu, control().accepted + 1,
                                kWhereProgram,
                                {.text = "the writer and compute", .is_idle = true})) {
            return false;
        }
    }
    if (const uint32_t full = runtime().switch_buffers(command.a0);
        full != sunfleck::device::kBuffers) {
        return refuse(kernel, kGaveBadItem, kWhereProgram,
                      {"buffer {} still holds pages, so its core cannot change program", full});
    }
    __builtin_memset(control().half_uses, 0, sizeof control().half_uses);
    common().store_word(SUNFLECK_KM_CONTROL(switched), command.sequence);
    return true;
}
#endif

template <class Kernel>
bool serve_runtime([[maybe_unused]] Kernel& kernel, const km_command_t& command,
                   [[maybe_unused]] bool& succeeded) {
    switch (handler(command)) {
#ifdef SUNFLECK_KM_START_UPS
        case KM_HANDLER_LOAD:
            succeeded = switch_program(kernel, command);
            break;
#endif
#if defined(SUNFLECK_KM_CHUNKS) && defined(COMPILE_FOR_BRISC)
        case KM_HANDLER_COPY:
            serve_copy(kernel, command);
            break;
        case KM_HANDLER_ALL_GATHER:
            all_gather(kernel, command, command.a0, 0, command.a1);
            break;
        case KM_HANDLER_ALL_REDUCE:
            all_reduce(kernel, command, command.a0, 0, command.a1, command.a2,
                       static_cast<Sum>(command.a3), kCopyChunks, kCopyChunkBytes);
            break;
#endif
        default:
#ifdef SUNFLECK_KM_OVERLAY_BOOK
            if (const uint32_t added = overlay_book().handlers[handler(command)];
                added - 1 < kLastOverlay) {
                uint32_t ignored = 0;
                succeeded = run_overlay(kernel, added, command, ignored);
                return true;
            }
#endif
            break;
    }
    return handler(command) > KM_HANDLER_USER_MAX;
}

}  // namespace km::detail
