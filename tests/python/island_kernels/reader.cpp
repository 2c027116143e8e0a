// a0 is a tensor in L1 with a row of 64 words for each core, or as each case says.
#include "komorebi/device/links/km_far.hpp"
#include "komorebi/device/movement/km_port.hpp"
#include "komorebi/device/tensors/km_ask.hpp"

enum { kFacts = 1, kScale, kRing, kGather, kAllReduce, kPut, kHang, kRawAddress };

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& c) {
        const km::Group group = km::group_of(c, reader.me());
        volatile uint32_t* const row = km::l1(c.a0);
        const uint32_t page = get_write_ptr(0);
        uint32_t own[16] = {};
        switch (km::handler(c)) {
            case kFacts: {
                const uint32_t facts[] = {reader.me(),
                                          km::island(),
                                          km::islands(),
                                          km::island_of(c.a1),
                                          km::crosses(c.a1),
                                          km::hops(km::island_of(c.a1)),
                                          group.local().rank,
                                          group.local().size,
                                          group.leaders().size,
                                          group.leaders().rank,
                                          group.leader(group.leaders().size - 1)};
                for (uint32_t index = 0; index < 11; ++index) {
                    row[index] = facts[index];
                }
                break;
            }
            case kScale: {  // Page (p + a3) % a2 of a0, times a4 plus p, becomes page p of a1.
                const km::Partition share = km::partition(c.a2, group.rank, group.size);
                for (uint32_t p = share.start; p < share.start + share.len; ++p) {
                    km::read_pages(reader, c, km::Tensor<0>(c.a0), (p + c.a3) % c.a2, 1, page);
                    reader.flushed(km::kFlushReads, km::kStReader);
                    for (uint32_t index = 0; index < 16; ++index) {
                        km::l1(page)[index] = km::l1(page)[index] * c.a4 + p;
                    }
                    km::write_pages_at(reader, km::slot(c), c.sequence, km::Tensor<0>(c.a1), p, 1,
                                       page);
                    reader.flushed(km::kFlushWrites, km::kStReader);
                }
                break;
            }
            case kRing:  // Its rank goes a1 ranks on. With a2, nobody waits for it.
                row[0] = own[0] = reader.me();
                km::write_l1(reader, c, km::core_of(group, (group.rank + c.a1) % group.size),
                             c.a0 + 64, c.a3 != 0 ? own : row, 64, 2);
                if (c.a2 != 0 || km::port_wait(reader, c, 2, 1)) {
                    row[1] = row[16] * 3;  // may race
                }
                break;
            case kGather:
                km::all_gather(reader, c, c.a0, c.a1, c.a2);
                break;
            case kAllReduce:
                km::all_reduce(reader, c, c.a0, c.a1, c.a2, c.a3, km::Sum::Int32, page, 4096);
                break;
            case kPut:  // The last rank's number reaches the first, which is said to be on island
                        // a1.
                if (group.rank == group.size - 1) {
                    reader.reserve(2, 1);
                    *km::l1(get_write_ptr(2)) = reader.me();
                    cb_push_back(2, 1);
                } else if (group.rank == 0) {
                    km::arrive(reader, c, {1, 2}, 3, 1);
                }
                break;
            case kHang:
                if (reader.me() == c.a1) {
                    km::port_wait(reader, c, 0, 1);
                }
                break;
            case kRawAddress:
                row[0] = reader.core_noc(c.a1, c.a0) >> 32;  // raw
        }
    });
}
