#include "plan.h"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        return for_each_job(writer, command, [&](Job job) {
            const auto cache = TensorAccessor(TensorAccessorArgs<0>(), job.cache);
            return write_tiles(writer, cache, {job.page, 1, 1, 0}, kOutput);
        });
    });
}
