// Sums, maxima and minima. `mode` is the ReduceType.
#include <cmath>
#include <optional>

#include "ascend/compute/routine.hpp"
#include "ascend/compute/vector_kernels.hpp"

namespace sunfleck::ascend::routines {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

struct Reduced {
    float value = 0;
    int64_t index = 0;  ///< of a maximum or a minimum: the first lane that has it
    Origin origin = kGood;
};

class Reducer {
public:
    explicit Reducer(const Routine& call)
        : kernels_(active_vector_kernels().of_repeat(call.type)),
          type_(call.type),
          size_(size_of(call.type)),
          how_(static_cast<ReduceType>(call.mode)),
          saturates_(call.saturates) {}

    int64_t size() const { return size_; }
    int64_t lanes_per_repeat() const { return kRepeatBytes / size_; }
    bool sums() const { return how_ == ReduceType::SUM; }

    /// An element for each group of `width` lanes.
    Cells groups(const Cells& cells, LaneMask lanes, int64_t width) const {
        Cells results;
        kernels_.reduce(results.values, cells.values, lanes, width, how_, saturates_ && sums());
        for (int64_t at = cells.is_good() ? kRepeatBytes : 0; at * width < kRepeatBytes;
             at += size_) {
            std::memset(results.origins + at, cells.origin(at * width, size_ * width), size_);
        }
        return results;
    }

    /// Extremes wait for this until they are stored, so that their lanes can still be found.
    void saturate(std::byte* values, int64_t count) const {
        if (saturates_) {
            active_vector_kernels().saturate(type_, values, count);
        }
    }

    Reduced whole(const Cells& cells, LaneMask lanes) const {
        const Cells result = groups(cells, lanes, lanes_per_repeat());
        const float value =
            type_ == Type::kF32 ? result.get<float>(0) : float{result.get<detail::Half>(0)};
        return {value, sums() ? 0 : lowest_lane(lanes & kernels_.find(cells.values, value)),
                result.origins[0]};
    }

    void accumulate(std::optional<Reduced>& total, const Reduced& next) const {
        const Origin origin = std::max(total ? total->origin : kGood, next.origin);
        if (total && sums()) {
            total->value += next.value;
            total->value = type_ == Type::kF32 ? total->value : float{to_half(total->value)};
        } else if (!total || beats(next.value, total->value)) {
            total = next;
        }
        total->origin = origin;
    }

    uint64_t bits_of(float value) const {
        return type_ == Type::kF32 ? detail::bits_of(value) : detail::bits_of(to_half(value));
    }

    void write(RoutineMemory& memory, const Strides& operand, int64_t address,
               const Reduced& result, ReduceOrder order) const {
        Cells cells;
        const int64_t bytes = result_bytes(order);
        const bool index_first =
            is_any(order, ReduceOrder::ORDER_INDEX_VALUE, ReduceOrder::ORDER_ONLY_INDEX);
        cells.set(index_first ? size_ : 0, size_, bits_of(result.value), result.origin);
        cells.set(index_first ? 0 : size_, order == ReduceOrder::ORDER_ONLY_INDEX ? bytes : size_,
                  result.index, result.origin);
        memory.write(operand, address, cells, 0, bytes);
    }

    int64_t result_bytes(ReduceOrder order) const {
        return order == ReduceOrder::ORDER_ONLY_VALUE   ? size_
               : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                        : 2 * size_;
    }

    void remember(RoutineMemory& memory, const Reduced& total) const {
        (sums() ? memory.registers().sum : memory.registers().extreme) =
            bits_of(total.value) | (sums() ? 0 : static_cast<uint64_t>(total.index) << 32);
    }

private:
    detail::Half to_half(float value) const {
        detail::Half rounded(value);
        saturate(reinterpret_cast<std::byte*>(&rounded), 1);
        return rounded;
    }

    /// The first NaN wins.
    bool beats(float value, float best) const {
        return !std::isnan(best) && (how_ == ReduceType::MAX ? !(value <= best) : !(value >= best));
    }

