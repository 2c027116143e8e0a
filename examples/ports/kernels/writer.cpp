#include "ports.h"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        const auto destination = TensorAccessor(TensorAccessorArgs<0>(), command.a1);
        const km::Group group = km::group_of(command, writer.me());
        const uint32_t to = km::core_of(group, (group.rank + command.a2) % group.size);
        if (!km::emit(writer, command, kArrival, kOwnTile, 1, to, kPort, 0) ||
            !writer.wait_front(kArrival.cb, 1, km::kBehindPort)) {
            return false;
        }
        noc_async_write_page(group.rank, destination, get_read_ptr(kArrival.cb));
        noc_async_write_barrier();
        cb_pop_front(kArrival.cb, 1);
        return true;
    });
}
