#include "reduce.h"

void kernel_main() {
    km::Writer writer;
    const km::Arrival arrival{kParts, writer.arg(0)};
    writer.run([&](const km_command_t& command) {
        const auto destination = TensorAccessor(TensorAccessorArgs<0>(), command.a1);
        const km::Group group = km::group_of(command, writer.me());
        const bool everywhere = km::handler(command) == kHandlerSumEverywhere;
        const auto emit = everywhere ? km::all_reduce_emit : km::reduce_emit;
        const uint32_t total = group.rank == 0 ? kPartialSum : kTotal;
        for (uint32_t turn = 0; turn < command.a3; ++turn) {
            if (!emit(writer, command, arrival, group, command.a2, kPartialSum, 1)) {
                return false;
            }
            if (group.rank != 0 && !everywhere) {
                continue;
            }
            if (!km::reduce_result(writer, total, 1)) {
                return false;
            }
            noc_async_write_page(turn * group.size + group.rank, destination, get_read_ptr(total));
            noc_async_write_barrier();
            cb_pop_front(total, 1);
        }
        return true;
    });
}
