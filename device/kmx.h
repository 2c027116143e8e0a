/* The library of a thread: a C program on an X280 cluster. docs/threads.md describes each call.
 *
 * A thread defines kmx_main, kmx_program or both, which run on core 0. Calls that submit or wait
 * belong to that core, outside any parallel function. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kmx_layout.h"
#include "komorebi/abi/km_abi.h"

int kmx_main(int core);
uint32_t kmx_program(const km_command_t* command);

/* The thread itself. */
const kmx_args* kmx_args_get(void);
void kmx_result(uint32_t code, const void* words, uint32_t count);
uint64_t kmx_time(void);
int kmx_cluster(void);
int kmx_lead(void);
uint32_t kmx_clusters(void);
int kmx_island(void);
int kmx_islands(void);
int kmx_island_of(int thread);
int kmx_stop_requested(void);
void kmx_progress(uint32_t where);

/* Regions. Flushing and invalidating are one operation: write back if dirty, then drop. */
void* kmx_region(int id, uint64_t* bytes);
void kmx_flush(int id);
void kmx_invalidate(int id);
void kmx_flush_at(int id, uint64_t offset, uint64_t bytes);
void kmx_invalidate_at(int id, uint64_t offset, uint64_t bytes);
void kmx_evict(void);
int kmx_push(int cluster, int id, uint64_t offset, const void* source, uint64_t bytes);

/* Tensix cores copy into a region, or out of it. */
int kmx_fetch(int id, uint64_t offset, const kmx_dram* dram, uint64_t bytes, uint32_t first,
              uint32_t count, uint64_t deadline, kmx_event* event);
int kmx_fetch_clean(int id, uint64_t offset, const kmx_dram* dram, uint64_t bytes, uint32_t first,
                    uint32_t count, uint64_t deadline, kmx_event* event);
int kmx_store(int id, uint64_t offset, const kmx_dram* dram, uint64_t bytes, uint32_t first,
              uint32_t count, uint64_t deadline, kmx_event* event);
int kmx_fetch_submit(int id, uint64_t offset, const kmx_dram* dram, uint64_t bytes, uint32_t first,
                     uint32_t count, uint32_t* handle);
int kmx_store_submit(int id, uint64_t offset, const kmx_dram* dram, uint64_t bytes, uint32_t first,
                     uint32_t count, uint32_t* handle);

/* Several cores. */
int kmx_parallel(void (*function)(int core, void* arg), void* arg);
int kmx_spawn(int core, void (*function)(int core, void* arg), void* arg);
int kmx_join(int core);
int kmx_parallel_all(void (*function)(int cluster, int core, uint64_t arg), uint64_t arg);
int kmx_serve(void);

/* Commands. A deadline is a kmx_time(). */
void kmx_command(km_command_t* command, uint32_t program, uint32_t handler, uint32_t first,
                 uint32_t count);
int kmx_block(km_command_t* command, int id, uint64_t offset, uint32_t bytes);
int kmx_submit(const km_command_t* command, uint32_t* handle);
int kmx_wait(uint32_t handle, uint64_t deadline, kmx_event* event);
int kmx_poll(kmx_event* event);
int kmx_load(uint32_t program, uint32_t first, uint32_t count, uint64_t deadline, kmx_event* event);
static inline uint32_t kmx_handler(const km_command_t* command) { return command->hdr & 0xFF; }

/* Ports. `core` is a Tensix core. */
int kmx_port_run(const km_command_t* command,
                 void (*function)(int cluster, int x280_core, uint64_t arg), uint64_t arg,
                 kmx_event* event);
int kmx_pull_run(const km_command_t* command, const kmx_pull* pull, kmx_event* event);
int kmx_port_open(void);
int kmx_port_cores(void);
int kmx_port_owner(int core);
int kmx_port_asked(int core, kmx_message* message);
int kmx_port_answer(int core, uint32_t sequence, uint32_t a, uint32_t b, uint32_t c);
int kmx_port_told(int core, kmx_message* message);
int kmx_port_tell(int core, uint32_t a, uint32_t b, uint32_t c);

/* X280 cores as ranks of routed messages. */
int kmx_ranks(void);
int kmx_messages_run(void (*function)(int x280_core, kmx_messages* messages, void* arg), void* arg,
                     uint64_t deadline);
const volatile uint32_t* kmx_messages_next(kmx_messages* messages);
int kmx_messages_forward(kmx_messages* messages, uint32_t rank, const uint32_t* message,
                         uint32_t handler);
int kmx_messages_send(kmx_messages* messages, uint32_t rank, const uint32_t* message,
                      uint32_t handler);
void kmx_messages_consume(kmx_messages* messages);
