#include "ascend/compute/routine.hpp"

#include <fmt/format.h>

#include "ascend/compute/vector_kernels.hpp"

namespace sunfleck::ascend {

RoutineMemory::RoutineMemory(LocalMemory& ub, VectorRegisters& registers, Scratch& scratch,
                             const Label& label, Findings& findings, std::function<Origin()> fresh)
    : ub_(ub),
      registers_(registers),
      scratch_(scratch),
      label_(label),
      findings_(findings),
      fresh_(std::move(fresh)) {
    for (auto& ranges : scratch_.by_writing) {
        ranges.clear();
    }
}

void RoutineMemory::touch(const Strides& operand, int64_t address, int64_t bytes, bool writes) {
    const int64_t size = facts(Space::kUb).bytes;
    if (address < 0 || address + bytes > size) {
        findings_.fail(refusal_of(label_, "out-of-range",
                                  fmt::format("{} are out of range: UB has 0x{:x} bytes",
                                              describe(Space::kUb, {address, bytes}), size)));
    }
    if (operand.tensor.is_left_by(address, address + bytes)) [[unlikely]] {
        if (!overrun_) {
            overrun_ = {Space::kUb,
                        {std::min<int64_t>(address, operand.offset), 0},
                        writes,
                        operand.tensor,
                        operand.offset};
        }
        if (overrun_->writes == writes && overrun_->tensor.end == operand.tensor.end) {
            check::Footprint& at = overrun_->at;
            at.bytes = std::max(at.bytes, address + bytes - at.offset);
        }
    }
    auto& ranges = scratch_.by_writing[writes ? 1 : 0];
    const auto end = static_cast<int32_t>(address + bytes);
    if (!ranges.empty() && ranges.back().second == address) {
        ranges.back().second = end;
    } else {
        ranges.emplace_back(address, end);
    }
}

void RoutineMemory::expect_aligned(int64_t address, int64_t alignment) const {
    if (address % alignment != 0) {
        findings_.fail(refusal_of(
            label_, "misaligned",
            fmt::format("an offset is misaligned: byte 0x{:x} of UB is not a multiple of {}",
                        address, alignment)));
    }
}

void RoutineMemory::read(const Strides& operand, Cells& to, int64_t at, int64_t address,
                         int64_t bytes) {
    touch(operand, address, bytes, false);
    if (watcher_ && operand) {
        watcher_(operand, {address, bytes});
    }
    std::memcpy(to.values + at, ub_.data() + address, bytes);
    if (ub_.is_good({address, bytes})) {
        std::memset(to.origins + at, kGood, bytes);
    } else {
        ub_.expose({address, bytes}, fresh_());
        std::memcpy(to.origins + at, ub_.origins() + address, bytes);
    }
}

void RoutineMemory::write(const Strides& operand, int64_t address, const Cells& from, int64_t at,
                          int64_t bytes) {
    touch(operand, address, bytes, true);
    std::memcpy(ub_.data() + address, from.values + at, bytes);
    const check::Footprint written{address, bytes};
    if (!from.is_good(at, bytes)) {
        ub_.expose(written, kUnwritten);
        std::memcpy(ub_.origins() + address, from.origins + at, bytes);
        ub_.settle(written);
    } else if (!ub_.is_good(written)) {
        ub_.make_good(written);
    }
}

Cells RoutineMemory::read(const Strides& operand, int64_t repeat, LaneMask lanes) {
    Cells cells;
    for_each_piece(operand, repeat, lanes, [&](int64_t address, int64_t at, int64_t bytes) {
        read(operand, cells, at, address, bytes);
    });
    return cells;
}

void RoutineMemory::write(const Strides& operand, int64_t repeat, LaneMask lanes,
                          const Cells& from) {
    for_each_piece(operand, repeat, lanes, [&](int64_t address, int64_t at, int64_t bytes) {
        write(operand, address, from, at, bytes);
    });
}

// Ranges that touch are joined, and then those of one size at equal steps, to keep the logs short.
std::span<const Routine::Part> RoutineMemory::finish() {
    if (overrun_) {
        findings_.raise(finding_of(label_, *overrun_));
    }
    std::vector<Routine::Part>& parts = scratch_.parts;
    parts.clear();
    for (const bool writes : {false, true}) {
        auto& ranges = scratch_.by_writing[writes ? 1 : 0];
        std::sort(ranges.begin(), ranges.end());
        for (size_t next = 0; next < ranges.size();) {
            auto [begin, end] = ranges[next];
            for (++next; next < ranges.size() && ranges[next].first <= end; ++next) {
                end = std::max(end, ranges[next].second);
            }
            check::Footprint* last =
                parts.empty() || parts.back().writes != writes ? nullptr : &parts.back().at;
            if (last != nullptr && last->bytes == end - begin &&
                (last->count == 1 || begin == last->offset + last->count * last->pitch)) {
                last->pitch = (begin - last->offset) / last->count;
                ++last->count;
            } else {
                parts.push_back({{begin, end - begin}, writes});
            }
        }
    }
    return parts;
}

void widen(float* to, const Cells& from, Type type, int64_t count) {
    if (type == Type::kF32) {
        std::memcpy(to, from.values, count * sizeof(float));
    } else {
        conversion(Type::kF32,
                   type)({reinterpret_cast<std::byte*>(to), from.values, nullptr, 0, count});
    }
}

}  // namespace sunfleck::ascend
