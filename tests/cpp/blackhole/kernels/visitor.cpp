// Writes its argument to the tile at (x, y), and with `returns` adds 5 there and reads the sum
// back.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    const uint32_t x = get_arg_val<uint32_t>(0);
    const uint32_t place = x == sunfleck::device::kX280X ? 0x800 : 0x1800;
    const uint64_t far = get_noc_addr(x, get_arg_val<uint32_t>(1), place);
    const uint32_t near = get_write_ptr(0);
    auto* words = reinterpret_cast<volatile uint32_t*>(uintptr_t{near});
    for (uint32_t index = 0; index < 32; ++index) {
        words[index] = get_arg_val<uint32_t>(2);
    }
    noc_async_write(near, far, 128);
    noc_async_write_barrier();
    if (get_arg_val<uint32_t>(3) != 0) {
        noc_semaphore_inc(far, 5);
        noc_async_atomic_barrier();
        noc_async_read(far, near, 128);
        noc_async_read_barrier();
    }
}
