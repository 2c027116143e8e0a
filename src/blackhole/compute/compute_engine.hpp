// A core's unpacker, matrix and vector units, Dst registers and packer.
//
// Each of the three compute CPUs drives one unit, through the calls in unpack.cpp, math.cpp and
// pack.cpp. A call books its time on its unit, which so runs ahead of the CPU. The units meet in
// the two rings below, where everything handed over carries the time at which it is ready.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "blackhole/compute/backlog.hpp"
#include "blackhole/compute/vector_state.hpp"
#include "blackhole/tensix/tensix.hpp"
#include "math/tile.hpp"
#include "sunfleck_device/compute_calls.h"

namespace sunfleck::blackhole {

/// What unpack delivers for one call. To spare the host a copy, the operands stay in L1 until math
/// reads them or a pop is about to free them.
struct SourceBank {
    Operand a;
    Operand b;
    device::Mode mode;
    uint8_t flags = 0;  ///< device::InitFlag
    uint8_t broadcast_row = 0;
    bool bypasses_sources = false;
    bool in_l1 = false;
};

/// The multiplications and additions in a product of two tiles.
constexpr uint64_t kMatmulOperations = uint64_t{2} * math::kTileSide * math::kTileElements;

/// The part of Dst that one acquire gives.
struct DstSection {
    /// A bit for each tile: written since the last release; holds integers.
    uint16_t written = 0;
    uint16_t integers = 0;
    bool holds_reduction = false;
    /// Which half of the host's storage it uses.
    uint8_t storage = 0;
};

/// Two slots between a producer and a consumer, of which `depth` are used.
template <class Slot>
struct Ring {
    uint32_t produced = 0;
    uint32_t consumed = 0;
    uint32_t depth = 2;
    std::array<Slot, 2> slots;

    bool empty() const { return produced == consumed; }
    bool full() const { return produced - consumed == depth; }
    /// Each slot has a stamp, of its last hand-over in either direction.
    uint32_t back_index() const { return produced & (depth - 1); }
    uint32_t front_index() const { return consumed & (depth - 1); }
    Slot& back() { return slots[back_index()]; }
    Slot& front() { return slots[front_index()]; }
};

class ComputeEngine final : public ComputeUnits {
public:
    static constexpr uint32_t kMostDstTiles = 16;

    void reset(const CoreImage& image) override;
    void before_pop(Processor& cpu) override;
    void after_pop(Processor& cpu) override;
    void settle() override { backlog.settle(); }
    bool is_at_rest() const override {
        return sources.empty() && dst.empty() && !math_unit.holds_dst && !packer.holds_dst;
    }

    /// Tile `index` of a section, or else `cpu` fails, in the call of that name.
    math::DstTile dst_tile(Processor& cpu, const char* name, const DstSection& section,
                           uint32_t index) {
        if (index >= dst_capacity) [[unlikely]] {
            fail_dst_index(cpu, name, index);
        }
        const math::DstTile first{dst_storage_[0].bytes, dst_kind};
        return {first.cells + (section.storage * dst_capacity + index) * first.bytes(), dst_kind,
                (section.written >> index & 1) == 0};
    }
    /// Call before the first `dst_tile`.
    void allocate_dst();

    /// Room for a copy of the operands of one of the banks.
    std::byte* spare_room(const SourceBank& bank, size_t bytes);

    struct Unpacker {
        bool started = false;
        std::array<math::Format, 2> formats{};  ///< Of SrcA and SrcB.
        device::Mode mode;
        uint8_t flags = 0;
        device::BlockShape shape;
        uint32_t tiles_in_a_row = 0;
        uint32_t in1_step = 1;
        const char* init = nullptr;
        uintptr_t init_site = 0;
    } unpacker;

    Ring<SourceBank> sources;

    struct MathUnit {
        bool holds_dst = false;
        /// Of device::MathCalls::own_init.
        device::Mode mode;
        uint8_t flags = 0;
        uint32_t dst_offset = 0;
    } math_unit;

    /// What the calls of compute_vector_table.h keep: math's, and then pack's.
    struct VectorSetUp {
        const char* init = nullptr;
        uintptr_t init_site = 0;
        /// See device::MathCalls::set_vector_settings.
        std::array<uint32_t, 2> later_parameters{};
        uint32_t steps = device::kStepsOfAFace;
    };
    std::array<VectorSetUp, 2> vector_set_ups;

    Ring<DstSection> dst;
    math::DstKind dst_kind{};
    uint32_t dst_capacity = 0;

    struct Packer {
        bool holds_dst = false;
        std::optional<math::Format> format;
        math::PackOptions options;
        /// 0 if the mask is meant for any tile.
        uintptr_t reduction_site = 0;
        uint32_t width = 1;
        /// Of device::PackCalls::set_rows.
        uint32_t rows = 0;
        uintptr_t rows_site = 0;
        uint32_t dst_offset = 0;
    } packer;

    /// The row of Dst from which this CPU's vector instructions count.
    uint32_t& dst_offset(const Processor& cpu) {
        return cpu.role == Role::kPack ? packer.dst_offset : math_unit.dst_offset;
    }
    /// Made at the first use, since most kernels need none. Fails unless `cpu` is math or pack.
    VectorState& vector_state(Processor& cpu) {
        if (vector_state_ == nullptr || cpu.role < Role::kMath) [[unlikely]] {
            make_vector_state(cpu);
        }
        return *vector_state_;
    }

    ComputeConfig config;
    /// Whether some buffer has tiny tiles, or a format that is not modelled.
    bool has_odd_buffers = false;
    Backlog backlog;

    math::Precision precision() const {
        return {static_cast<uint8_t>(config.fidelity_phases), config.fast_numerics};
    }

private:
    void keep_operands(SourceBank& bank);
    void make_vector_state(Processor& cpu);
    [[noreturn, gnu::cold]] void fail_dst_index(Processor& cpu, const char* name,
                                                uint32_t index) const;

    std::unique_ptr<math::TileSpace[]> dst_storage_;
    std::array<std::vector<std::byte>, 2> spare_;
    std::unique_ptr<VectorState> vector_state_;
};

inline ComputeEngine& engine_of(const Tensix& core) {
    return static_cast<ComputeEngine&>(core.units());
}
inline ComputeEngine& engine_of(const Processor& cpu) { return engine_of(cpu.tensix); }

/// What compute kernels call.
const device::ComputeCalls* compute_calls();

}  // namespace sunfleck::blackhole
