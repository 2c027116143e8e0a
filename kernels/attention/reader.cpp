#include "plan.h"

void kernel_main() {
    km::Reader reader;
    const auto plan = arguments_as<Plan>(reader);
    const uint32_t pitch = plan.heads * plan.width;
    const auto read = [&](uint32_t address, Tiles tiles, uint32_t cb, uint32_t pages) {
        return read_item(reader, TensorAccessor(TensorAccessorArgs<0>(), address), tiles, cb,
                         pages);
    };
    reader.run([&](const km_command_t& command) {
        if (!read(command.a3, {0, 1, kConstantTiles, 0}, kConstants, kConstantTiles)) {
            return;
        }
        for_each_job(reader, command, plan, [&](Job job) {
            const auto rows = [&](uint32_t first, uint32_t count) {
                return Tiles{first * pitch + job.head * plan.width, count, plan.width, pitch};
            };
            bool ok = read(command.a0, rows(job.row, 1), kQueries, plan.width);
            for (uint32_t first = job.first_key; ok && first < job.end_key; first += kChunk) {
                const Tiles chunk = rows(first, clipped(first, kChunk, job.end_key));
                ok = read(command.a1, chunk, kKeys, kChunk * plan.width) &&
                     read(command.a2, chunk, kValues, kChunk * plan.width);
            }
            return ok;
        });
    });
}
