// The vector unit's instructions against a plain reference and known values, on every instruction
// set; and the words that it refuses.
#include "math/sfpu.hpp"

#include <random>

#include "math/every_isa.hpp"
#include "math/plain_sfpu.hpp"

namespace sunfleck::math {
namespace {

struct SfpuKind {
    Opcode opcode;
    /// A hexadecimal digit for each.
    std::string_view modes;
    /// The bits that may be set beside the mode and the target.
    uint32_t operand_bits;
};

constexpr std::string_view kSfpuDigits = "0123456789abcdef";
constexpr SfpuKind kSfpuKinds[] = {
    {Opcode::kLoadImmediate, "01248a", 0xFFFF},
    {Opcode::kLookUp8, "04", 0},
    {Opcode::kMultiplyImmediate, "0", 0xFF'FF00},
    {Opcode::kAddImmediate, "0", 0xFF'FF00},
    {Opcode::kScale, "01", 0xFF'FF00},
    {Opcode::kExponent, "012389ab", 0xF00},
    {Opcode::kMantissa, "01", 0xF00},
    {Opcode::kAddIntegers, kSfpuDigits, 0xFF'FF00},
    {Opcode::kShift, "012357", 0xFF'FF00},
    {Opcode::kSetFlags, kSfpuDigits, 0x1F00},
    {Opcode::kMove, "012389ab", 0xF00},
    {Opcode::kAbsolute, "01", 0xF00},
    {Opcode::kAnd, "01", 0xFF00},
    {Opcode::kOr, "01", 0xFF00},
    {Opcode::kNot, "0", 0xF00},
    {Opcode::kLeadingZeros, "02468ace", 0xF00},
    {Opcode::kSetExponent, "0123", 0xF'FF00},
    {Opcode::kSetMantissa, "01", 0xFF'FF00},
    {Opcode::kMultiplyAdd, "0123", 0xF'FF00},
    {Opcode::kAdd, "0123", 0xF'FF00},
    {Opcode::kMultiply, "01", 0xF'FF00},
    {Opcode::kPushFlags, "0", 0},
    {Opcode::kPopFlags, "0", 0},
    {Opcode::kSetSign, "01", 0x1F00},
    {Opcode::kEnableFlags, "012389ab", 0x3000},
    {Opcode::kInvertFlags, "0", 0},
    {Opcode::kTranspose, "0", 0},
    {Opcode::kXor, "0", 0xF00},
    {Opcode::kRound, "01234567cd", 0x3F'FF00},
    {Opcode::kVectorNop, "0", 0},
    {Opcode::kCast, "013", 0xF00},
    {Opcode::kConfigure, "0189", 0xFF'FF00},
    {Opcode::kSwap, "0123456789", 0xF00},
    {Opcode::kShiftLanes, "0123456", 0xFF'FF00},
    {Opcode::kLookUp, "023467", 0},
    {Opcode::kAtMost, "18", 0xF00},
    {Opcode::kGreater, "18", 0xF00},
    {Opcode::kMultiplyIntegers, "01", 0xF'FF00},
    {Opcode::kApproximate, "0", 0xFF00},
};

uint32_t sfpu_word(Opcode opcode, uint32_t mode, uint32_t target, uint32_t operands = 0) {
    const bool is_mirrored = opcode == Opcode::kLoadImmediate || opcode == Opcode::kLookUp8;
    return device::instruction(opcode, (target << 4 | mode) << (is_mirrored ? 16 : 0) | operands);
}

SfpuOutcome run_sfpu(Sfpu& unit, uint32_t word) {
    SfpuOperands operands{{}, unit.flags};
    for (size_t number = 0; number < operands.registers.size(); ++number) {
        operands.registers[number] = &unit.registers[number];
    }
    return execute(unit, {word}, operands);
}

bool sfpu_refuses(uint32_t word, Sfpu unit = {}) {
    return run_sfpu(unit, word) == SfpuOutcome::kNotModelled;
}

std::vector<uint32_t> sfpu_state(const Sfpu& unit) {
    std::vector<uint32_t> state = {unit.flags.bits, unit.flags.in_use, unit.tracks_indices,
                                   unit.reverses_order};
    state.insert(state.end(), std::begin(unit.random.lanes), std::end(unit.random.lanes));
    for (const Vector& vector : unit.registers) {
        state.insert(state.end(), std::begin(vector.lanes), std::end(vector.lanes));
    }
    for (uint32_t level = 0; level < unit.depth; ++level) {
        state.insert(state.end(), {unit.stack[level].bits, unit.stack[level].in_use});
    }
    return state;
}

void expect_plain_result(const Sfpu& before, uint32_t word) {
    Sfpu expected = before;
    plain::execute(expected, word);
    on_every_isa([&] {
        Sfpu unit = before;
        EXPECT_EQ(run_sfpu(unit, word), SfpuOutcome::kDone) << std::hex << word;
        EXPECT_TRUE(sfpu_state(unit) == sfpu_state(expected)) << std::hex << word;
    });
}

uint32_t awkward_bits(std::mt19937& random) {
    constexpr uint32_t kEdges[] = {0,           0x80'0000,   0x3F00'0000, 0x3F80'0000, 0x3FC0'0000,
                                   0x4000'0000, 0x4040'0000, 0x4080'0000, 0x42FF'0000, 0x437F'8000,
                                   0x477F'FF80, 0x7E80'0000, 0x7F80'0000, 0x7FC0'0000};
    const uint32_t bits = random();
    const uint32_t choice = random() / 8;
    const auto with_exponent = [&](uint32_t exponent) {
        return (bits & ~plain::kInfinity) | exponent << 23;
    };
    switch (random() % 6) {
        case 0:
            return ((bits & plain::kSignBit) | kEdges[choice % std::size(kEdges)]) + bits % 3 - 1;
        case 1:
            return static_cast<int32_t>(bits) >> choice % 32;
        case 2:  // Their products are at the ends of the range.
            return with_exponent(choice % 2 * 127 + 61 + choice % 5);
        case 3:
            return bits;
        default:
            return with_exponent(120 + choice % 25) & UINT32_MAX << choice % 23;
    }
}

Sfpu random_sfpu(std::mt19937& random) {
    Sfpu unit;
    for (const uint32_t number : {0, 1, 2, 3, 4, 5, 6, 7, 11, 12}) {
        std::ranges::generate(unit.registers[number].lanes, [&] { return awkward_bits(random); });
    }
    const auto some_flags = [&] {
        return LaneFlags{static_cast<uint32_t>(random()), random() % 3 != 0};
    };
    unit.seed(random());
    unit.flags = some_flags();
    std::ranges::generate(unit.stack, some_flags);
    unit.depth = 1 + random() % 7;
    return unit;
}

/// Some of an opcode's fields take only certain values.
uint32_t allowed_operands(Opcode opcode, uint32_t mode, uint32_t operands) {
    if (opcode == Opcode::kMultiplyIntegers || (opcode == Opcode::kMove && mode >= 8)) {
        return (operands & ~0xF00) | 0x900;
    }
    if (opcode == Opcode::kScale) {
        return operands >= 0x80'0000 ? operands | 0xF8'0000 : operands & 0xF'FFFF;
    }
    return operands;
}

TEST(Sfpu, EveryModeMatchesThePlainReference) {
    std::mt19937 random(21);
    for (const auto& [opcode, modes, operand_bits] : kSfpuKinds) {
        for (size_t trial = 0; trial < std::max<size_t>(48, 12 * modes.size()); ++trial) {
            const uint32_t mode = kSfpuDigits.find(modes[trial % modes.size()]);
            const uint32_t operands = allowed_operands(opcode, mode, random() & operand_bits);
            uint32_t target = opcode == Opcode::kVectorNop ? 0 : random() % 12;
            Sfpu unit = random_sfpu(random);
            if (opcode == Opcode::kConfigure) {
                target = std::array{3, 11, 13, 14}[target % 4];
            } else if (opcode == Opcode::kSwap) {
                unit.tracks_indices = random();
                unit.reverses_order = random();
                std::copy_n(unit.registers[target].lanes, 4, unit.registers[operands >> 8].lanes);
            }
            expect_plain_result(unit, sfpu_word(opcode, mode, target, operands));
        }
    }
}

TEST(Sfpu, SumsThatNearlyCancelMatchThePlainReference) {
    std::mt19937 random(22);
    for (int trial = 0; trial < 300; ++trial) {
        Sfpu unit = random_sfpu(random);
        unit.flags = {};
        for (uint32_t lane = 0; lane < device::kVectorLanes; ++lane) {
            const double product = plain::value_of(unit.registers[0].lanes[lane]) *
                                   plain::value_of(unit.registers[1].lanes[lane]);
            unit.registers[2].lanes[lane] = plain::bits_of(-product) + random() % 5 - 2;
        }
        expect_plain_result(unit, sfpu_word(Opcode::kMultiplyAdd, 0, 3, 0x1200));
    }
}

TEST(Sfpu, GivesKnownValues) {
    struct Known {
        Opcode opcode;
        uint32_t mode;
        uint32_t a, b, c, result;
    };
    constexpr Known kKnown[] = {
        // (1 + 2^-23)^2 - (1 + 2^-22) is 2^-46, of which the product keeps only a trace.
        {Opcode::kMultiplyAdd, 2, 0x3F80'0001, 0x3F80'0001, 0x3F80'0002, 0x3280'0000},
        {Opcode::kMultiplyAdd, 0, 0x7F80'0000, 0x0000'0001, 0x3F80'0000, 0x7FC0'0000},
        {Opcode::kMultiplyAdd, 0, 0x7F00'0000, 0x4000'0000, 0xFF00'0000, 0x7F80'0000},
        {Opcode::kMultiplyAdd, 3, 0x0000'0001, 0x3F80'0000, 0x0000'0001, 0x8000'0000},
        {Opcode::kApproximate, 0, 0, 0, 0x3F80'0000, 0x3F7F'0000},
        {Opcode::kApproximate, 0, 0, 0, 0xC040'0000, 0xBEAA'0000},
        {Opcode::kRound, 1, 0, 0, 0x3F80'8000, 0x3F81'0000},  // Ties go away from zero.
        {Opcode::kRound, 1, 0, 0, 0xFFC0'0000, 0xFF80'0000},
        {Opcode::kRound, 3, 0, 0, 0xC020'0000, 0x8000'0003},
        {Opcode::kCast, 0, 0, 0, 0x0100'0001, 0x4B80'0000},  // Ties go to even.
        {Opcode::kCast, 3, 0, 0, 0xFFFF'FFFB, 0x8000'0005},
    };
    on_every_isa([&] {
        for (const Known& known : kKnown) {
            Sfpu unit;
            unit.registers[0].lanes[0] = known.b;
            unit.registers[1].lanes[0] = known.a;
            unit.registers[2].lanes[0] = known.c;
            const uint32_t operands = known.opcode == Opcode::kMultiplyAdd ? 0x1'0200 : 0x200;
            run_sfpu(unit, sfpu_word(known.opcode, known.mode, 3, operands));
            EXPECT_EQ(unit.registers[3].lanes[0], known.result) << &known - kKnown;
        }
    });
}

TEST(Sfpu, StartsWithItsConstantsAndRandomNumbers) {
    constexpr uint32_t kConstants[] = {0x3F56'594B, 0,           0x3F80'0000, 0xBF80'0000,
                                       0x3B00'0000, 0xBF2C'C4C7, 0xBEB0'8FF9, 62};
    const Sfpu unit;
    for (size_t index = 0; index < std::size(kConstants); ++index) {
        EXPECT_EQ(unit.registers[8 + index].lanes[31], kConstants[index]);
    }
    EXPECT_EQ(unit.random.lanes[0], 0xC5CF'309EU);
    EXPECT_EQ(unit.random.lanes[31], 0x0223'3355U);
}

TEST(Sfpu, RefusesOtherModesAndStrayBits) {
    for (const auto& [opcode, modes, operand_bits] : kSfpuKinds) {
        for (uint32_t mode = 0; mode < 16; ++mode) {
            const uint32_t word = sfpu_word(opcode, mode, 0, allowed_operands(opcode, mode, 0));
            EXPECT_EQ(sfpu_refuses(word), modes.find(kSfpuDigits[mode]) == modes.npos)
                << std::hex << word;
        }
        const uint32_t mode = kSfpuDigits.find(modes[0]);
        const uint32_t word = sfpu_word(opcode, mode, 0, allowed_operands(opcode, mode, 0));
        for (uint32_t bit = 1; bit < 1 << 24; bit *= 2) {
            if ((bit & sfpu_word(opcode, 15, 15, operand_bits)) == 0) {
                EXPECT_TRUE(sfpu_refuses(word | bit)) << std::hex << (word | bit);
            }
        }
    }
}

TEST(Sfpu, RefusesOperandsThatItDoesNotModel) {
    EXPECT_TRUE(sfpu_refuses(sfpu_word(Opcode::kLoadMacro, 0, 12)));
    EXPECT_TRUE(sfpu_refuses(sfpu_word(Opcode::kMove, 8, 0, 0xF00)));
    EXPECT_TRUE(sfpu_refuses(sfpu_word(Opcode::kMultiplyIntegers, 0, 0, 0x100)));
    EXPECT_TRUE(sfpu_refuses(sfpu_word(Opcode::kScale, 1, 0, 0x10'0000)));
    EXPECT_TRUE(sfpu_refuses(sfpu_word(Opcode::kScale, 1, 0, 0xF7'F000)));
    EXPECT_TRUE(sfpu_refuses(sfpu_word(Opcode::kConfigure, 0, 9)));
    EXPECT_TRUE(sfpu_refuses(sfpu_word(Opcode::kConfigure, 1, 12)));
    EXPECT_TRUE(sfpu_refuses(sfpu_word(Opcode::kConfigure, 1, 15, 0x200)));
}

TEST(Sfpu, DoesNotRunAMacrosTemplates) {
    std::mt19937 random(23);
    for (const SfpuKind& kind : kSfpuKinds) {
        for (uint32_t mode = 0; kind.opcode != Opcode::kConfigure && mode < 16; ++mode) {
            expect_plain_result(random_sfpu(random), sfpu_word(kind.opcode, mode, 12 + mode % 4));
        }
    }
}

TEST(Sfpu, SetsOptionsColumnByColumn) {
    on_every_isa([] {
        Sfpu unit;
        run_sfpu(unit, sfpu_word(Opcode::kConfigure, 1, 15, 0x4 << 8));
        run_sfpu(unit, sfpu_word(Opcode::kLoadImmediate, 2, 0, 0x100));
        unit.flags.bits = 0x7F;
        EXPECT_EQ(run_sfpu(unit, sfpu_word(Opcode::kConfigure, 8, 15, 0x4444 << 8)),
                  SfpuOutcome::kDone);
        EXPECT_EQ(unit.reverses_order, 0x2A2A'2A2AU);
        EXPECT_EQ(unit.tracks_indices, ~0x2A2A'2A2AU);
    });
}

TEST(Sfpu, RefusesToComputeIntoTrackedIndices) {
    Sfpu unit;
    unit.tracks_indices = UINT32_MAX;
    for (uint32_t target = 0; target < 12; ++target) {
        EXPECT_EQ(sfpu_refuses(sfpu_word(Opcode::kMove, 0, target), unit), target / 4 == 1);
        EXPECT_EQ(sfpu_refuses(sfpu_word(Opcode::kLookUp8, 0, target), unit), target / 4 == 1);
        EXPECT_FALSE(sfpu_refuses(sfpu_word(Opcode::kLoadImmediate, 0, target), unit));
    }
}

TEST(Sfpu, ItsStackHoldsEightConditions) {
    Sfpu unit;
    EXPECT_EQ(run_sfpu(unit, sfpu_word(Opcode::kPopFlags, 0, 0)), SfpuOutcome::kStackEmpty);
    unit.flags.bits = 0xFF;
    expect_plain_result(unit, sfpu_word(Opcode::kInvertFlags, 0, 0));
    for (int level = 0; level <= 8; ++level) {
        EXPECT_EQ(run_sfpu(unit, sfpu_word(Opcode::kPushFlags, 0, 0)),
                  level < 8 ? SfpuOutcome::kDone : SfpuOutcome::kStackFull);
    }
}

TEST(Sfpu, StoresCutFloatsAndKeepTheSignOfZero) {
    constexpr Vector kValues = {{0x8000'0001, 0xB000'0000, 0x3F81'FFFF, 0x7F80'0000, 0x3F80'0000}};
    constexpr std::pair<DstKind, std::array<uint32_t, 5>> kStored[] = {
        {DstKind::kFloat32, {0x8000'0000, 0xB000'0000, 0x3F81'FFFF, 0x7F80'0000, 0}},
        {DstKind::kBfloat16, {0x8000'0000, 0xB000'0000, 0x3F81'0000, 0x7F80'0000, 0}},
        {DstKind::kFloat16, {0x8000'0000, 0x8000'0000, 0x3F81'E000, 0x47FF'E000, 0}},
    };
    on_every_isa([&] {
        for (const auto& [kind, expected] : kStored) {
            std::array<std::byte, 4 * kTileElements> cells{};
            store_lanes(kValues, 0xF, true, {cells.data(), kind}, 65);
            Vector loaded{};
            load_lanes({cells.data(), kind}, 65, loaded);
            EXPECT_TRUE(std::equal(expected.begin(), expected.end(), loaded.lanes));
            load_lanes({cells.data(), kind}, 64, loaded);
            EXPECT_EQ(std::ranges::count(loaded.lanes, 0), device::kVectorLanes);
        }
    });
}

}  // namespace
}  // namespace sunfleck::math
