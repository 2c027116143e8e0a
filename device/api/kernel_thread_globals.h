// On Blackhole, a kernel has one thread on each CPU.
#pragma once

#include <stdint.h>

constexpr uint32_t get_num_threads() { return 1; }
constexpr uint32_t get_my_thread_id() { return 0; }
