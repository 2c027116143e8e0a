#include "plan.h"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        const auto input = TensorAccessor(TensorAccessorArgs<0>(), command.a0);
        const uint32_t parts = command.a1;
        const uint32_t width = command.a5;
        const km::Partition share = share_of(reader, command, command.a3);
        bool ok = true;
        for (uint32_t tile = share.start; ok && tile < share.start + share.len; ++tile) {
            const auto read = [&](uint32_t column, uint32_t cb) {
                const uint32_t first = tile / width * parts * (width + 1) + column;
                return read_item(reader, input, {first, parts, 1, width + 1}, cb, parts);
            };
            ok = read(width, kLogarithms) && read(tile % width, kResults);
        }
    });
}
