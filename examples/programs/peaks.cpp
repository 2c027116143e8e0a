#include "pages.h"

bool km_program(km::Writer& writer, const km_command_t& command) {
    if (!writer.wait_front(0, 1)) {
        return false;
    }
    volatile uint32_t* words = km::l1(get_read_ptr(0));
    for (uint32_t index = 1; index < kPageWords; ++index) {
        words[index] = words[index] > words[index - 1] ? words[index] : words[index - 1];
    }
    km::write_pages(writer, command, km::Tensor<0>(command.a1), writer.me() - km::first(command), 1,
                    get_read_ptr(0));
    noc_async_write_barrier();
    cb_pop_front(0, 1);
    return true;
}
