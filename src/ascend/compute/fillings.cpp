#include "ascend/compute/fillings.hpp"

#include <algorithm>
#include <cstring>

#include "ascend/compute/local_memory.hpp"

namespace sunfleck::ascend {
namespace {

static_assert(facts(Space::kL1).bytes / kUnitBytes < UINT16_MAX, "a Filler for each unit");

void add_stale(std::vector<Fillings::Stale>& stale, int64_t begin, int64_t end,
               const Label& filled_by) {
    if (!stale.empty() && stale.back().end == begin) {
        stale.back().end = end;
    } else {
        stale.push_back({begin, end, filled_by});
    }
}

/// std::fill_n is not vectorised at -O2.
void fill_words(uint16_t* to, int64_t count, uint16_t value) {
    constexpr int64_t kFew = 8;
    if (count < kFew) {
        std::fill_n(to, count, value);
        return;
    }
    using Few = uint16_t __attribute__((vector_size(2 * kFew)));
    const Few few = Few{} + value;
#pragma GCC unroll 4
    for (int64_t at = 0; at < count - kFew; at += kFew) {
        std::memcpy(to + at, &few, sizeof few);
    }
    std::memcpy(to + count - kFew, &few, sizeof few);
}

bool are_other_leases(uint16_t a, uint16_t b) { return a != 0 && b != 0 && a != b; }

}  // namespace

Fillings::Fillings(int64_t bytes, Arena& arena) {
    const int64_t units = bytes / kUnitBytes;
    fillers_ = reinterpret_cast<Filler*>(
        arena.take(round_up(units * (2 * int64_t{sizeof(Filler)} + 1), kFractalBytes)));
    beginning_at_ = fillers_ + units;
    is_used_ = reinterpret_cast<uint8_t*>(beginning_at_ + units);
}

inline Fillings::Whole* Fillings::whole_at(const check::Footprint& at) {
    for (Whole& whole : wholes()) {
        if (whole.begin == at.offset && whole.end == at.offset + at.bytes && at.runs() == 1) {
            return &whole;
        }
    }
    return nullptr;
}

void Fillings::drop(Whole& whole) {
    std::memset(is_used_ + whole.begin / kUnitBytes, whole.is_used ? 1 : 0,
                (whole.end - whole.begin) / kUnitBytes);
    whole = {};
}

void Fillings::drop_wholes_in(const check::Footprint& at) {
    const int64_t end = at.end();
    for (Whole& whole : wholes()) {
        if (whole.begin < end && at.offset < whole.end) {
            drop(whole);
        }
    }
}

void Fillings::note_lasting(const check::Footprint& at) {
    drop_wholes_in(at);
    for_each_span(at,
                  [&](int64_t first, int64_t count) { fill_words(fillers_ + first, count, 0); });
}

void Fillings::note_read(const Access& access, const check::Footprint& at,
                         std::vector<Stale>& stale) {
    if (Whole* whole = at.offset == access.at.offset ? whole_at(at) : nullptr) {
        whole->is_used = true;
        ++reads_;
        return;
    }
    drop_wholes_in(at);
    if (has_rests_) {
        find_rest(access.at.offset, at, stale);
    }
    const int64_t head = at.offset / kUnitBytes;
    if ((access.lease != 0 || is_any(access.space, Space::kL0A, Space::kL0B)) &&
        is_used_[head] == 0 && fillers_[head] != 0) {
        find_skipped(access, at, stale);
    }
    note_use(at);
}

void Fillings::note_use(const check::Footprint& at) {
    drop_wholes_in(at);
    for_each_span(at,
                  [&](int64_t first, int64_t count) { std::memset(is_used_ + first, 1, count); });
    ++reads_;
}

void Fillings::find_rest(int64_t head, const check::Footprint& at, std::vector<Stale>& stale) {
    const Filler own = fillers_[head / kUnitBytes];
    if (own == 0) {
        return;
    }
    const Filling& newest = fillings_[own - 1];
    const int64_t past_it = divide_up(newest.at.end(), kUnitBytes);
    if (!newest.longer_load || head >= newest.at.end()) {
        return;
    }
    for_each_span(at, [&, filled_by = *newest.longer_load](int64_t first, int64_t count) {
        for (int64_t unit = std::max(first, past_it); unit < first + count; ++unit) {
            if (fillers_[unit] == own) {
                add_stale(stale, unit * kUnitBytes, (unit + 1) * kUnitBytes, filled_by);
                fillers_[unit] = 0;
            }
        }
    });
}

void Fillings::find_skipped(const Access& access, const check::Footprint& at,
                            std::vector<Stale>& stale) {
    const Filling& newest = fillings_[fillers_[at.offset / kUnitBytes] - 1];
    for_each_span(at, [&](int64_t first, int64_t count) {
        if (std::memchr(is_used_ + first, 1, count) == nullptr) {
            return;
        }
        for (int64_t unit = first; unit < first + count; ++unit) {
            if (is_used_[unit] == 0 || fillers_[unit] == 0) {
                continue;
            }
            const Filling& old = fillings_[fillers_[unit] - 1];
            if (old.reads_before < newest.reads_before &&
                (is_any(access.space, Space::kL0A, Space::kL0B) ||
                 are_other_leases(old.lease, newest.lease))) {
                add_stale(stale, unit * kUnitBytes, (unit + 1) * kUnitBytes, old.label);
                fillers_[unit] = 0;
            }
        }
    });
}

// The last tile often has a line of its own, but comes from where the others did.
bool Fillings::repeats(const Filling& next, const Filling& last, Space target) {
    return next.label.is_at_line_of(last.label) || are_other_leases(next.lease, last.lease) ||
           (next.source != target && next.source == last.source &&
            next.allocation == last.allocation);
}

void Fillings::note_filling(const Instruction& instruction, std::vector<Stale>& stale) {
    const Access& to = instruction.write;
    const Access& from = instruction.reads[0];
    Filling next{to.at, instruction.label, from.space, from.allocation, to.lease, reads_};
    const bool is_dense = to.at.runs() == 1 && !std::holds_alternative<Strided>(instruction.effect);
    if (Whole* whole = is_dense ? whole_at(to.at) : nullptr) {
        Filling& last = fillings_[whole->filler - 1];
        next.longer_load = last.longer_load;
        last = next;
        whole->is_used = false;
        return;
    }
    drop_wholes_in(to.at);
    refill(instruction, next, stale);
    if (to.space == Space::kUb && is_dense && (to.at.offset | to.at.bytes) % kUnitBytes == 0) {
        Whole& oldest = wholes_[wholes_made_++ % wholes_.size()];
        drop(oldest);
        oldest = {static_cast<int32_t>(to.at.offset), static_cast<int32_t>(to.at.end()),
                  beginning_at_[to.at.offset / kUnitBytes]};
    }
}

void Fillings::refill(const Instruction& instruction, Filling next, std::vector<Stale>& stale) {
    const Access& to = instruction.write;
    Filler& filler = beginning_at_[to.at.offset / kUnitBytes];
    if (filler == 0) {
        fillings_.push_back(next);
        filler = static_cast<Filler>(fillings_.size());
    }
    const Filler own = filler;
    Filling& last = fillings_[own - 1];
    const bool leaves_some = !next.at.covers(last.at);
    const bool is_repeat = leaves_some && repeats(next, last, to.space);
    const auto is_left = [&](int64_t unit) { return fillers_[unit] == own && is_used_[unit] != 0; };
    const auto fill = [&](const check::Footprint& at) {
        for_each_span(at, [&](int64_t first, int64_t count) {
            fill_words(fillers_ + first, count, own);
            std::memset(is_used_ + first, 0, count);
        });
    };

    if (const auto* strided = std::get_if<Strided>(&instruction.effect)) {
        // Other calls may fill the lanes that this one leaves in a unit.
        strided->lanes.for_each_footprint(strided->to, [&](const check::Footprint& part) {
            (part.offset | part.bytes) % kUnitBytes == 0 ? fill(part) : note_lasting(part);
        });
    } else {
        const int64_t end = to.at.end();
        if (is_repeat && end % kUnitBytes != 0 && last.at.runs() == 1 && end < last.at.end() &&
            is_left(end / kUnitBytes)) {
            add_stale(stale, end, std::min(round_up(end, kUnitBytes), last.at.end()), last.label);
        }
        fill(to.at);
    }
    next.longer_load = last.longer_load;
    if (leaves_some) {
        const bool are_loads = next.source != to.space && last.source != to.space;
        const int64_t past_it = divide_up(to.at.end(), kUnitBytes);
        for_each_span(last.at, [&](int64_t first, int64_t count) {
            for (int64_t unit = first; unit < first + count; ++unit) {
                if (is_left(unit) && is_repeat) {
                    add_stale(stale, unit * kUnitBytes,
                              std::min((unit + 1) * kUnitBytes, last.at.end()), last.label);
                    fillers_[unit] = 0;
                } else if (is_left(unit) && are_loads && unit >= past_it) {
                    next.longer_load = last.label;
                    has_rests_ = true;
                } else if (is_left(unit) || (fillers_[unit] == own && unit >= past_it)) {
                    fillers_[unit] = 0;
                }
            }
        });
    }
    last = next;
}

}  // namespace sunfleck::ascend
