// Copies tiles through a buffer, on one CPU. The last run-time argument chooses a mistake.
#include "api/dataflow/circular_buffer.h"
#include "api/dataflow/noc.h"
#include "api/tensor/noc_traits.h"

enum Mistake : uint32_t { kNone, kNoBarrier, kHang, kWildStore };

void kernel_main() {
    constexpr auto from_args = TensorAccessorArgs<0>();
    constexpr auto to_args = TensorAccessorArgs<from_args.next_compile_time_args_offset()>();
    const auto from = TensorAccessor(from_args, get_arg_val<uint32_t>(0));
    const auto to = TensorAccessor(to_args, get_arg_val<uint32_t>(1));
    const uint32_t tiles = get_arg_val<uint32_t>(2);
    const uint32_t mistake = get_arg_val<uint32_t>(3);
    const Noc noc;
    const CircularBuffer buffer(0);

    if (mistake == kHang) {
        buffer.wait_front(1);  // the hang
    }
    if (mistake == kWildStore) {
        *reinterpret_cast<volatile uint32_t*>(uintptr_t{tiles} << 24) = 1;  // the wild store
    }
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        buffer.reserve_back(1);
        noc.async_read(from, buffer, buffer.get_tile_size(), {.page_id = tile}, {});
        if (mistake != kNoBarrier) {
            noc.async_read_barrier();
        }
        buffer.push_back(1);  // the push
        buffer.wait_front(1);
        noc.async_write(buffer, to, buffer.get_tile_size(), {}, {.page_id = tile});
        noc.async_write_barrier();
        buffer.pop_front(1);
    }
    noc.async_read_barrier();
}
