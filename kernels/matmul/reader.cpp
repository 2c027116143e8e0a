// Shares A along this row of cores, and then reads this core's part of the addend.
#include "plan.h"

void kernel_main() {
    constexpr auto a_arguments = TensorAccessorArgs<0>();
    constexpr auto addend_arguments =
        TensorAccessorArgs<a_arguments.next_compile_time_args_offset()>();
    km::Reader reader;
    const auto plan = arguments_as<Plan>(reader);
    reader.run([&](const km_command_t& command) {
        if (!plan.in_rectangle) {
            return;
        }
        const Job job(plan, command);
        const auto a = TensorAccessor(a_arguments, command.a0);
        bool ok = share_blocks(reader, command, job.steps, [&](uint32_t step, uint32_t l1) {
            const uint32_t first = job.first_row * job.inner + step * job.block_inner;
            start_reading(a, {first, job.my_rows, job.inner_of(step), job.inner}, l1,
                          job.block_inner);
        });
        if (command.a2 == 0 || job.my_columns == 0) {
            return;
        }
        const auto addend = TensorAccessor(addend_arguments, command.a2);
        for (uint32_t row = 0; ok && row < job.my_rows; ++row) {
            const uint32_t first = (job.first_row + row) * job.addend_pitch + job.first_column;
            ok = read_item(reader, addend, {first, 1, job.my_columns, 0}, kAddend,
                           job.block_columns);
        }
    });
}
