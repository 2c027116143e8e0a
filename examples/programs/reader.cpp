#include "pages.h"

void km_program(km::Reader& reader, const km_command_t& command) {
    if (reader.reserve(0, 1)) {
        km::read_pages(reader, command, km::Tensor<0>(command.a0), reader.me() - km::first(command),
                       1, get_write_ptr(0));
        noc_async_read_barrier();
        cb_push_back(0, 1);
    }
}
