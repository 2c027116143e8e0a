#include "ascend/observe/data_caches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace sunfleck::ascend {
namespace {

/// The bytes of a line that an access touches. `line` is an offset into its allocation.
uint64_t bytes_of_line(const check::Footprint& at, int64_t line) {
    const check::Footprint whole{line, kCacheLineBytes};
    if (at.covers(whole) || !at.overlaps(whole)) {
        return at.covers(whole) ? UINT64_MAX : 0;
    }
    uint64_t bytes = 0;
    const int64_t end = std::min(at.end() - line, kCacheLineBytes);
    for (int64_t byte = std::max<int64_t>(at.offset - line, 0); byte < end; ++byte) {
        bytes |= at.overlaps({line + byte, 1}) ? uint64_t{1} << byte : 0;
    }
    return bytes;
}

report::Finding incoherence(const GlobalAccess& first, const GlobalAccess& second, const char* why,
                            const char* fix) {
    const std::set<unsigned> cores{first.block, second.block};
    return {.rule = "data-cache",
            .message = fmt::format("{}: {}", second.allocation->describe(second.at), why),
            .fix = fix,
            .cores = {cores.begin(), cores.end()},
            .sites = {first.site("stores"),
                      second.site(second.use == GlobalAccess::Use::kRead ? "reads" : "stores")}};
}

}  // namespace

void DataCaches::check(const GlobalAccess& access, const Follows& follows, bool is_race) {
    if (access.pipe != PIPE_S && lines_.empty()) {
        return;
    }
    if (is_any(access.cache_use, CacheUse::kClean, CacheUse::kCleanAll)) {
        last_cleans_.insert_or_assign(access.core, access);
    }
    if (access.cache_use == CacheUse::kCleanAll) {
        for (auto& [line, copies] : lines_) {
            clean(copies, access);
        }
        std::erase_if(lines_, [](const auto& line) { return line.second.empty(); });
        return;
    }
    const auto start = reinterpret_cast<uintptr_t>(access.allocation->data);
    const uintptr_t first = (start + access.at.offset) / kCacheLineBytes * kCacheLineBytes;
    if (access.is_cached()) {
        lines_[first];
    }
    for (auto line = lines_.lower_bound(first);
         line != lines_.end() && line->first < start + access.at.end(); ++line) {
        const auto offset = static_cast<int64_t>(line->first - start);
        if (access.cache_use == CacheUse::kClean) {
            clean(line->second, access);
        } else if (const uint64_t bytes = bytes_of_line(access.at, offset)) {
            touch_line(line->second, {access, follows, is_race, offset, bytes});
        }
    }
}

void DataCaches::write_all_back() {
    for (const auto& [line, copies] : std::exchange(lines_, {})) {
        for (const Copy& copy : copies) {
            if (!copy.written_back_by) {
                write_back(copy, nullptr);
            }
        }
    }
}

void DataCaches::hand_over(report::Sink& sink) {
    for (report::Finding& finding : std::exchange(findings_, {})) {
        sink.add(std::move(finding));
    }
}

void DataCaches::clean(Copies& copies, const GlobalAccess& access) {
    for (Copy& copy : copies) {
        if (copy.core == access.core && !copy.written_back_by) {
            write_back(copy, copy.block == access.block ? &access : nullptr);
            copy.written_back_by = access;
        }
    }
    std::erase_if(copies, [](const Copy& copy) { return copy.written_back_by && copy.dirty == 0; });
}

void DataCaches::write_back(const Copy& copy, const GlobalAccess* clean) {
    if (copy.missed_by && !(copy.is_only_polled && clean != nullptr)) {
        report_missed_store(copy.stored_by, *copy.missed_by, clean);
    }
    if (copy.dirty != 0 && copy.outdated != 0 && !copy.is_disputed) {
        report_lost_store(copy.stored_by, copy.outdated_by);
    }
}

void DataCaches::touch_line(Copies& copies, const Touch& touch) {
    const GlobalAccess& access = touch.access;
    const bool writes = access.use != GlobalAccess::Use::kRead;
    std::erase_if(copies, [&](const Copy& copy) {
        return writes && access.is_cached() && copy.written_back_by &&
               touch.follows(*copy.written_back_by);
    });
    const auto is_in_cache = [&](const Copy& copy) {
        return access.is_cached() && !copy.written_back_by && copy.core == access.core;
    };
    const auto is_own = [&](const Copy& copy) {
        return is_in_cache(copy) && copy.block == access.block;
    };
    if (access.is_cached() && std::none_of(copies.begin(), copies.end(), is_own)) {
        copies.push_back(fetch(copies, touch));
    }
    bool is_disputed = false;
    for (Copy& copy : copies) {
        if (!is_own(copy)) {
            writes ? note_other_store(copy, touch) : note_other_read(copy, touch);
            is_disputed = is_disputed || (writes && copy.is_disputed);
        }
    }
    for (Copy& copy : copies) {
        if (is_own(copy)) {
            copy.is_disputed = copy.is_disputed || is_disputed;
            use_own(copy, touch);
        } else if (is_in_cache(copy)) {
            write_back(copy, nullptr);  // It is of a block that the core ran before.
        }
    }
    std::erase_if(copies, [&](const Copy& copy) { return is_in_cache(copy) && !is_own(copy); });
}

