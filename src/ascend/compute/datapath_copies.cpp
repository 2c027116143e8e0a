// Copies and fills, and all that crosses between a core and GM.
#include <algorithm>
#include <cstring>

#include "ascend/compute/datapath.hpp"
#include "ascend/compute/moves.hpp"
#include "ascend/compute/vector_kernels.hpp"

namespace sunfleck::ascend {
namespace {

uint64_t pattern_of(Origin origin) { return 0x0101010101010101ULL * origin; }

}  // namespace

// Without `defers_` the host may write through its pointers, and a byte may equal a gap's by
// chance.
std::vector<SpoiltRanges::Range> Datapath::flaws_of(const Access& access, int64_t begin,
                                                    int64_t end) const {
    std::vector<SpoiltRanges::Range> flaws = flaws_within(*access.allocation, begin, end);
    std::erase_if(flaws, [&](const auto& flaw) { return !flaw.finding && !defers_; });
    return flaws;
}

bool Datapath::is_all_there(const Access& access) const {
    const Allocation& allocation = *access.allocation;
    bool there = access.at.end() <= allocation.bytes;
    const bool has_flaws = allocation.spoilt && !allocation.spoilt->empty();
    if (there && (allocation.maybe_unwritten || has_flaws)) {
        access.at.for_each_run([&](int64_t at) {
            for_each_unwritten(allocation, at, at + access.at.bytes,
                               [&](int64_t) { there = false; });
            there = there && (!has_flaws || flaws_of(access, at, at + access.at.bytes).empty());
        });
    }
    return there;
}

Content Datapath::content_of(const Instruction& instruction) {
    if (const auto* effect = std::get_if<Fill>(&instruction.effect)) {
        const bool is_uniform =
            effect->pattern == pattern_of(static_cast<uint8_t>(effect->pattern));
        return {(effect->pattern ^ kUnwrittenPattern) * 3, is_uniform};
    }
    const auto* copy = std::get_if<CopyRows>(&instruction.effect);
    if (copy == nullptr) {
        return {};
    }
    const std::byte* first = data(instruction.reads[0]) + copy->from;
    Content content{static_cast<uint64_t>(copy->to_pitch), true};
    for (int64_t row = 0; row < copy->rows; ++row) {
        const std::byte* bytes = first + row * copy->from_pitch;
        content.is_uniform = content.is_uniform && *bytes == *first &&
                             std::memcmp(bytes, bytes + 1, copy->bytes - 1) == 0;
        content.digest = active_vector_kernels().digest(content.digest, bytes, copy->bytes);
    }
    if (content.is_uniform) {
        content.digest = (pattern_of(static_cast<uint8_t>(*first)) ^ kUnwrittenPattern) * 3;
    }
    return content;
}

void Datapath::store(const Instruction& instruction, int64_t offset, const std::byte* from,
                     int64_t bytes, const std::byte* origins) {
    const Access& to = instruction.write;
    const bool defers = defers_ && to.allocation != nullptr && to.allocation->spoilt;
    if (origins != nullptr && !defers) {
        table_.expect_good(instruction, origins, bytes);
    }
    if (instruction.atomic != nullptr) {
        combine(instruction, offset, from, bytes);
    } else {
        if (to.allocation != nullptr) {
            prepare_store(*to.allocation, offset, offset + bytes);
        }
        active_vector_kernels().stream(data(to) + offset, from, bytes, data(to) + offset);
    }
    if (origins != nullptr && defers) {
        leave_findings(instruction, offset, origins, bytes);
    }
}

// A kernel that goes on finds zeros in fresh memory, which is what those that do this rely on.
void Datapath::combine(const Instruction& instruction, int64_t offset, const std::byte* from,
                       int64_t bytes) {
    const Access& to = instruction.write;
    bool is_fresh = false;
    for_each_unwritten(*to.allocation, offset, offset + bytes, [&](int64_t) { is_fresh = true; });
    if (is_fresh) {
        const std::byte origin{table_.of(Cause::kUnwritten, instruction, to)};
        table_.expect_good(instruction, &origin, 1);
        for_each_unwritten(*to.allocation, offset, offset + bytes,
                           [&](int64_t word) { std::memset(data(to) + word, 0, kPatternBytes); });
    }
    for (const SpoiltRanges::Range& flaw : flaws_of(to, offset, offset + bytes)) {
        if (!flaw.finding) {
            const std::byte origin{table_.of(Cause::kGap, instruction, to)};
            table_.expect_good(instruction, &origin, 1);
            std::memset(data(to) + flaw.begin, 0, flaw.end - flaw.begin);
            to.allocation->spoilt->remove(flaw.begin, flaw.end);
        }
    }
    std::byte* target = data(to) + offset;
    instruction.atomic({target, target, from, 0, bytes / size_of(instruction.result_type)});
}

void Datapath::leave_findings(const Instruction& instruction, int64_t offset,
                              const std::byte* origins, int64_t bytes) {
    for (int64_t begin = 0, end = 0; begin < bytes; begin = end) {
        const std::byte origin = origins[begin];
        end = std::find_if(origins + begin, origins + bytes,
                           [&](std::byte other) { return other != origin; }) -
              origins;
        if (origin != std::byte{kGood}) {
            instruction.write.allocation->spoilt->add(
                {offset + begin, offset + end,
                 table_.deferred(instruction, static_cast<Origin>(origin))});
        }
    }
}

void Datapath::run(const Instruction& instruction, const Fill& effect) {
    const Access& to = instruction.write;
    to.at.for_each_run([&](int64_t at) {
        if (to.allocation != nullptr) {
            prepare_store(*to.allocation, at, at + to.at.bytes);
        }
        fill(data(to) + at, to.at.bytes, effect.pattern);
    });
    if (to.allocation == nullptr && !memory(to.space).is_good(to.at)) {
        memory(to.space).make_good(to.at);
    }
}

void Datapath::stage(const Instruction& instruction, int64_t at, int64_t bytes, std::byte* values,
                     std::byte* marks) {
    const Access& from = instruction.reads[0];
    const Allocation& allocation = *from.allocation;
    const int64_t there = std::clamp<int64_t>(allocation.bytes - at, 0, bytes);
    std::copy_n(allocation.data + std::min(at, allocation.bytes), there, values);
    std::memset(marks, kGood, there);
    const auto mark = [&](int64_t begin, int64_t end, Origin origin, bool reads_as_zero) {
        std::memset(marks + (begin - at), origin, end - begin);
        std::memset(values + (begin - at), 0, reads_as_zero ? end - begin : 0);
    };
    if (there < bytes) {
        mark(at + there, at + bytes, table_.of(Cause::kPastTheEnd, instruction, from), true);
    }
    Origin unwritten = kGood;
    for_each_unwritten(allocation, at, at + there, [&](int64_t word) {
        unwritten =
            unwritten != kGood ? unwritten : table_.of(Cause::kUnwritten, instruction, from);
        mark(std::max(word, at), std::min(word + kPatternBytes, at + there), unwritten, defers_);
    });
    for (const SpoiltRanges::Range& flaw : flaws_of(from, at, at + there)) {
        mark(flaw.begin, flaw.end,
             flaw.finding ? table_.of(flaw.finding) : table_.of(Cause::kGap, instruction, from),
             !flaw.finding);
    }
}

// GM keeps no origins, so each row is staged together with ones made for it.
template <class Place>
void Datapath::load_doubtful_rows(const Instruction& instruction, const CopyRows& copy,
                                  bool is_padding_meaningless, Place place) {
    const Origin padding =
        is_padding_meaningless ? table_.of(Cause::kPadding, instruction, instruction.write) : kGood;
    scratch_.resize(2 * copy.bytes);
    std::byte* values = scratch_.data();
    std::byte* marks = values + copy.bytes;
    track(instruction, false, [&](std::byte* target_origins) {
        for (int64_t row = 0; row < copy.rows; ++row) {
            stage(instruction, copy.from + row * copy.from_pitch, copy.bytes, values, marks);
            CopyRows one = copy;
            one.to += row * copy.to_pitch;
            one.from = 0;
            one.rows = 1;
            place(one, data(instruction.write), values, copy.pattern);
            place(one, target_origins, marks, pattern_of(padding));
        }
    });
}

void Datapath::run(const Instruction& instruction, const CopyRows& copy) {
    const Access& from = instruction.reads[0];
    const bool good = reads_are_good(instruction);
    if (instruction.write.allocation != nullptr) {
        const std::byte* marks = good ? nullptr : origins(instruction, from);
        for (int64_t row = 0; row < copy.rows; ++row) {
            const int64_t at = copy.from + row * copy.from_pitch;
            store(instruction, copy.to + row * copy.to_pitch, data(from) + at, copy.bytes,
                  good ? nullptr : marks + at);
        }
    } else if (!good && from.allocation != nullptr) {
        load_doubtful_rows(instruction, copy, false,
                           [](const CopyRows& row, auto... rest) { move(row, rest...); });
    } else {
        if (from.allocation != nullptr && copy.rows == 1 && copy.unit_pitch == kUnitBytes &&
            copy.bytes % kUnitBytes == 0) {
            const std::byte* source = data(from) + copy.from;
            active_vector_kernels().stream(data(instruction.write) + copy.to, source, copy.bytes,
                                           source);
        } else {
            move(copy, data(instruction.write), data(from), copy.pattern);
        }
        if (good || copy.tail != CopyRows::Tail::kKept || from.space == instruction.write.space) {
            track(instruction, good,
                  [&](std::byte* to) { move(copy, to, origins(instruction, from), 0); });
            return;
        }
        for (int64_t row = 0; row < copy.rows; ++row) {
            const CopyRows one{copy.to + row * copy.to_pitch, copy.from + row * copy.from_pitch,
                               copy.bytes};
            track_part(instruction, {one.to, one.bytes}, {one.from, one.bytes},
                       [&](std::byte* to, const std::byte* marks) { move(one, to, marks, 0); });
        }
    }
}

void Datapath::run(const Instruction& instruction, const PadRows& pad) {
    const bool is_meaningless = pad.padding == PadRows::Padding::kMeaningless;
    if (!is_meaningless && reads_are_good(instruction)) {
        move(pad, data(instruction.write), data(instruction.reads[0]), pad.rows.pattern);
        memory(Space::kUb).make_good(instruction.write.at);
        return;
    }
    load_doubtful_rows(instruction, pad.rows, is_meaningless,
                       [&](const CopyRows& row, auto... rest) {
                           PadRows one = pad;
                           one.rows = row;
                           move(one, rest...);
                       });
}

}  // namespace sunfleck::ascend
