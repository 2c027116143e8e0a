/* What the host, the dispatcher and the kernels agree on. Plain C. */
#pragma once

#include <stdint.h>

#define KM_HANDLER_NOP 0
#define KM_HANDLER_USER_MAX 239
/* The runtime's own commands, which no body sees. */
#define KM_HANDLER_LOAD 240
#define KM_HANDLER_HOST_READ 241
#define KM_HANDLER_HOST_WRITE 242
#define KM_HANDLER_COPY 245
#define KM_HANDLER_ALL_GATHER 246
#define KM_HANDLER_ALL_REDUCE 247
#define KM_HANDLER_EXIT 255

#define KM_FLAG_EXCLUSIVE 2
#define KM_FLAG_RESULT 4
#define KM_FLAG_QUEUE 8
#define KM_FLAG_BLOCK 16
/* Their names before release 0.1.0 of Komorebi. */
#define KM_F_EXCL KM_FLAG_EXCLUSIVE
#define KM_F_RESULT KM_FLAG_RESULT

#ifdef SUNFLECK_KOMOREBI_0_6
#define KM_RING_SLOTS 64
#else
#define KM_RING_SLOTS 16
#endif
#define KM_CORES_MAX 128
#define KM_COMMAND_ARGS 10
#define KM_BLOCK_BYTES_MAX 1024
#define KM_PORTS 8
#define KM_BROADCASTS 2

#define KM_EVENT_DONE 0
#define KM_EVENT_TIMEOUT 1
#define KM_EVENT_REJECTED 3

/* A group whose first core is this, plus a thread's number, stands for that thread. */
#define KM_FIRST_THREAD 0xFF00u
#define KM_GROUP_CLUSTER(c) ((KM_FIRST_THREAD + (c)) | 1u << 16)
/* In place of a bank: the address is a tensor's. */
#define KM_COPY_INTERLEAVED 0xFFu

/* The words of result()["x280_cores"]. */
#define KMD_H_MESSAGES_CHECKS 0
#define KMD_H_MESSAGES_GAVE 1
#define KMD_H_WORDS 2

/* 64 bytes. A packet lands in pieces of 16, so each piece starts with the sequence number. */
typedef struct km_command_t {
#ifdef SUNFLECK_HAS_CONTROL_BLOCK
    union {
        uint32_t sequence;
        uint32_t seq; /* Its name before release 0.1.0 of Komorebi. */
    };
#else
    uint32_t sequence;
#endif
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
