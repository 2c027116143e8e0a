#include "pages.h"

void kernel_main() {
    for_each_page([](uint64_t target) {
        cb_wait_front(0, 1);
        noc_async_write(get_read_ptr(0), target, kPageBytes);
        noc_async_write_barrier();
        cb_pop_front(0, 1);
    });
}
