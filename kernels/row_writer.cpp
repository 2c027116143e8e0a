// Writes this core's share of a3 items of a4 consecutive tiles each to the tensor at a2.
#include "common.h"

constexpr uint32_t kOutput = 16;

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        const auto output = TensorAccessor(TensorAccessorArgs<0>(), command.a2);
        const km::Partition share = share_of(writer, command, command.a3);
        return write_tiles(writer, output,
                           {share.start * command.a4, share.len, command.a4, command.a4}, kOutput);
    });
}
