// The symbols that the loader looks for. The builder includes this once in every kernel.
#pragma once

#include "sunfleck_device/kernel.h"

// The older entry point of compute kernels: namespace NAMESPACE { void MAIN { ... } }
#define NAMESPACE sunfleck_kernel
#define MAIN main_function()

// A RISC-V fence empties the CPU's data cache, which is not modelled.
asm(".macro fence operands:vararg\n.endm");

__attribute__((weak, visibility("hidden"))) void kernel_main();
namespace NAMESPACE {
__attribute__((weak, visibility("hidden"))) void MAIN;
}

extern "C" {

// In a section of its own, so that it does not count as one of the kernel's globals.
__attribute__((section("sunfleck_facts"))) sunfleck::device::CpuView sunfleck_cpu;
extern sunfleck::device::CpuView sunfleck_view
    __attribute__((alias("sunfleck_cpu"), visibility("default")));

extern void (*const __start_sunfleck_init[])() __attribute__((weak, visibility("hidden")));
extern void (*const __stop_sunfleck_init[])() __attribute__((weak, visibility("hidden")));

static inline __attribute__((always_inline)) void sunfleck_construct_globals() {
    for (auto* constructor = __start_sunfleck_init; constructor < __stop_sunfleck_init;
         ++constructor) {
        (*constructor)();
    }
}

#ifndef KM_OVERLAY_PART  // A part has another: see km_part_entry.hpp.
/// False if the source defines no entry point.
bool sunfleck_main() {
    sunfleck_construct_globals();
    void (*const entry)() = &kernel_main != nullptr ? &kernel_main : &NAMESPACE::main_function;
    if (entry != nullptr) {
        entry();
    }
    return entry != nullptr;
}
#endif
}
