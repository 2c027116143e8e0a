// Shares B down this column of cores, and then writes this core's block of C.
#include "plan.h"

void kernel_main() {
    constexpr auto b_arguments = TensorAccessorArgs<0>();
    constexpr auto c_arguments = TensorAccessorArgs<b_arguments.next_compile_time_args_offset()>();
    km::Writer writer;
    const auto plan = arguments_as<Plan>(writer);
    writer.run([&](const km_command_t& command) {
        if (!plan.in_rectangle) {
            return true;
        }
        const Job job(plan, command);
        const auto b = TensorAccessor(b_arguments, command.a1);
        const auto read = [&](uint32_t step, uint32_t l1) {
            const uint32_t first = step * job.block_inner * job.columns + job.first_column;
            start_reading(b, {first, job.inner_of(step), job.my_columns, job.columns}, l1,
                          job.block_columns);
        };
        const Tiles block{job.first_row * job.columns + job.first_column, job.my_rows,
                          job.my_columns, job.columns};
        return share_blocks(writer, command, job.steps, read) &&
               write_tiles(writer, TensorAccessor(c_arguments, command.a3), block, kOutput);
    });
}
