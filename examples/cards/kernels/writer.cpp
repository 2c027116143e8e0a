#include "komorebi/device/km_ask.hpp"
#include "sum.h"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        const km::Group group = km::group_of(command, writer.me());
        if (!km::reduce_emit(writer, command, kArrival, group, km::kReduceTree, kPartialSum, 1)) {
            return false;
        }
        if (group.rank == 0) {
            if (!km::reduce_result(writer, kPartialSum, 1) ||
                !km::write_pages(writer, command, km::Tensor<0>(command.a2), 0, 1,
                                 get_read_ptr(kPartialSum))) {
                return false;
            }
            noc_async_write_barrier();
            cb_pop_front(kPartialSum, 1);
        }
        return true;
    });
}
