#include "ascend/observe/data_caches.hpp"

#include <fmt/format.h>

#include <set>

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
                            const char* fix = "") {
    const std::set<unsigned> cores{first.block, second.block};
    return {.rule = "data-cache",
            .message = fmt::format("{}: {}", second.allocation->describe(second.at), why),
            .fix = fix,
            .cores = {cores.begin(), cores.end()},
            .sites = {first.site("stores"),
                      second.site(second.use == GlobalAccess::Use::kRead ? "reads" : "stores")}};
}

}  // namespace

std::optional<report::Finding> DataCaches::check(const GlobalAccess& access,
                                                 const Follows& follows) {
    if (access.pipe != PIPE_S && lines_.empty()) {
        return std::nullopt;
    }
    if (access.cache_use == CacheUse::kCleanAll) {
        for (auto& [line, copies] : lines_) {
            clean(copies, access);
        }
        std::erase_if(lines_, [](const auto& line) { return line.second.empty(); });
        return std::nullopt;
    }
    const auto start = reinterpret_cast<uintptr_t>(access.allocation->data);
    const uintptr_t first = (start + access.at.offset) / kCacheLineBytes * kCacheLineBytes;
    if (access.pipe == PIPE_S && access.cache_use == CacheUse::kCached) {
        lines_[first];
    }
    std::optional<report::Finding> found;
    for (auto line = lines_.lower_bound(first);
         line != lines_.end() && line->first < start + access.at.end(); ++line) {
        if (access.cache_use == CacheUse::kClean) {
            clean(line->second, access);
        } else if (const uint64_t bytes =
                       bytes_of_line(access.at, static_cast<int64_t>(line->first - start))) {
            std::optional<report::Finding> here = touch(line->second, access, bytes, follows);
            found = found ? std::move(found) : std::move(here);
        }
    }
    return found;
}

void DataCaches::clean(Copies& copies, const GlobalAccess& access) {
    for (Copy& copy : copies) {
        if (copy.core == access.core && !copy.written_back_by) {
            copy.written_back_by = access;
        }
    }
    std::erase_if(copies, [](const Copy& copy) { return copy.written_back_by && copy.dirty == 0; });
}

std::optional<report::Finding> DataCaches::touch(Copies& copies, const GlobalAccess& access,
                                                 uint64_t bytes, const Follows& follows) {
    const bool is_cached = access.pipe == PIPE_S && access.cache_use == CacheUse::kCached;
    const bool writes = access.use != GlobalAccess::Use::kRead;
    std::erase_if(copies, [&](const Copy& copy) {
        return writes && is_cached && copy.written_back_by && follows(*copy.written_back_by);
    });
    std::optional<report::Finding> found;
    Copy* own = nullptr;
    for (Copy& copy : copies) {
        const bool is_held = !copy.written_back_by;
        if (is_cached && is_held && copy.core == access.core) {
            own = &copy;
        } else if (writes) {
            // Cores that all store the same to one word lose nothing.
            const bool same = copy.stored_by.at == access.at && copy.dirty == bytes &&
                              copy.stored_by.content.digest == access.content.digest;
            if (is_cached && copy.dirty != 0 && !same) {
                found = incoherence(copy.stored_by, access,
                                    "two cores store to one line of 64 bytes through their data "
                                    "caches, and each writes all of it back",
                                    "give each core its own 64 bytes, or store with DataCopyPad");
            }
            copy.outdated |= same ? 0 : bytes;
            copy.outdated_by = same ? copy.outdated_by : access;
        } else if (is_held && (copy.dirty & bytes) != 0 && follows(copy.stored_by)) {
            found = incoherence(copy.stored_by, access,
                                "it is read while the store may still be in a data cache");
        }
    }
    if (is_cached) {
        own = own != nullptr ? own : &copies.emplace_back(Copy{access.core});
        if (writes) {
            own->dirty |= bytes;
            own->outdated &= ~bytes;
            own->stored_by = access;
        } else if ((own->outdated & bytes) != 0) {
            found = incoherence(
                own->outdated_by, access,
                "it is read from a data cache that may still hold it as it was before the store");
        }
    }
    return found;
}

}  // namespace sunfleck::ascend
