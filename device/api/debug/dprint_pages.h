// Prints pages of L1, a line for each.
#pragma once

#include "api/debug/dprint.h"
#include "api/numeric/bfloat16.h"

namespace tt::data_movement::common {

#define SUNFLECK_PRINT_PAGES(NAME, Item, SHOWN)                                         \
    inline void print_##NAME##_pages(uint32_t address, uint32_t items, uint32_t pages,  \
                                     uint32_t first = 0) {                              \
        const auto* item =                                                              \
            reinterpret_cast<const volatile Item*>(uintptr_t{address}) + first * items; \
        for (uint32_t page = first; page < first + pages; ++page) {                     \
            DPRINT("{}:", page);                                                        \
            for (uint32_t index = 0; index < items; ++index) {                          \
                DPRINT(" {}", SHOWN(*item++));                                          \
            }                                                                           \
            DPRINT("\n");                                                               \
        }                                                                               \
    }
SUNFLECK_PRINT_PAGES(bf16, uint16_t, bf16_to_fp32)
SUNFLECK_PRINT_PAGES(f32, float, float)
SUNFLECK_PRINT_PAGES(u8, uint8_t, uint32_t)
SUNFLECK_PRINT_PAGES(u16, uint16_t, uint32_t)
SUNFLECK_PRINT_PAGES(u32, uint32_t, uint32_t)
#undef SUNFLECK_PRINT_PAGES

}  // namespace tt::data_movement::common
