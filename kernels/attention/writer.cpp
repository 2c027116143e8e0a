#include "plan.h"

void kernel_main() {
    km::Writer writer;
    const auto plan = arguments_as<Plan>(writer);
    writer.run([&](const km_command_t& command) {
        const auto output = TensorAccessor(TensorAccessorArgs<0>(), command.a4);
        return for_each_job(writer, command, plan, [&](Job job) {
            const uint32_t first = job.row * plan.heads * plan.width + job.first_column;
            return write_tiles(writer, output, {first, 1, plan.width, 0}, kOutput);
        });
    });
}
