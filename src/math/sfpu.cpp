#include "math/sfpu.hpp"

#include <algorithm>

#include "math/isa.hpp"

namespace sunfleck::math {

SUNFLECK_FOR_EACH_ISA(decltype(math::execute) execute; decltype(math::compare) compare;
                      decltype(math::copy_lanes) copy_lanes; decltype(math::load_lanes) load_lanes;
                      decltype(math::store_lanes) store_lanes)

Sfpu::Sfpu() {
    constexpr float kConstants[] = {0.8373F, 0, 1, -1, 0x1p-16F, -0.67487759F, -0.34484843F};
    for (size_t index = 0; index < std::size(kConstants); ++index) {
        std::ranges::fill(registers[kWritable + index].lanes,
                          std::bit_cast<uint32_t>(kConstants[index]));
    }
    for (uint32_t lane = 0; lane < device::kVectorLanes; ++lane) {
        registers.back().lanes[lane] = 2 * lane;
    }
    seed(0);
}

// The lanes hold every second state of one shift register, from the last lane down.
void Sfpu::seed(uint32_t value) {
    constexpr uint32_t kTaps = 0x8020'0003;
    for (uint32_t step = 1; step <= 3 * device::kVectorLanes; ++step) {
        value = value >> 1 | (std::popcount(value & kTaps) % 2 == 0 ? 1U << 31 : 0);
        if (step > device::kVectorLanes && step % 2 == 0) {
            random.lanes[(3 * device::kVectorLanes - step) / 2] = value;
        }
    }
}

SfpuOutcome execute(Sfpu& unit, SfpuInstruction instruction, const SfpuOperands& operands) {
    return SUNFLECK_FOR_ISA(active_isa(), execute)(unit, instruction, operands);
}

uint32_t compare(device::Ordering ordering, const Vector& x, const Vector& y) {
    return SUNFLECK_FOR_ISA(active_isa(), compare)(ordering, x, y);
}

void copy_lanes(const Vector& from, uint32_t enabled, Vector& to) {
    SUNFLECK_FOR_ISA(active_isa(), copy_lanes)(from, enabled, to);
}

void load_lanes(DstTile tile, uint32_t first, Vector& to) {
    SUNFLECK_FOR_ISA(active_isa(), load_lanes)(tile, first, to);
}

void store_lanes(const Vector& from, uint32_t enabled, bool as_float, DstTile tile,
                 uint32_t first) {
    SUNFLECK_FOR_ISA(active_isa(), store_lanes)(from, enabled, as_float, tile, first);
}

}  // namespace sunfleck::math
