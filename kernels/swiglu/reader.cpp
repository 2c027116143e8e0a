#include "plan.h"

void kernel_main() {
    constexpr auto gate_arguments = TensorAccessorArgs<0>();
    constexpr auto up_arguments =
        TensorAccessorArgs<gate_arguments.next_compile_time_args_offset()>();
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        const auto gate = TensorAccessor(gate_arguments, command.a0);
        const auto up = TensorAccessor(up_arguments, command.a1);
        const km::Partition share = share_of(reader, command, command.a3);
        bool ok = true;
        for (uint32_t done = 0; ok && done < share.len; done += kBlock) {
            const Tiles tiles{share.start + done, 1, clipped(done, kBlock, share.len), 0};
            ok = read_item(reader, gate, tiles, kGate, kBlock) &&
                 read_item(reader, up, tiles, kUp, kBlock);
        }
    });
}
