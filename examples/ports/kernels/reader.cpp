#include "ports.h"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        const auto source = TensorAccessor(TensorAccessorArgs<0>(), command.a0);
        if (!reader.reserve(kOwnTile, 1)) {
            return;
        }
        noc_async_read_page(km::group_of(command, reader.me()).rank, source,
                            get_write_ptr(kOwnTile));
        noc_async_read_barrier();
        cb_push_back(kOwnTile, 1);
        km::arrive(reader, command, kArrival, kPort, 1);
    });
}
