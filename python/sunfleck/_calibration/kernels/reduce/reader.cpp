#include "reduce.h"

void kernel_main() {
    km::Reader reader;
    const km::Arrival arrival{kParts, reader.arg(0)};
    reader.run([&](const km_command_t& command) {
        const auto source = TensorAccessor(TensorAccessorArgs<0>(), command.a0);
        const km::Group group = km::group_of(command, reader.me());
        const auto arrive =
            km::handler(command) == kHandlerSum ? km::reduce_arrive : km::all_reduce_arrive;
        for (uint32_t turn = 0; turn < command.a3 && reader.reserve(kOwnTile, 1); ++turn) {
            noc_async_read_page(turn * group.size + group.rank, source, get_write_ptr(kOwnTile));
            noc_async_read_barrier();
            cb_push_back(kOwnTile, 1);
            if (!arrive(reader, command, arrival, group, command.a2)) {
                return;
            }
        }
    });
}
