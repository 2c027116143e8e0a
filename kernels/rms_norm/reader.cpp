#include "plan.h"

void kernel_main() {
    constexpr auto x_arguments = TensorAccessorArgs<0>();
    constexpr auto weight_arguments =
        TensorAccessorArgs<x_arguments.next_compile_time_args_offset()>();
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        const auto x = TensorAccessor(x_arguments, command.a0);
        const auto weight = TensorAccessor(weight_arguments, command.a1);
        const km::Partition rows = share_of(reader, command, command.a3);
        const uint32_t columns = command.a4;
        bool ok =
            read_item(reader, TensorAccessor(x_arguments, command.a5), {0, 1, 1, 0}, kScaler, 1);
        for (uint32_t pass = 0; pass < 2 * rows.len; ++pass) {
            const uint32_t first = (rows.start + pass / 2) * columns;
            for (uint32_t done = 0; ok && done < columns; done += kBlock) {
                const uint32_t tiles = clipped(done, kBlock, columns);
                ok = read_item(reader, x, {first + done, 1, tiles, 0}, kInput, kBlock) &&
                     (pass % 2 == 0 ||
                      read_item(reader, weight, {done, 1, tiles, 0}, kWeight, kBlock));
            }
        }
    });
}
