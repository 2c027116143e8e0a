#include "ascend/compute/vector_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "ascend/compute/routine.hpp"
#include "ascend/compute/vector_kernels.hpp"
#include "ascend/compute/vector_listing.hpp"
#include "ascendc/vector_issue.h"
#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

template <class... Types>
constexpr uint32_t set_of(Types... types) {
    return ((1U << static_cast<int>(types)) | ...);
}

constexpr auto make_vector_table() {
    using enum detail::VectorOp;
    using enum Type;
    constexpr uint32_t kReals = set_of(kF16, kF32);
    constexpr uint32_t kNumbers = kReals | set_of(kI16, kI32);
    constexpr uint32_t kShorts = set_of(kF16, kBf16, kI16, kU16);
    constexpr uint32_t kWords = kShorts | set_of(kF32, kI32, kU32);
    constexpr uint32_t kWordsAndBytes = kWords | set_of(kI8, kU8);
    constexpr uint32_t kAny = kWordsAndBytes | set_of(kU64, kI64);
    const auto routine = [](detail::VectorOp op, const char* names, const char* result,
                            RepeatCycles cycles, Routine::Function function, uint32_t types,
                            size_t sources = 0) {
        return VectorRow{op, names, result, cycles, sources, false, function, types};
    };
    return std::to_array<VectorRow>({
        {kAdd, "Add", "a + b", {1}, 2},
        {kSub, "Sub", "a − b", {1}, 2},
        {kMul, "Mul", "a × b", {1}, 2},
        {kDiv, "Div", "a / b", {4, 2}, 2},
        {kMax, "Max", "the larger of a and b", {1}, 2},
        {kMin, "Min", "the smaller", {1}, 2},
        {kAnd, "And", "a and b, bit by bit", {1}, 2},
        {kOr, "Or", "a or b", {1}, 2},
        {kAddRelu, "AddRelu", "a + b, at least 0", {1}, 2},
        {kSubRelu, "SubRelu", "a − b, at least 0", {1}, 2},
        {kAdds, "Adds", "a + the scalar", {1}, 1},
        {kMuls, "Muls", "a × the scalar", {1}, 1},
        {kMaxs, "Maxs", "the larger of a and the scalar", {1}, 1},
        {kMins, "Mins", "the smaller", {1}, 1},
        {kLeakyRelu, "LeakyRelu", "a, times the scalar if it is negative", {1}, 1},
        {kShiftLeft, "ShiftLeft", "a, shifted by the scalar", {1}, 1},
        {kShiftRight, "ShiftRight", "likewise, keeping the sign; `roundEn` rounds", {1}, 1},
        {kExp, "Exp", "e to the a", {4, 2}, 1},
        {kLn, "Ln", "the natural logarithm", {4, 2}, 1},
        {kAbs, "Abs", "the size of a", {1}, 1},
        {kReciprocal, "Reciprocal", "1 / a", {1}, 1},
        {kSqrt, "Sqrt", "the root of a", {4, 2}, 1},
        {kRsqrt, "Rsqrt", "1 / the root of a", {1}, 1},
        {kRelu, "Relu", "a, at least 0", {1}, 1},
        {kNot, "Not", "a, with each bit flipped", {1}, 1},
        {kAxpy, "Axpy", "a × the scalar + the target", {1}, 1, true},
        {kMulAddDst, "MulAddDst", "a × b + the target", {1}, 2, true},
        {kFusedMulAdd, "FusedMulAdd", "a × the target + b", {1}, 2, true},
        {kMulAddRelu, "MulAddRelu FusedMulAddRelu", "the same, at least 0", {1}, 2, true},
        {kAddReluCast, "AddReluCast", "a + b, at least 0", {1}, 2},
        {kSubReluCast, "SubReluCast", "a − b, at least 0", {1}, 2},
        {kMulCast, "MulCast", "a × b", {1}, 2},
        {kAddDeqRelu, "AddDeqRelu", "(a + b) × `SetDeqScale`'s factor, at least 0", {1}, 2},
        {kDuplicate, "Duplicate", "the scalar", {1}, 0},
        {kCopy, "Copy", "a", {1}, 1},
        {kCast, "Cast", "a, rounded by the `RoundMode`", {1}, 1},
        routine(kCompare, "Compare", "a bit for each lane, by the `CMPMODE`; int32 has only `EQ`",
                {1}, routines::compare, kReals | set_of(kI32), 2),
        routine(kCompares, "Compares CompareScalar", "the same against a scalar", {1},
                routines::compare, kReals | set_of(kI32), 1),
        routine(kCompareToRegister, "Compare", "with no target: one repeat's bits, into a register",
                {1}, routines::compare, kReals, 2),
        routine(kGetCmpMask, "GetCmpMask", "that register's 16 bytes", {1},
                routines::get_compare_mask, kAny),
        routine(kSetCmpMask, "SetCmpMask", "sets it", {1}, routines::set_compare_mask, kAny),
        routine(kSelect, "Select", "a where the bit is 1, else b or the scalar", {1},
                routines::select, kReals, 2),
        routine(kReducePairs, "ReducePairElem PairReduceSum", "the sum of each two lanes", {1},
                routines::reduce_pairs, kReals, 1),
        routine(kReduceBlocks, "ReduceDataBlock BlockReduceSum BlockReduceMax BlockReduceMin",
                "the sum or the extreme of each block", {7, 1}, routines::reduce_blocks, kReals, 1),
        routine(kReduceRepeats,
                "ReduceRepeat WholeReduceSum WholeReduceMax WholeReduceMin RepeatReduceSum",
                "the same of each repeat, with its index by the `ReduceOrder`", {7},
                routines::reduce_repeats, kReals, 1),
        routine(kReduceAll, "ReduceSum ReduceMax ReduceMin", "the same of all repeats", {7},
                routines::reduce_all, kReals, 1),
        routine(kCreateVecIndex, "CreateVecIndex", "the scalar + its index", {1},
                routines::create_indices, kNumbers),
        routine(kBrcb, "Brcb", "a block for each element", {1}, routines::broadcast_blocks, kWords),
        routine(kGather, "Gather", "the element at each offset", {26, 13}, routines::gather,
                kWords),
        routine(kGatherb, "Gatherb", "the block at each offset", {3}, routines::gather_blocks,
                kWords),
        routine(kGatherMask, "GatherMask", "the elements whose bits are 1, packed", {2},
                routines::gather_mask, kWords),
        routine(kTranspose, "Transpose", "16 × 16 elements, or between NCHW and NHWC", {1},
                routines::transpose, kWordsAndBytes),
        routine(kTransposeBlocks, "TransDataTo5HD", "16 blocks, transposed", {2},
                routines::transpose_blocks, kWordsAndBytes),
        routine(kSort32, "Sort32", "32 scores with their indices, largest first", {16},
                routines::sort_32, kReals),
        routine(kMrgSort, "MrgSort", "up to four such lists, merged", {16}, routines::merge,
                kReals),
    });
}

