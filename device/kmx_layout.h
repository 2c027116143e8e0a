/* What a thread and its library agree on. Plain C. */
#pragma once

#include <stdint.h>

#define KMX_OK 0
#define KMX_FULL 1
#define KMX_STOPPED 2
#define KMX_LATE 3
#define KMX_NONE 4
#define KMX_BAD 5

/* A command that was refused as busy may now be tried again. */
#define KMX_EVENT_WAKE 0x12

#define KMX_TICKS_PER_SECOND 50000000ull
#define KMX_REGIONS_MAX 16
#define KMX_WORDS_MAX 64
#define KMX_RESULT_WORDS_MAX 48
#define KMX_STASH 32

/* The number of the thread on that cluster of that island. */
#define KMX_THREAD(island, cluster) (3 * (island) + (cluster))

#define KMX_PULL_NONE 0xFFFFFFFFu
#define KMX_PULL_WORD(range, word) ((uint64_t)(uint32_t)(range) | (uint64_t)(uint32_t)(word) << 32)
#define KMX_PULL_COUNT 0
#define KMX_PULL_LOG 1
#define KMX_PULL_REPLAY 2

/* Why an X280 rank gave a run of messages up. */
#define KMX_GAVE_ROOM 1
#define KMX_GAVE_RANK 2
#define KMX_GAVE_STOPPED 3
#define KMX_GAVE_LINE 4
#define KMX_GAVE_BROKEN 5

typedef struct kmx_event {
    uint32_t handle;
    uint32_t kind;
    uint32_t auxiliary;
    uint32_t ticks; /* With KM_FLAG_RESULT, the result word. */
} kmx_event;

typedef struct kmx_message {
    uint32_t sequence;
    uint32_t w[3];
} kmx_message;

typedef struct kmx_args {
    uint64_t deadline; /* The ticks that kmx_main is allowed. */
    uint32_t nregions;
    uint32_t nwords;
    uint64_t flags;
    uint32_t cluster;
    struct {
        uint64_t offset;
        uint64_t bytes;
    } region[KMX_REGIONS_MAX];
    uint32_t words[KMX_WORDS_MAX];
} kmx_args;

/* A range of one bank; or with KM_COPY_INTERLEAVED a tensor, its aligned page size and a first
 * page. */
typedef struct kmx_dram {
    uint32_t address;
    uint32_t bank;
    uint32_t page;
    uint32_t first;
} kmx_dram;

/* Range r has `per` units from unit r * per. `log` is a region. */
typedef struct kmx_pull {
    uint32_t units;
    uint32_t per;
    uint32_t mode;
    uint32_t log;
    uint32_t (*pick)(int core, uint32_t index, uint64_t arg);
    uint64_t arg;
    uint64_t (*pick_word)(int core, uint32_t index, uint64_t arg);
} kmx_pull;

/* An X280 rank's part in a run of routed messages. */
typedef struct kmx_messages {
    uint32_t run;
    uint32_t rank;
    uint32_t count; /* Of the Tensix ranks. */
    uint32_t first;
    uint32_t handler; /* Of the latest message. */
    uint32_t quota;
    uint32_t sent;
    uint32_t consumed;
    uint32_t gave;
} kmx_messages;
