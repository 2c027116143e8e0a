// The little of the firmware and the NoC's command buffers that ttnn's kernels touch themselves.
#pragma once

#include "api/dataflow/dataflow_api.h"

constexpr uint8_t DM_DEDICATED_NOC = 0, DM_DYNAMIC_NOC = 1;
constexpr uint8_t noc_mode = DM_DEDICATED_NOC;
constexpr uint32_t NCRISC_RD_CMD_BUF = read_cmd_buf, BRISC_RD_CMD_BUF = read_cmd_buf;

constexpr uint32_t NOC_CTRL = 0xFFB2'001C;
constexpr uint32_t NOC_CMD_CPY = 0, NOC_CMD_RD = 0, NOC_CMD_RESP_MARKED = 1 << 4;
constexpr uint32_t NOC_CMD_VC_STATIC = 1 << 7;
constexpr uint32_t NOC_CMD_STATIC_VC(uint32_t vc) { return vc << 13; }

/// A kernel may choose the channel of its reads this way. Sunfleck goes by the channel of each
/// call.
FORCE_INLINE void NOC_CMD_BUF_WRITE_REG(uint32_t noc, uint32_t buffer, uint32_t name,
                                        uint32_t value) {
    if (buffer != NCRISC_RD_CMD_BUF || name != NOC_CTRL ||
        (value & ~NOC_CMD_STATIC_VC(7)) != (NOC_CMD_RESP_MARKED | NOC_CMD_VC_STATIC)) {
        sunfleck::device::fail(
            "not-modelled",
            {"Sunfleck does not model that write to command buffer {} of NoC {}", buffer, noc});
    }
}

FORCE_INLINE void clobber_all_memory() { asm volatile("" ::: "memory"); }
FORCE_INLINE void riscv_wait(uint32_t cycles) { sunfleck::device::common().spend(cycles); }

FORCE_INLINE bool ncrisc_noc_read_with_transaction_id_flushed(uint32_t noc, uint32_t tag) {
    return sunfleck::device::dataflow().try_barrier(noc | sunfleck::device::kReadsLanded, tag);
}
