/* What the loader looks for in a thread. The builder puts this after its sources. Plain C. */
#pragma once

#include "kmx.h"

#pragma weak kmx_main
#pragma weak kmx_program

/* What the compiler fills a stack variable with. */
#ifdef __clang__
#define SUNFLECK_UNSET_WORD 0xAAAAAAAA
#else
#define SUNFLECK_UNSET_WORD 0xFEFEFEFE
#endif

__attribute__((visibility("default"))) void* const sunfleck_view[] = {
    (void*)kmx_main, (void*)kmx_program, (void*)SUNFLECK_UNSET_WORD};

uint64_t sunfleck_main(uint64_t (*function)(uint64_t, uint64_t, uint64_t), uint64_t first,
                       uint64_t second, uint64_t third) {
    __asm__ volatile(".Lsunfleck_unmetered%=:" :::);
    return function(first, second, third);
}
