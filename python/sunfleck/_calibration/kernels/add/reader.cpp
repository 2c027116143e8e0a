// Brings a tile of each operand from DRAM into L1.
#include "share.h"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        const TensorAccessor left(TensorAccessorArgs<0>(), command.a0);
        const TensorAccessor right(TensorAccessorArgs<0>(), command.a1);
        const auto [first, tiles] = share_of(command, reader.me());
        for (uint32_t tile = first; tile < first + tiles; ++tile) {
            if (!reader.reserve(kLeft, 1) || !reader.reserve(kRight, 1)) {
                return;
            }
            noc_async_read_page(tile, left, get_write_ptr(kLeft));
            noc_async_read_page(command.a4 + tile, right, get_write_ptr(kRight));
            noc_async_read_barrier();
            cb_push_back(kLeft, 1);
            cb_push_back(kRight, 1);
        }
    });
}
