/* Finds the value of a given rank, one bit for each command. Words: the values' address, the rank. */
#include "kmx.h"

enum { kCount = 1, kCores = 120, kBank = 6, kLineWords = 16 };

int kmx_main(int core) {
    const kmx_args* args = kmx_args_get();
    const uint32_t* counts = kmx_region(0, 0);
    uint32_t found = 0;
    for (uint32_t bit = 1u << 31; bit != 0; bit >>= 1) {
        km_command_t command;
        kmx_command(&command, 0, kCount, 0, kCores);
        command.a0 = args->words[0];
        command.a1 = found | bit;
        command.a2 = kBank;
        command.a3 = (uint32_t)args->region[0].offset;

        uint32_t handle;
        kmx_event event;
        if (kmx_submit(&command, &handle) != KMX_OK ||
            kmx_wait(handle, kmx_time() + KMX_TICKS_PER_SECOND, &event) != KMX_OK || event.kind != KM_EVENT_DONE) {
            return 1;
        }
        kmx_invalidate(0); /* The kernels have written past the cache. */
        uint32_t below = 0;
        for (int index = 0; index < kCores; ++index) {
            below += counts[kLineWords * index];
        }
        found |= below <= args->words[1] ? bit : 0;
    }
    kmx_result(0, &found, 1);
    return 0;
}
