/* Reports the ticks of each workload. Words: the bound of the hash loop, and an address in L1. */
#include "kmx.h"

enum { kTurns = 1000 };

static uint32_t line[1024] __attribute__((section(".data"), aligned(64))) = {1};
static volatile uint32_t word __attribute__((section(".data"))) = 1;

static void nothing(int core, void* arg) {}

static void touch(int cluster, int core, uint64_t clusters) {
    uint64_t bytes;
    uint64_t* words = kmx_region(0, &bytes);
    const uint64_t count = bytes / sizeof *words / 4;
    for (uint64_t index = 0; (uint64_t)cluster <= clusters && index < count; ++index) {
        words[core * count + index] = index;
    }
}

static void answer(int cluster, int core, uint64_t arg) {
    kmx_message asked;
    while (kmx_port_owner(0) == core && kmx_port_open()) {
        if (kmx_port_asked(0, &asked) == KMX_OK) {
            kmx_port_answer(0, asked.sequence, 0, 0, 0);
        }
    }
}

#define TIME(turns, work)                                 \
    began = kmx_time();                                   \
    for (uint32_t turn = 0; turn < (turns); ++turn) {     \
        work;                                             \
    }                                                     \
    ticks[count++] = (uint32_t)(kmx_time() - began)

int kmx_main(int core) {
    if (kmx_cluster() != kmx_lead()) {
        return kmx_serve();
    }
    const uint32_t bound = kmx_args_get()->words[0];
    uint32_t ticks[KMX_RESULT_WORDS_MAX], count = 0, sum = 0, handle;
    uint64_t began;
    km_command_t command;
    kmx_event event;
    kmx_message message;
    kmx_command(&command, 0, 0, 0, 1);

    TIME(bound, uint32_t x = turn ^ turn >> 15; x *= 2246822519u; sum += x ^ x >> 13);
    TIME(kTurns, kmx_parallel(nothing, 0));
    TIME(kTurns, kmx_submit(&command, &handle); kmx_wait(handle, -1, &event));
    TIME(1, kmx_parallel_all(touch, 1));
    TIME(1, kmx_parallel_all(touch, 3));
    TIME(1, kmx_flush(0));
    TIME(1, kmx_invalidate(0));
    TIME(kTurns, kmx_push(2, 0, turn * sizeof line, line, sizeof line));
    TIME(kTurns, sum += word);
    TIME(kTurns, kmx_port_told(0, &message));
    TIME(kTurns, kmx_port_tell(0, 0, 0, 0));

    kmx_command(&command, 0, 1, 0, 1);
    command.a0 = kTurns;
    command.a1 = kmx_args_get()->words[1];
    kmx_port_run(&command, answer, 0, &event);
    kmx_result(sum, ticks, count);
    return 0;
}
