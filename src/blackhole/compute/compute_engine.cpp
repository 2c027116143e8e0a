#include "blackhole/compute/compute_engine.hpp"

#include <cstring>

#include "blackhole/compute/units.hpp"

namespace sunfleck::blackhole {

void ComputeEngine::reset(const CoreImage& image) {
    config = image.compute;
    const bool halves = std::any_of(
        image.buffers.begin(), image.buffers.end(),
        [](const BufferLayout& buffer) { return buffer.format == math::Format::kFloat16; });
    dst_kind = config.dst_32bit ? math::DstKind::kFloat32
               : halves         ? math::DstKind::kFloat16
                                : math::DstKind::kBfloat16;
    dst = {.depth = config.dst_full_sync ? 1U : 2U};
    dst_capacity = kMostDstTiles / dst.depth / (config.dst_32bit ? 2 : 1);
    sources = {};
    backlog.reset(precision());
    unpacker = {};
    math_unit = {};
    vector_state_.reset();
    has_odd_buffers = std::ranges::any_of(image.buffers, [](const BufferLayout& buffer) {
        return !buffer.has_modelled_format || !buffer.tile.is_whole();
    });
    vector_set_ups = {};
    packer = {.options = {.precise = config.bfp8_pack_precise}};
}

void ComputeEngine::before_pop(Processor& cpu) {
    if (sources.produced != 0) {
        cpu.take_step({.kind = Step::Kind::kDrain});
    }
    if (!sources.empty()) {
        // Math is earlier in time, so unless it waits for Dst it now takes its operands.
        cpu.yield();
        for (uint32_t turn = sources.consumed; turn != sources.produced; ++turn) {
            keep_operands(sources.slots[turn % sources.depth]);
        }
    }
    backlog.settle();
}

// The pages are free before this, and so before pack can push what was made of them. Some of ttnn's
// kernels rely on that, and push with no reserve.
void ComputeEngine::after_pop(Processor& cpu) {
    if (sources.produced != 0) {
        cpu.take_step({.kind = Step::Kind::kDrain, .amount = compute_costs::kUnpackDrain});
    }
}

void ComputeEngine::keep_operands(SourceBank& bank) {
    if (!std::exchange(bank.in_l1, false)) {
        return;
    }
    std::byte* room = spare_room(bank, (bank.a.tiles + bank.b.tiles) * sizeof(math::TileSpace));
    for (Operand* operand : {&bank.a, &bank.b}) {
        const uint32_t bytes = math::tile_bytes(operand->format);
        for (size_t tile = 0; tile < operand->tiles; ++tile) {
            std::memcpy(room + tile * bytes, operand->first + tile * operand->step, bytes);
        }
        operand->first = room;
        operand->step = bytes;
        room += size_t{operand->tiles} * bytes;
    }
}

void ComputeEngine::make_vector_state(Processor& cpu) {
    if (cpu.role < Role::kMath) {
        cpu.fail("not-modelled",
                 "only math and pack can drive the vector unit; put this in MATH(...)");
    }
    vector_state_ = std::make_unique<VectorState>();
}

void ComputeEngine::allocate_dst() {
    if (dst_storage_ == nullptr) {
        dst_storage_.reset(new math::TileSpace[kMostDstTiles]);
    }
}

std::byte* ComputeEngine::spare_room(const SourceBank& bank, size_t bytes) {
    std::vector<std::byte>& room = spare_[&bank - sources.slots.data()];
    room.resize(std::max(room.size(), bytes));
    return room.data();
}

void ComputeEngine::fail_dst_index(Processor& cpu, const char* name, uint32_t index) const {
    cpu.fail("dst-index",
             "{} uses Dst tile {}, but one acquire gives tiles 0 to {} of this {} Dst{}. Work on "
             "fewer tiles at a time",
             name, index, dst_capacity - 1, config.dst_32bit ? "32-bit" : "16-bit",
             config.dst_full_sync ? "" : " (twice as many with dst_full_sync_en)");
}

const device::ComputeCalls* compute_calls() {
    static const device::ComputeCalls calls{compute::unpack_calls(), compute::math_calls(),
                                            compute::pack_calls(), compute::vector_calls(),
                                            compute::print_tile};
    return &calls;
}

}  // namespace sunfleck::blackhole