constexpr auto kVectorTable = make_vector_table();
static_assert(kVectorTable.size() == static_cast<size_t>(detail::VectorOp::kEnd));

std::string types_of(const VectorRow& row) {
    std::vector<std::string> types;
    for (const Variant& variant : active_vector_kernels().of_call(row.op)) {
        const char* to = facts(variant.to).name;
        types.push_back(variant.to == variant.from && row.op != detail::VectorOp::kCast
                            ? to
                            : fmt::format("{} to {}", facts(variant.from).name, to));
    }
    for (size_t type = 0; type < kTypeFacts.size(); ++type) {
        if (row.takes(static_cast<Type>(type))) {
            types.emplace_back(kTypeFacts[type].name);
        }
    }
    return row.takes(Type::kU64) ? "any" : fmt::format("{}", fmt::join(types, ", "));
}

}  // namespace

const VectorRow& vector_row(detail::VectorOp op) {
    const VectorRow& row = kVectorTable.at(static_cast<size_t>(op));
    SUNFLECK_ASSERT(row.op == op);
    return row;
}

Arithmetic conversion(Type to, Type from) {
    const Variant* variant =
        active_vector_kernels().of_call(detail::VectorOp::kCast).find(to, from);
    SUNFLECK_ASSERT(variant != nullptr);
    return variant->compute;
}

std::vector<std::vector<std::string>> describe_vector_calls() {
    std::vector<std::vector<std::string>> rows;
    rows.reserve(kVectorTable.size());
    for (const VectorRow& row : kVectorTable) {
        const auto [narrow, wide] = row.cycles;
        rows.push_back(
            {row.names, row.result, types_of(row),
             narrow == wide ? fmt::to_string(wide) : fmt::format("{}; {}", narrow, wide)});
    }
    return rows;
}

}  // namespace sunfleck::ascend
