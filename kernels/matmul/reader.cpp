// Shares A along this row of cores, and then reads what is to be added to this core's block.
#include "plan.h"

void kernel_main() {
    constexpr auto a_arguments = TensorAccessorArgs<0>();
    constexpr auto addend_arguments =
        TensorAccessorArgs<a_arguments.next_compile_time_args_offset()>();
    constexpr auto parts_arguments =
        TensorAccessorArgs<addend_arguments.next_compile_time_args_offset()>();
    km::Reader reader;
    const auto plan = arguments_as<Plan>(reader);
    reader.run([&](const km_command_t& command) {
        if (!has_job(plan, command)) {
            return;
        }
        const Job job(plan, command);
        const auto a = TensorAccessor(a_arguments, command.a0);
        const auto read = [&](uint32_t step, uint32_t l1) {
            const uint32_t first = job.first_row * job.inner + job.start_of(step);
            start_reading(a, {first, job.my_rows, job.inner_of(step), job.inner}, l1,
                          job.block_inner);
        };
        bool ok = !job.multiplies || share_blocks(reader, command, job.steps, read);
        if (!job.finishes || job.my_columns == 0) {
            return;
        }
        for (uint32_t row = 0; ok && row < job.my_rows; ++row) {
            if (command.a2 != 0) {
                const uint32_t first = (job.first_row + row) * job.addend_pitch + job.first_column;
                ok = read_item(reader, TensorAccessor(addend_arguments, command.a2),
                               {first, 1, job.my_columns, 0}, kAddend, job.block_columns);
            }
            for (uint32_t column = 0; ok && !job.multiplies && column < job.my_columns; ++column) {
                const uint32_t first = job.first_page() + row * job.columns + column;
                ok =
                    read_item(reader, TensorAccessor(parts_arguments, command.a6),
                              {first, job.slices, 1, job.rows * job.columns}, kPartsIn, job.slices);
            }
        }
    });
}