    const RepeatKernels& kernels_;
    Type type_;
    int64_t size_;
    ReduceType how_;
    bool saturates_;
};

/// The target's repeat stride counts `unit`s.
int64_t result_address(const Routine& call, RoutineMemory& memory, int64_t repeat, int64_t unit) {
    memory.expect_aligned(call.to.offset, std::min(unit, kUnitBytes));
    return call.to.offset + repeat * (call.to.repeat_pitch / kUnitBytes) * unit;
}

void reduce_groups(const Routine& call, RoutineMemory& memory, int64_t width) {
    const Reducer reducer(call);
    const int64_t size = reducer.size();
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        const LaneMask lanes = call.lanes.of(repeat);
        Cells results = reducer.groups(memory.read(call.from[0], repeat, lanes), lanes, width);
        reducer.saturate(results.values, reducer.lanes_per_repeat() / width);
        LaneMask written = 0;  // the groups in which some lane works
        Lanes::for_each_run(lanes, [&](int64_t first, int64_t count) {
            written |= first_lanes(divide_up(first + count, width)) & ~first_lanes(first / width);
        });
        const int64_t address = result_address(call, memory, repeat, kRepeatBytes / width);
        Lanes::for_each_run(written, [&](int64_t first, int64_t count) {
            memory.write(call.to, address + first * size, results, first * size, count * size);
        });
    }
}

}  // namespace

void reduce_pairs(const Routine& call, RoutineMemory& memory) { reduce_groups(call, memory, 2); }

void reduce_blocks(const Routine& call, RoutineMemory& memory) {
    reduce_groups(call, memory, c0_of(call.type));
}

// `scalar` is the ReduceOrder.
void reduce_repeats(const Routine& call, RoutineMemory& memory) {
    const Reducer reducer(call);
    const auto order =
        reducer.sums() ? ReduceOrder::ORDER_ONLY_VALUE : static_cast<ReduceOrder>(call.scalar);
    std::optional<Reduced> total;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        const LaneMask lanes = call.lanes.of(repeat);
        Reduced result = reducer.whole(memory.read(call.from[0], repeat, lanes), lanes);
        reducer.write(memory, call.to,
                      result_address(call, memory, repeat, reducer.result_bytes(order)), result,
                      order);
        result.index += repeat * reducer.lanes_per_repeat();
        reducer.accumulate(total, result);
    }
    reducer.remember(memory, total.value_or(Reduced{}));
}

// `scalar` says whether the index is wanted. The second source, if there is one, is scratch space
// that takes the result of each repeat. Sums that go through it are added up pairwise again.
void reduce_all(const Routine& call, RoutineMemory& memory) {
    const Reducer reducer(call);
    const int64_t size = reducer.size();
    const int64_t per_repeat = reducer.lanes_per_repeat();
    const Strides& scratch = call.from[1];
    const auto staged =
        reducer.sums() ? ReduceOrder::ORDER_ONLY_VALUE : ReduceOrder::ORDER_VALUE_INDEX;
    std::optional<Reduced> total;
    Cells sums;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        const LaneMask lanes = call.lanes.of(repeat);
        Reduced result = reducer.whole(memory.read(call.from[0], repeat, lanes), lanes);
        if (scratch) {
            reducer.write(memory, scratch, scratch.offset + repeat * reducer.result_bytes(staged),
                          result, staged);
        }
        if (scratch && reducer.sums()) {
            sums.set(repeat % per_repeat * size, size, reducer.bits_of(result.value),
                     result.origin);
            if ((repeat + 1) % per_repeat == 0 || repeat + 1 == call.lanes.repeats) {
                reducer.accumulate(total,
                                   reducer.whole(std::exchange(sums, {}), first_lanes(per_repeat)));
            }
        } else {
            result.index += repeat * call.from[0].repeat_pitch / size;
            reducer.accumulate(total, result);
        }
    }
    const auto order =
        call.scalar != 0 ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
    reducer.write(memory, call.to, call.to.offset, total.value_or(Reduced{}), order);
    reducer.remember(memory, total.value_or(Reduced{}));
}

}  // namespace sunfleck::ascend::routines
