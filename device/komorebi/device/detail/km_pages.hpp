// Where a tensor's pages are, over islands, and copies of them. Private to Sunfleck.
#pragma once

#include "komorebi/device/detail/km_talking.hpp"

#ifndef COMPILE_FOR_TRISC
namespace km::detail {

#ifdef SUNFLECK_KM_CHUNKS
constexpr uint32_t kCopyChunks = SUNFLECK_KM_CHUNKS;
#else
constexpr uint32_t kCopyChunks = 0;
#endif

// A race's earlier access has one frame, which must be the user's. Over islands a page call is too
// large for the compiler to inline by itself.
#ifdef SUNFLECK_KM_ISLAND_BOOK
#define SUNFLECK_KM_PAGE_CALL FORCE_INLINE
#else
#define SUNFLECK_KM_PAGE_CALL
#endif

/// Null if the word is a plain address.
FORCE_INLINE const JoinedTensor* joined_tensor(uint32_t word) {
    return kIslandBook != 0 && word - kFirstTensorWord < kMostJoinedTensors
               ? &in_l1<IslandBook>(kIslandBook).tensors[word - kFirstTensorWord]
               : nullptr;
}

FORCE_INLINE uint32_t field_of(const uint32_t& of_tensor) {
    return runtime().table_word(sunfleck::device::local_address(&of_tensor));
}

/// The address of this island's part.
FORCE_INLINE uint32_t own_address(uint32_t word) {
    const JoinedTensor* tensor = joined_tensor(word);
    return tensor != nullptr ? field_of(tensor->addresses[island()]) : word;
}

FORCE_INLINE uint64_t page_on(uint32_t holder, uint32_t address, uint32_t page_bytes,
                              uint32_t page) {
    return on_island(holder, sunfleck::device::interleaved_address<true>(address, page_bytes, page,
                                                                         0, noc_index));
}

/// Of a copied tensor, this island's own page.
FORCE_INLINE uint64_t page_of(const JoinedTensor& tensor, uint32_t page) {
    uint32_t holder = island();
    if (const uint32_t extent = field_of(tensor.extent); extent != 0) {
        const uint32_t inner = field_of(tensor.inner);
        const uint32_t row = page / inner;
        const uint32_t index = row % extent;
        uint32_t start = 0, end = field_of(tensor.starts[1]);
        for (holder = 0; index >= end; end = field_of(tensor.starts[++holder + 1])) {
            start = end;
        }
        page = (row / extent * (end - start) + index - start) * inner + page % inner;
    }
    return page_on(holder, field_of(tensor.addresses[holder]), field_of(tensor.page_bytes), page);
}

constexpr bool is_far(uint64_t address) { return address >> sunfleck::device::kFarCardShift != 0; }

/// Gives up unless a page of this size can cross a link.
inline bool may_cross(const Role& kernel, uint32_t page_bytes) {
    return page_bytes <= kLargestFarPage ||
           refuse(kernel, kGaveBadItem, kWhereCopy,
                  {"a page of {} bytes cannot cross to another island; the most is {}", page_bytes,
                   kLargestFarPage});
}

inline void require_pages(const JoinedTensor& tensor, uint32_t first, uint32_t pages) {
    if (uint64_t{first} + pages > field_of(tensor.pages)) {
        sunfleck::device::fail(tensor.pages == 0 ? "freed-tensor" : "outside-tensor",
                               {"page {} lies outside a tensor over islands, which has {}",
                                first + pages - 1, tensor.pages});
    }
}

/// Starts the transfers, and waits for them if any crosses a link.
template <bool kReads>
FORCE_INLINE bool move_pages(const Role& kernel, const JoinedTensor& tensor, uint32_t first,
                             uint32_t pages, uint32_t local) {
    require_pages(tensor, first, pages);
    bool has_crossed = false;
    const uint32_t bytes = field_of(tensor.page_bytes);
    for (uint32_t page = first; page < first + pages; ++page, local += bytes) {
        const uint64_t remote = page_of(tensor, page);
        if (is_far(remote) && !may_cross(kernel, bytes)) {
            return false;
        }
        has_crossed |= is_far(remote);
        kReads ? noc_async_read(remote, local, bytes) : noc_async_write(local, remote, bytes);
    }
    if (has_crossed) {
        kReads ? noc_async_read_barrier() : noc_async_write_barrier();
    }
    return true;
}

/// Copies these pages through the two chunks, reading one while it writes the other. `source(page)`
/// and `target(page)` give NoC addresses, and `bytes(page)` a size of at most `page_bytes`.
template <class Source, class Target, class Bytes>
bool copy_pages(const Role& reader, Partition pages, uint32_t page_bytes, Source source,
                Target target, Bytes bytes) {
    const uint32_t in_a_chunk = kCopyChunkBytes / page_bytes;
    const uint32_t end = pages.start + pages.len;
    for (uint32_t first = pages.start, turn = 0; first < end && !reader.is_aborted();
         first += in_a_chunk, turn ^= 1) {
        const uint32_t last = first + in_a_chunk < end ? first + in_a_chunk : end;
        const auto local = [&](uint32_t page) {
            return kCopyChunks + turn * kCopyChunkBytes + (page - first) * page_bytes;
        };
        for (uint32_t page = first; page < last; ++page) {
            if (is_far(source(page) | target(page)) && !may_cross(reader, page_bytes)) {
                return false;
            }
            noc_async_read(source(page), local(page), bytes(page));
        }
        noc_async_read_barrier();
        noc_async_writes_flushed();
        for (uint32_t page = first; page < last; ++page) {
            noc_async_write(local(page), target(page), bytes(page));
        }
    }
    noc_async_write_barrier();
    return !reader.is_aborted() || reader.give_up(kGaveDeadline, kWhereCopy);
}

/// A reader's share of a thread's fetch or store.
inline bool serve_copy(const Role& reader, const km_command_t& command) {
    const CopyArgs args{command.a0, command.a1, command.a2, command.a3, command.a4,
                        command.a5, command.a6, command.a7, command.a8};
    const bool is_tensor = args.bank == KM_COPY_INTERLEAVED;
    const uint32_t page_bytes = is_tensor ? args.page_bytes : 4096;
    const uint32_t pages = (args.bytes + page_bytes - 1) / page_bytes;
    const JoinedTensor* const joined = is_tensor ? joined_tensor(args.address) : nullptr;
    if (joined != nullptr) {
        require_pages(*joined, args.first_page, pages);
    }
    const auto in_bank = [&](uint32_t bank, uint32_t address, uint32_t page) {
        return on_island(args.region_island,
                         get_noc_addr_from_bank_id<true>(bank, address + page * page_bytes));
    };
    const auto end_of = [&](bool of_region) {
        return [&, of_region](uint32_t page) {
            return of_region           ? in_bank(args.region_bank, args.region_address, page)
                   : !is_tensor        ? in_bank(args.bank, args.address, page)
                   : joined != nullptr ? page_of(*joined, args.first_page + page)
                                       : page_on(args.region_island, args.address, page_bytes,
                                                 args.first_page + page);
        };
    };
    return copy_pages(reader, partition(pages, reader.me() - first(command), count(command)),
                      page_bytes, end_of(args.stores != 0), end_of(args.stores == 0),
                      [&](uint32_t page) {
                          return page + 1 < pages ? page_bytes : args.bytes - page * page_bytes;
                      });
}

}  // namespace km::detail
#endif
