#include "komorebi/device/km_ask.hpp"
#include "sum.h"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        const km::Tensor<0> source(command.a0);
        const km::Group group = km::group_of(command, reader.me());
        const km::Partition share = km::partition(command.a1, group.rank, group.size);
        for (uint32_t tile = share.start; tile < share.start + share.len; ++tile) {
            if (!reader.reserve(kTiles, 1) ||
                !km::read_pages(reader, command, source, tile, 1, get_write_ptr(kTiles))) {
                return;
            }
            noc_async_read_barrier();
            cb_push_back(kTiles, 1);
        }
        km::reduce_arrive(reader, command, kArrival, group, km::kReduceTree);
    });
}
