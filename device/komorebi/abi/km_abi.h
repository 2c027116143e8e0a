/* What the host, the dispatcher and the kernels agree on. Plain C. */
#pragma once

#include <stdint.h>

#define KM_HANDLER_NOP 0
#define KM_HANDLER_USER_MAX 239
#define KM_HANDLER_EXIT 255

#define KM_FLAG_EXCLUSIVE 2
#define KM_FLAG_RESULT 4
#define KM_FLAG_QUEUE 8
#define KM_FLAG_BLOCK 16

#define KM_RING_SLOTS 16
#define KM_CORES_MAX 128
#define KM_COMMAND_ARGS 10
#define KM_BLOCK_BYTES_MAX 1024
#define KM_PORTS 8
#define KM_BROADCASTS 2

/* 64 bytes. A packet lands in pieces of 16, so each piece starts with the sequence number. */
typedef struct km_command_t {
    uint32_t sequence;
    uint32_t hdr;   /* From the low byte up: handler, flags, slot, program. */
    uint32_t group; /* The first core, and the count in the top half. */
    uint32_t a0;
    uint32_t land1;
    uint32_t a1, a2, a3;
    uint32_t land2;
    uint32_t a4, a5, a6;
    uint32_t land3;
    uint32_t a7, a8, a9;
} km_command_t;

#define KM_LANDED(c) \
    ((c)->land1 == (c)->sequence && (c)->land2 == (c)->sequence && (c)->land3 == (c)->sequence)