// The line may lack any store that is not sure to have reached GM, whichever came first in this
// run.
DataCaches::Copy DataCaches::fetch(const Copies& others, const Touch& touch) const {
    Copy own{touch.access.core, touch.access.block};
    // A poll has seen what it reads, and does not count on more.
    const uint64_t seen = touch.access.is_poll() ? touch.bytes : 0;
    const auto may_lack = [&](uint64_t bytes, const GlobalAccess& store) {
        if ((bytes & ~seen) != 0) {
            own.outdated |= bytes & ~seen;
            own.outdated_by = store;
        }
    };
    for (const GlobalAccess* write :
         writes_to_(*touch.access.allocation, {touch.line, kCacheLineBytes})) {
        if (!write->is_cached() && !touch.follows(*write)) {
            may_lack(bytes_of_line(write->at, touch.line), *write);
        }
    }
    for (const Copy& other : others) {
        if (!other.written_back_by || !touch.follows(*other.written_back_by)) {
            // If this read wants those very bytes, the fault is the other's, for not cleaning.
            const bool is_missed =
                touch.follows(other.stored_by) && (other.dirty & touch.bytes) != 0;
            may_lack(is_missed ? 0 : other.dirty, other.stored_by);
        }
    }
    return own;
}

void DataCaches::use_own(Copy& own, const Touch& touch) {
    const GlobalAccess& access = touch.access;
    if (access.use != GlobalAccess::Use::kRead) {
        own.dirty |= touch.bytes;
        own.outdated &= ~touch.bytes;
        own.stored_by = access;
    } else if ((own.outdated & touch.bytes) != 0 && !touch.is_race) {
        report::Finding finding = incoherence(
            own.outdated_by, access,
            "it is read from a data cache that may still hold it as it was before the store",
            "call DataCacheCleanAndInvalid on that line once the store is known to be over, and "
            "before the read");
        if (const auto clean = last_cleans_.find(access.core); clean != last_cleans_.end()) {
            finding.sites.push_back(clean->second.site("cleans too early, or another line"));
            finding.fix =
                "the reader's clean must come after its wait for the store, and a "
                "SINGLE_CACHE_LINE is only the aligned 64 bytes at its address";
        }
        report::add_grouped(findings_, std::move(finding));
    }
}

void DataCaches::note_other_store(Copy& copy, const Touch& touch) {
    const GlobalAccess& access = touch.access;
    // Cores that all store the same to one word lose nothing.
    if (copy.stored_by.at == access.at && copy.dirty == touch.bytes &&
        copy.stored_by.content.digest == access.content.digest) {
        return;
    }
    if (touch.is_race) {
        copy.is_disputed = true;
    } else if (access.is_cached() && copy.dirty != 0) {
        copy.is_disputed = true;
        report::add_grouped(
            findings_,
            incoherence(copy.stored_by, access,
                        "two cores store to one line of 64 bytes through their data caches, and "
                        "each writes all of it back",
                        "give each core its own 64 bytes, or store with DataCopyPad"));
    } else if (copy.written_back_by && !touch.follows(*copy.written_back_by)) {
        report_lost_store(copy.stored_by, access);
    }
    copy.outdated |= touch.bytes;
    copy.outdated_by = access;
}

void DataCaches::note_other_read(Copy& copy, const Touch& touch) {
    if ((copy.dirty & touch.bytes) == 0 || touch.is_race) {
        return;
    }
    const bool counts_on_it = touch.follows(copy.stored_by);
    if (copy.written_back_by) {
        if (counts_on_it && !touch.follows(*copy.written_back_by)) {
            report_missed_store(copy.stored_by, touch.access, &*copy.written_back_by);
        }
    } else if (counts_on_it ? !copy.missed_by || copy.is_only_polled
                            : !copy.missed_by && touch.access.is_poll()) {
        copy.missed_by = touch.access;
        copy.is_only_polled = !counts_on_it;
    }
}

void DataCaches::report_missed_store(const GlobalAccess& store, const GlobalAccess& read,
                                     const GlobalAccess* late_clean) {
    report::Finding finding = incoherence(
        store, read, "it is read while the store may still be in a data cache",
        "call DataCacheCleanAndInvalid on that line after the store, and before any flag that lets "
        "the read start; a barrier does not write it back");
    if (late_clean != nullptr) {
        finding.sites.push_back(late_clean->site("cleans too late"));
        finding.fix = "move the clean up, to before the read and any flag that lets it start";
    } else if (const auto clean = last_cleans_.find(store.core); clean != last_cleans_.end()) {
        finding.sites.push_back(clean->second.site("cleans too early, or another line"));
        finding.fix =
            "the writer's clean must come after the store, and a SINGLE_CACHE_LINE is only the "
            "aligned 64 bytes at its address";
    }
    report::add_grouped(findings_, std::move(finding));
}

void DataCaches::report_lost_store(const GlobalAccess& cached, const GlobalAccess& lost) {
    report::add_grouped(
        findings_,
        incoherence(
            cached, lost,
            "the store may be undone, since a data cache holds its line of 64 bytes and "
            "writes all of it back",
            "keep what SetValue stores in 64 bytes of its own, or store it with "
            "DataCopyPad; or have that line out of the cache while the other store is made"));
}

}  // namespace sunfleck::ascend
