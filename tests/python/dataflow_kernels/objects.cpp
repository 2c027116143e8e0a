// Core 0 reads a page and hands it to core 1, which writes it out: all through the object API.
#include "api/dataflow/circular_buffer.h"
#include "api/dataflow/endpoints.h"
#include "api/dataflow/noc_semaphore.h"
#include "api/tensor/noc_traits.h"

void kernel_main() {
    constexpr uint32_t kBytes = 128;
    const auto pages = TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(1), kBytes);
    const Noc noc;
    const CircularBuffer buffer(0);
    const Semaphore<> arrived(0);

    buffer.reserve_back(1);
    if (get_arg_val<uint32_t>(0) == 0) {
        const uint32_t x = my_x[noc_index] + 1;
        const uint32_t y = my_y[noc_index];
        noc.async_read(pages, buffer, kBytes / 2, {.page_id = 3}, {.offset_bytes = kBytes / 2});
        noc.async_read(pages, buffer, kBytes / 2, {.page_id = 5, .offset_bytes = kBytes / 2}, {});
        noc.async_read_barrier();
        noc.async_write(use<CircularBuffer::AddrSelector::WRITE_PTR>(buffer), UnicastEndpoint(),
                        kBytes, {}, {.noc_x = x, .noc_y = y, .addr = buffer.get_write_ptr()});
        noc.async_write_barrier();
        arrived.up(noc, x, y, 1);
        noc.async_atomic_barrier();
        return;
    }
    arrived.wait(1);
    CoreLocalMem<uint32_t>(buffer.get_write_ptr())[0] = get_local_cb_interface(0).fifo_size;
    buffer.push_back(1);
    buffer.wait_front(1);
    noc.async_write(buffer, pages, kBytes, {}, {.page_id = 0});
    noc.async_write_barrier();
    buffer.pop_front(1);
}
