// Copies and fills, and all that crosses between a core and GM.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "ascend/compute/datapath.hpp"
#include "ascend/compute/moves.hpp"
#include "ascend/compute/vector_kernels.hpp"

namespace sunfleck::ascend {
namespace {

uint64_t pattern_of(Origin origin) { return 0x0101010101010101ULL * origin; }

SpoiltRanges* spoilt_of(const Access& access) {
    const Allocation* allocation = access.allocation;
    return allocation != nullptr && allocation->spoilt && !allocation->spoilt->empty()
               ? allocation->spoilt.get()
               : nullptr;
}

/// A store is about to cover only part of the words at its ends. If they are fresh, the rest
/// becomes zeros. Another core may be doing the same for the other part.
void clear_fresh_ends(const Allocation& allocation, int64_t begin, int64_t end) {
    for (const int64_t edge : {begin, end}) {
        const int64_t word = edge - edge % kPatternBytes;
        if (allocation.maybe_unwritten && word != edge &&
            word + kPatternBytes <= allocation.bytes) {
            uint64_t expected = kUnwrittenPattern;
            std::atomic_ref(*reinterpret_cast<uint64_t*>(allocation.data + word))
                .compare_exchange_strong(expected, 0);
        }
    }
}

}  // namespace

bool Datapath::is_all_there(const Access& access) {
    bool there = access.at.end() <= access.allocation->bytes;
    const SpoiltRanges* spoilt = spoilt_of(access);
    if (there && (access.allocation->maybe_unwritten || spoilt != nullptr)) {
        access.at.for_each_run([&](int64_t at) {
            for_each_unwritten(*access.allocation, at, at + access.at.bytes,
                               [&](int64_t) { there = false; });
            there =
                there && (spoilt == nullptr || spoilt->within(at, at + access.at.bytes).empty());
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
        expect_good(instruction, origins, bytes);
    }
    if (instruction.atomic != nullptr) {
        combine(instruction, offset, from, bytes);
    } else {
        if (defers) {
            clear_fresh_ends(*to.allocation, offset, offset + bytes);
        }
        active_vector_kernels().stream(data(to) + offset, from, bytes, data(to) + offset);
        if (SpoiltRanges* spoilt = spoilt_of(to)) {
            spoilt->remove(offset, offset + bytes);
        }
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
        const std::byte origin{origin_of(Cause::kUnwritten, instruction, to)};
        expect_good(instruction, &origin, 1);
        for_each_unwritten(*to.allocation, offset, offset + bytes,
                           [&](int64_t word) { std::memset(data(to) + word, 0, kPatternBytes); });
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
        if (origin == std::byte{kGood}) {
            continue;
        }
        Source& source = sources_.at(static_cast<Origin>(origin) - kFirstSource);
        const Site& site = instruction.label.site;
        if (!source.deferred || source.stored_at.line != site.line ||
            source.stored_at.file != site.file) {
            report::Finding finding = finding_of_use(instruction, source);
            finding.rule =
                "unwritten-data";  // Bytes from past an end are no worse, once they are here.
            finding.cores = {findings_.block()};
            source.deferred = std::make_shared<report::Finding>(std::move(finding));
            source.stored_at = site;
        }
        instruction.write.allocation->spoilt->add({offset + begin, offset + end, source.deferred});
    }
}

void Datapath::run(const Instruction& instruction, const Fill& effect) {
    const Access& to = instruction.write;
    to.at.for_each_run([&](int64_t at) {
        if (defers_ && to.allocation != nullptr) {
            clear_fresh_ends(*to.allocation, at, at + to.at.bytes);
        }
        fill(data(to) + at, to.at.bytes, effect.pattern);
        if (SpoiltRanges* spoilt = spoilt_of(to)) {
            spoilt->remove(at, at + to.at.bytes);
        }
    });
    if (to.allocation == nullptr && !memory(to.space).is_good(to.at)) {
        memory(to.space).make_good(to.at);
    }
}

// GM keeps no origins, so each row is staged together with ones made for it.
template <class Place>
void Datapath::load_doubtful_rows(const Instruction& instruction, const CopyRows& copy,
                                  bool is_padding_meaningless, Place place) {
    const Access& from = instruction.reads[0];
    const Allocation& allocation = *from.allocation;
    const Origin padding =
        is_padding_meaningless ? origin_of(Cause::kPadding, instruction, instruction.write) : kGood;
    const std::byte past_the_end{origin_of(Cause::kPastTheEnd, instruction, from)};
    const std::byte unwritten{origin_of(Cause::kUnwritten, instruction, from)};
    scratch_.resize(2 * copy.bytes);
    std::byte* values = scratch_.data();
    std::byte* marks = values + copy.bytes;
    track(instruction, false, [&](std::byte* target_origins) {
        for (int64_t row = 0; row < copy.rows; ++row) {
            const int64_t at = copy.from + row * copy.from_pitch;
            const int64_t there = std::clamp<int64_t>(allocation.bytes - at, 0, copy.bytes);
            std::fill(values, marks + there, std::byte{0});
            std::fill(marks + there, marks + copy.bytes, past_the_end);
            std::copy_n(allocation.data + std::min(at, allocation.bytes), there, values);
            for_each_unwritten(allocation, at, at + there, [&](int64_t word) {
                const int64_t begin = std::max<int64_t>(word - at, 0);
                const int64_t end = std::min(word + kPatternBytes - at, there);
                std::fill(marks + begin, marks + end, unwritten);
                std::fill(values + begin, values + (defers_ ? end : begin), std::byte{0});
            });
            if (const SpoiltRanges* spoilt = spoilt_of(from)) {
                for (const SpoiltRanges::Range& range : spoilt->within(at, at + there)) {
                    std::fill(marks + range.begin - at, marks + range.end - at, unwritten);
                }
            }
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
        track(instruction, good,
              [&](std::byte* to) { move(copy, to, origins(instruction, from), 0); });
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
