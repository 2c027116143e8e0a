// Ways of spoiling memory, chosen and sized by the runtime arguments.
#include <stdio.h>
#include <string.h>

#include "api/dataflow/dataflow_api.h"
#include "api/debug/dprint.h"

namespace {

uint32_t global[8];

[[gnu::noinline]] void fill(volatile uint32_t* words, int32_t count, uint32_t value) {
    for (int32_t index = 0; index != count; index += count < 0 ? -1 : 1) {
        words[index] = value;  // fill
    }
}

[[gnu::noinline]] uint32_t recurse(uint32_t depth) {
    volatile uint32_t room[20] = {depth};
    DPRINT << "";
    return depth == 0 ? 0 : recurse(depth - 1) + room[0];
}

[[gnu::noinline]] void overrun(int32_t count, uint32_t value, bool then_hang) {
    uint32_t local[8];
    fill(local, count, value);
    if (then_hang) {
        cb_wait_front(0, 1);
    }
}  // return

template <class T>
T* at(uint32_t address) {
    return reinterpret_cast<T*>(uintptr_t{address});
}

}  // namespace

void kernel_main() {
    const uint32_t count = get_arg_val<uint32_t>(2);
    const uint32_t value = get_arg_val<uint32_t>(3);
    uint32_t local[8] = {};
    const uint32_t starts[] = {0, get_write_ptr(0), (uint32_t)(uintptr_t)global,
                               (uint32_t)(uintptr_t)local, (uint32_t)(uintptr_t)&fill};
    const uint32_t place = starts[get_arg_val<uint32_t>(1)] + get_arg_val<uint32_t>(4);
    switch (get_arg_val<uint32_t>(0)) {
        case 0:
            *at<volatile uint32_t>(place) = value;  // store
            break;
        case 1:
            fill(at<uint32_t>(place), count, value);
            break;
        case 2:
            overrun(count, value, false);
            break;
        case 3:
            overrun(count, value, true);
            break;
        case 4:
            memset(at<char>(place), value, static_cast<int32_t>(count));  // memset
            break;
        case 5:
            memcpy(at<char>(place), at<char>(value), count);
            break;
        case 6:
            at<void()>(value % 2 == 0 ? value : 0)();  // call
            break;
        case 7:
            printf(at<char>(place), value, count);
            break;
        case 8:
            printf("%s %*d\n", at<char>(place), count, value);
            break;
        case 9:
            DPRINT << at<const char>(place) << ENDL();
            break;
        case 10:
            recurse(count);
            break;
        case 11:
            fill(static_cast<uint32_t*>(__builtin_alloca(count)), 4, value);
            break;
        case 12:
            noc_async_read(get_noc_addr(1, 2, value), place, count);
            break;
        case 13:
            noc_semaphore_wait(at<volatile uint32_t>(place), value);
            break;
        default:
            sprintf(at<char>(place), "%0*d", count, value);
            break;
    }
    noc_async_read_barrier();
}
