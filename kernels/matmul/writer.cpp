// Shares B down this column of its band, and then writes this core's block of C or of a part.
#include "plan.h"

void kernel_main() {
    constexpr auto b_arguments = TensorAccessorArgs<0>();
    constexpr auto c_arguments = TensorAccessorArgs<b_arguments.next_compile_time_args_offset()>();
    constexpr auto parts_arguments =
        TensorAccessorArgs<c_arguments.next_compile_time_args_offset()>();
    km::Writer writer;
    const auto plan = arguments_as<Plan>(writer);
    writer.run([&](const km_command_t& command) {
        if (!has_job(plan, command)) {
            return true;
        }
        const Job job(plan, command);
        const auto b = TensorAccessor(b_arguments, command.a1);
        const auto read = [&](uint32_t step, uint32_t l1) {
            const uint32_t first = job.start_of(step) * job.columns + job.first_column;
            start_reading(b, {first, job.inner_of(step), job.my_columns, job.columns}, l1,
                          job.block_columns);
        };
        if (job.multiplies && !share_blocks(writer, command, job.steps, read)) {
            return false;
        }
        Tiles block{job.first_page(), job.my_rows, job.my_columns, job.columns};
        if (job.finishes) {
            return write_tiles(writer, TensorAccessor(c_arguments, command.a3), block, kOutput);
        }
        block.first += job.core_slice * job.rows * job.columns;
        return write_tiles(writer, TensorAccessor(parts_arguments, command.a6), block, kPartsOut);
    });
}
