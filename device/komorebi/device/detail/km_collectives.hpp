// Collectives: every rank of a command helps to make the copies of a tensor agree. Part of
// km_ask.hpp.
#pragma once

#include "komorebi/device/detail/km_pages.hpp"
#include "komorebi/device/km_group.hpp"

#ifndef COMPILE_FOR_TRISC
namespace km {

enum class Sum : uint32_t { Int32 = 0, Float32 = 1, Bfloat16 = 2, BFloat16 = 2, Bf16 = 2 };

namespace detail {

#define SUNFLECK_KM_MEETING(member) SUNFLECK_KM_TALK(meeting.member)

/// Waits for so many to have added 1 to the word, and clears it.
inline bool gather(const Role& reader, uint32_t address, uint32_t count) {
    if (count != 0 && !reader.await_count(address, count, kWhereCollective,
                                          {"the other ranks of a collective"})) {
        return false;
    }
    common().store_word(address, 0);
    return true;
}

/// Returns when every rank of the group has come here. They meet at their part's first core, and
/// those at the group's.
inline bool meet_all(const Role& reader, const Group& group) {
    const Group part = group.local();
    const Group leaders = group.leaders();
    const auto signal = [](uint32_t rank, uint32_t address) {
        noc_semaphore_inc<true>(rank_address(rank, address), 1);
    };
    if (part.rank == 0 && !gather(reader, SUNFLECK_KM_MEETING(members), part.size - 1)) {
        return false;
    }
    if (group.rank != 0) {
        part.rank != 0 ? signal(part.base, SUNFLECK_KM_MEETING(members))
                       : signal(group.base, SUNFLECK_KM_MEETING(leaders));
    }
    if (!(group.rank == 0 ? gather(reader, SUNFLECK_KM_MEETING(leaders), leaders.size - 1)
                          : gather(reader, SUNFLECK_KM_MEETING(released), 1))) {
        return false;
    }
    for (uint32_t other = 1; group.rank == 0 && other < leaders.size; ++other) {
        signal(group.leader(other), SUNFLECK_KM_MEETING(released));
    }
    for (uint32_t rank = 1; part.rank == 0 && rank < part.size; ++rank) {
        signal(core_of(part, rank), SUNFLECK_KM_MEETING(released));
    }
    return true;
}

/// The tensor, or null after a give-up.
inline const JoinedTensor* copied_tensor(const Role& reader, uint32_t word, uint32_t first,
                                         uint32_t pages) {
    const JoinedTensor* tensor = joined_tensor(word);
    if (tensor == nullptr || tensor->extent != 0) {
        refuse(reader, kGaveBadItem, kWhereCollective,
               {"a collective takes the address of a tensor with copy=True"});
        return nullptr;
    }
    require_pages(*tensor, first, pages);
    return may_cross(reader, tensor->page_bytes) ? tensor : nullptr;
}

/// `work` runs between two meetings.
template <class Work>
bool as_collective(const Role& reader, const km_command_t& command, Work&& work) {
    const Group group = group_of(command, reader.me());
    if (talk().collectives_refused != 0) {
        return refuse(reader, kGaveBadItem, kWhereCollective,
                      {"an earlier collective was given up; call run.clear_collectives()"});
    }
    if (group.leaders().size != islands()) {
        return refuse(
            reader, kGaveBadItem, kWhereCollective,
            {"a collective needs a group with a rank on every island, not {group}", command.group});
    }
    talk().meeting.is_under_way = 1;
    const bool is_done = meet_all(reader, group) && work(group) && meet_all(reader, group);
    talk().meeting.is_under_way = is_done ? 0 : 1;
    return is_done;
}

FORCE_INLINE uint32_t add_floats(uint32_t one, uint32_t other) {
    return __builtin_bit_cast(uint32_t,
                              __builtin_bit_cast(float, one) + __builtin_bit_cast(float, other));
}

/// Of the high halves, rounded to nearest even.
FORCE_INLINE uint32_t add_bfloat16s(uint32_t one, uint32_t other) {
    const uint32_t sum = add_floats(one & 0xFFFF0000, other & 0xFFFF0000);
    return (sum + 0x7FFF + (sum >> 16 & 1)) & 0xFFFF0000;
}

inline void add_words(Sum kind, uint32_t* total, const uint32_t* part, uint32_t words) {
    for (uint32_t index = 0; index < words; ++index) {
        const uint32_t one = total[index];
        const uint32_t other = part[index];
        total[index] = kind == Sum::Int32     ? one + other
                       : kind == Sum::Float32 ? add_floats(one, other)
                                              : add_bfloat16s(one, other) |
                                                    add_bfloat16s(one << 16, other << 16) >> 16;
    }
}

}  // namespace detail

/// Island c holds share c of these pages of a copied tensor, and afterwards every island has all.
inline bool all_gather(const Core& reader, const km_command_t& command, uint32_t tensor,
                       uint32_t first, uint32_t pages) {
    using namespace detail;
    if constexpr (islands() == 1) {
        return true;
    }
    const JoinedTensor* const whole = copied_tensor(reader, tensor, first, pages);
    return whole != nullptr && as_collective(reader, command, [&](const Group& group) {
               const Group part = group.local();
               const auto on = [&](uint32_t holder, uint32_t start) {
                   return [=](uint32_t page) {
                       return page_on(holder, whole->addresses[holder], whole->page_bytes,
                                      start + page);
                   };
               };
               for (uint32_t holder = 0; holder < islands(); ++holder) {
                   const Partition share = partition(pages, holder, islands());
                   if (holder != island() &&
                       !copy_pages(reader, partition(share.len, part.rank, part.size),
                                   whole->page_bytes, on(holder, first + share.start),
                                   on(island(), first + share.start),
                                   [&](uint32_t) { return whole->page_bytes; })) {
                       return false;
                   }
               }
               return true;
           });
}

/// Each island's copy of these pages ends as the sum of all, added in the order of the islands.
/// `scratch` is a copied tensor with room for them, and `l1` has room for two pages.
inline bool all_reduce(const Core& reader, const km_command_t& command, uint32_t tensor,
                       uint32_t first, uint32_t pages, uint32_t scratch, Sum kind, uint32_t l1,
                       uint32_t l1_bytes) {
    using namespace detail;
    if constexpr (islands() == 1) {
        return true;
    }
    const JoinedTensor* const whole = copied_tensor(reader, tensor, first, pages);
    const JoinedTensor* const sums =
        whole != nullptr ? copied_tensor(reader, scratch, 0, pages) : nullptr;
    if (sums == nullptr) {
        return false;
    }
    const uint32_t bytes = whole->page_bytes;
    if (kind > Sum::Bfloat16 || l1_bytes < 2 * bytes || sums->page_bytes < bytes) {
        return refuse(reader, kGaveBadItem, kWhereCollective,
                      {"all_reduce needs a km::Sum, scratch pages of {} bytes, and {} bytes of L1",
                       bytes, 2 * bytes});
    }
    return as_collective(reader, command, [&](const Group& group) {
        const Group part = group.local();
        const Partition share = partition(pages, part.rank, part.size);
        for (uint32_t page = share.start; page < share.start + share.len; ++page) {
            for (uint32_t holder = 0; holder < islands(); ++holder) {
                noc_async_read(page_on(holder, whole->addresses[holder], bytes, first + page),
                               l1 + (holder == 0 ? 0 : bytes), bytes);
                if (holder != 0) {
                    noc_async_read_barrier();
                    add_words(kind, &in_l1<uint32_t>(l1), &in_l1<uint32_t>(l1 + bytes), bytes / 4);
                }
            }
            noc_async_write(l1, page_of(*sums, page), bytes);
            noc_async_write_barrier();
        }
        // No partial may be replaced while another island still reads it.
        return meet_all(reader, group) &&
               copy_pages(
                   reader, share, bytes, [&](uint32_t page) { return page_of(*sums, page); },
                   [&](uint32_t page) { return page_of(*whole, first + page); },
                   [&](uint32_t) { return bytes; });
    });
}

}  // namespace km
#endif
