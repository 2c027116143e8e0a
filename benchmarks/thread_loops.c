/* The loops of bench_threads.py. With THREAD it is a thread, and else a library for the host. */
#include <stdint.h>

static uint32_t hashes(uint32_t count) {
    uint32_t sum = 0;
    for (uint32_t index = 0; index < count; ++index) {
        const uint32_t mixed = (index ^ index >> 15) * 2246822519u;
        sum += mixed ^ mixed >> 13;
    }
    return sum;
}

static uint32_t scans(const uint32_t* words, uint32_t count, uint32_t turns) {
    uint32_t sum = 0;
    for (uint32_t turn = 0; turn < turns; ++turn) {
        for (uint32_t index = 0; index < count; ++index) {
            sum = sum * 31 + words[index];
        }
    }
    return sum;
}

#ifdef THREAD
#include "kmx.h"

uint32_t kmx_program(const km_command_t* command) {
    return command->a1 == 0 ? hashes(command->a0) : scans(kmx_region(0, 0), command->a0, command->a1);
}
#else
uint32_t loop(const uint32_t* words, uint32_t count, uint32_t turns) {
    return turns == 0 ? hashes(count) : scans(words, count, turns);
}
#endif
