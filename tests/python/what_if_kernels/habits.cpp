// Fills buffer 0, in one of several ways. Arguments: a tensor, the pages, the way, and its number.
#include "api/dataflow/dataflow_api.h"
#include "tools/profiler/kernel_profiler.hpp"

enum Way { kCounts, kKnowsTheSize, kFollowsLinks, kWritesBack };

void kernel_main() {
    const TensorAccessor tensor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0), 2048);
    const uint32_t pages = get_arg_val<uint32_t>(1);
    const uint32_t way = get_arg_val<uint32_t>(2);
    const uint32_t number = get_arg_val<uint32_t>(3);
    const uint32_t start = get_write_ptr(0);
    uint32_t page = 0;
    for (uint32_t done = 0; done < pages; ++done) {
        cb_reserve_back(0, 1);
        const uint32_t local =
            way == kKnowsTheSize ? start + done % number * 2048 : get_write_ptr(0);
        noc_async_read_page(page, tensor, local);
        noc_async_read_barrier();
        ++page;
        if (way == kFollowsLinks) {
            page = *reinterpret_cast<volatile uint16_t*>(local) % pages;
        } else if (way == kWritesBack) {
            noc_async_write_page(page - 1, tensor, local);
            noc_async_write_barrier();
        } else if (way == kCounts) {
            DeviceZoneScopedN("counting");
            for (volatile uint32_t count = 0; count < number; count = count + 1) {
            }
        }
        cb_push_back(0, 1);
    }
}
