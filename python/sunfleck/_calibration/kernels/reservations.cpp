// Takes numbers from a counter core, one after another. Arguments: how many, and its x and y.
#include "komorebi/device/km_core.hpp"

void kernel_main() {
    const uint32_t word = get_write_ptr(0);
    const uint64_t counter = get_noc_addr(get_arg_val<uint32_t>(1), get_arg_val<uint32_t>(2), word);
    for (uint32_t left = get_arg_val<uint32_t>(0); left != 0; --left) {
        km::detail::dataflow().add(counter, 1, word + 16, noc_index);
        noc_async_atomic_barrier();
    }
}
