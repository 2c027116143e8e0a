#include "komorebi/device/km_port.hpp"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& c) {
        const km::Group group = km::group_of(c, writer.me());
        constexpr km::Arrival kArrival{1, 2};
        uint32_t result = writer.me();
        if (km::handler(c) == 6 && group.rank == group.size - 1 &&
            !km::to_island(c.a1).put(writer, c, kArrival, 2, 1, km::first(c), 3, 1)) {
            return false;
        }
        if (km::handler(c) == 6 && group.rank == 0) {
            if (!writer.wait_front(1, 2)) {
                return false;
            }
            result = *km::l1(km::slot_addr(kArrival, 1));
            cb_pop_front(1, 2);
        }
        writer.result(result);
        return true;
    });
}
