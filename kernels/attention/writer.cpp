#include "plan.h"

void kernel_main() {
    km::Writer writer;
    const auto plan = arguments_as<Plan>(writer);
    writer.run([&](const km_command_t& command) {
        const auto output = TensorAccessor(TensorAccessorArgs<0>(), command.a4);
        return for_each_job(writer, command, plan, [&](Job job) {
            const uint32_t tiles = plan.parts == 1 ? plan.width : plan.width + 1;
            const uint32_t place = (job.row * plan.heads + job.head) * plan.parts + job.part;
            return write_tiles(writer, output, {place * tiles, 1, tiles, 0}, kOutput);
        });
    });
}
