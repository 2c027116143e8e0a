// The part of the tt-metal kernel API that movers and compute share: arguments, formats and
// circular buffers.
#pragma once

#include "api/debug/assert.h"
#include "api/debug/waypoint.h"
#include "sunfleck_device/buffer_formats.h"
#include "sunfleck_device/buffer_names.h"
#include "sunfleck_device/kernel.h"
#include "tools/profiler/kernel_profiler.hpp"

// Each keeps its argument, an expression, a block or a statement, on one of the compute CPUs.
#ifdef TRISC_UNPACK
#define UNPACK(...) __VA_ARGS__
#else
#define UNPACK(...)
#endif
#ifdef TRISC_MATH
#define MATH(...) __VA_ARGS__
#else
#define MATH(...)
#endif
#ifdef TRISC_PACK
#define PACK(...) __VA_ARGS__
#else
#define PACK(...)
#endif

namespace sunfleck::device {

struct NamedArgument {
    const char* name;
    uint32_t value;
};

// Each list ends in a comma, and here gets a last entry so that it is never empty.
inline constexpr uint32_t kCompileArguments[] = {SUNFLECK_COMPILE_ARGS 0};
inline constexpr uint32_t kCompileArgumentCount = sizeof kCompileArguments / sizeof(uint32_t) - 1;
#ifdef KERNEL_COMPILE_TIME_ARG_MAP  // From ttnn.
inline constexpr NamedArgument kNamedArguments[] = {KERNEL_COMPILE_TIME_ARG_MAP};
#else
inline constexpr NamedArgument kNamedArguments[] = {SUNFLECK_NAMED_ARGS{nullptr, 0}};
#endif

// Not constexpr, so that their names appear in the compiler's error.
[[noreturn]] inline void the_program_gives_this_kernel_too_few_compile_args(uint32_t index) {
    fail("no-such-argument", {"compile-time argument {} was read, but the kernel has {}", index,
                              kCompileArgumentCount});
}
[[noreturn]] inline void the_program_has_no_compile_arg_of_this_name() {
    fail("no-such-argument", {"the program has no compile-time argument of this name"});
}

constexpr bool same_text(const char* first, const char* second) {
    while (*first != '\0' && *first == *second) {
        ++first, ++second;
    }
    return *first == *second;
}

template <class T>
FORCE_INLINE T argument_at(uint32_t list, uint32_t count, uint32_t index) {
    static_assert(sizeof(T) == 4, "a runtime argument has 4 bytes");
    uint32_t word = 0;
    if (__builtin_expect(index < count, 1)) {
        word = reinterpret_cast<const uint32_t*>(uintptr_t{list})[index];
    } else {
        common().report("no-such-argument",
                        {"runtime argument {} was read, but this core's list has {}", index, count},
                        "give every core all the words that the kernel reads");
    }
    return __builtin_bit_cast(T, word);
}

}  // namespace sunfleck::device

constexpr uint32_t get_compile_time_arg_val(uint32_t index) {
    if (index >= sunfleck::device::kCompileArgumentCount) {
        sunfleck::device::the_program_gives_this_kernel_too_few_compile_args(index);
    }
    return sunfleck::device::kCompileArguments[index];
}

constexpr uint32_t get_named_compile_time_arg_val(const char* name) {
    for (const auto& argument : sunfleck::device::kNamedArguments) {
        if (argument.name != nullptr && sunfleck::device::same_text(argument.name, name)) {
            return argument.value;
        }
    }
    sunfleck::device::the_program_has_no_compile_arg_of_this_name();
}

FORCE_INLINE uint32_t get_arg_addr(int index) {
    return sunfleck::device::this_cpu().arguments + 4 * index;
}
FORCE_INLINE uint32_t get_common_arg_addr(int index) {
    return sunfleck::device::this_cpu().common_arguments + 4 * index;
}
template <class T>
FORCE_INLINE T get_arg_val(int index) {
    const auto& cpu = sunfleck::device::this_cpu();
    return sunfleck::device::argument_at<T>(cpu.arguments, cpu.argument_count, index);
}
template <class T>
FORCE_INLINE T get_common_arg_val(int index) {
    const auto& cpu = sunfleck::device::this_cpu();
    return sunfleck::device::argument_at<T>(cpu.common_arguments, cpu.common_argument_count, index);
}

FORCE_INLINE uint8_t get_absolute_logical_x() { return sunfleck::device::this_cpu().column; }
FORCE_INLINE uint8_t get_absolute_logical_y() { return sunfleck::device::this_cpu().row; }
FORCE_INLINE uint8_t get_relative_logical_x() {
    return get_absolute_logical_x() - sunfleck::device::this_cpu().first_column;
}
FORCE_INLINE uint8_t get_relative_logical_y() {
    return get_absolute_logical_y() - sunfleck::device::this_cpu().first_row;
}

// In compute, pack owns the back of a buffer and unpack its front.
#if !defined(COMPILE_FOR_TRISC) || defined(TRISC_PACK)
FORCE_INLINE void cb_reserve_back(uint32_t cb, uint32_t pages) {
    sunfleck::device::common().reserve_back(cb, pages, sunfleck::device::kUntimed);
}
FORCE_INLINE void cb_push_back(uint32_t cb, uint32_t pages) {
    sunfleck::device::common().push_back(cb, pages);
}
#else
FORCE_INLINE void cb_reserve_back(uint32_t /*cb*/, uint32_t /*pages*/) {}
FORCE_INLINE void cb_push_back(uint32_t /*cb*/, uint32_t /*pages*/) {}
#endif

#if !defined(COMPILE_FOR_TRISC) || defined(TRISC_UNPACK)
FORCE_INLINE void cb_wait_front(uint32_t cb, uint32_t pages) {
    sunfleck::device::common().wait_front(cb, pages, sunfleck::device::kUntimed);
}
FORCE_INLINE void cb_pop_front(uint32_t cb, uint32_t pages) {
    sunfleck::device::common().pop_front(cb, pages);
}
#else
FORCE_INLINE void cb_wait_front(uint32_t /*cb*/, uint32_t /*pages*/) {}
FORCE_INLINE void cb_pop_front(uint32_t /*cb*/, uint32_t /*pages*/) {}
#endif

/// Loads always see L1 here. The mark is no instruction; it lets a checked run follow the cache.
FORCE_INLINE void invalidate_l1_cache() {
    asm volatile inline(".set .Lsunfleck_invalidate, 0" ::: "memory");
}

namespace ckernel {
using ::cb_pop_front, ::cb_push_back, ::cb_reserve_back, ::cb_wait_front;
}
