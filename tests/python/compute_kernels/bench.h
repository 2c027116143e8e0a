// The test bench of the compute API. One command runs one case on core 0: the reader fills two
// buffers, compute runs the case that a0 names, and the writer returns the output buffer.
#pragma once

#include "komorebi/device/km_worker.hpp"

constexpr uint32_t kPages = 8;  // Of every buffer. A command always moves them all.

struct Buffers {
    uint32_t a, b, out;
};

inline Buffers buffers_of(const km_command_t& command) {
    return {command.a1, command.a2, command.a3};
}

#if defined(COMPILE_FOR_TRISC)

/// Calls `run_case(number, buffers, value)` for each command, with the formats set for its buffers.
template <class RunCase>
ALWI void serve_cases(RunCase run_case) {
    km::Compute compute;
    compute.run([&](const km_command_t& command) {
        const Buffers cb = buffers_of(command);
        if (!compute.wait_front(cb.a, kPages) || !compute.wait_front(cb.b, kPages)) {
            return;
        }
        cb_reserve_back(cb.out, kPages);
        run_case(command.a0, cb, command.a4);
        cb_push_back(cb.out, kPages);
        cb_pop_front(cb.a, kPages);
        cb_pop_front(cb.b, kPages);
    });
}

/// Runs `work` on a fresh Dst, and packs its first `tiles` tiles.
template <class Work>
ALWI void in_dst(uint32_t out, uint32_t tiles, Work work) {
    tile_regs_acquire();
    work();
    tile_regs_commit();
    tile_regs_wait();
    pack_block(0, out, tiles);
    tile_regs_release();
}

#endif
