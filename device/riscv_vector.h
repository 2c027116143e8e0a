/* The RISC-V vector intrinsics that a thread may use: 32-bit unsigned lanes, in groups of eight
 * registers of 512 bits. Any other does not compile. Plain C. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The host's compiler knows no __attribute__((target("arch=+v"))). */
#define target(architecture) unused

#define SUNFLECK_LANES 128
typedef struct {
    uint32_t lanes[SUNFLECK_LANES];
} vuint32m8_t;

enum { SUNFLECK_COPY, SUNFLECK_XOR, SUNFLECK_SHIFT_RIGHT, SUNFLECK_MULTIPLY, SUNFLECK_ADD };
/* The second operand is `other`, or if that is null `scalar`. */
void sunfleck_vector(int operation, uint32_t* result, const uint32_t* one, const uint32_t* other,
                     uint32_t scalar, size_t lanes);

#ifdef SUNFLECK_LINKS_AS_THE_CARD
/* The host copies a vector where the card would keep it in registers. */
__attribute__((weak, used)) void* memcpy(void* to, const void* from, size_t bytes) { return to; }
#endif

static inline size_t __riscv_vsetvl_e32m8(size_t wanted) {
    return wanted < SUNFLECK_LANES ? wanted : SUNFLECK_LANES;
}

static inline __attribute__((always_inline)) vuint32m8_t sunfleck_vector_of(
    int operation, const uint32_t* one, const uint32_t* other, uint32_t scalar, size_t lanes) {
    vuint32m8_t result __attribute__((uninitialized));
    sunfleck_vector(operation, result.lanes, one, other, scalar, lanes);
    return result;
}

#define SUNFLECK_INTRINSIC static inline __attribute__((always_inline))
SUNFLECK_INTRINSIC vuint32m8_t __riscv_vle32_v_u32m8(const uint32_t* from, size_t lanes) {
    return sunfleck_vector_of(SUNFLECK_COPY, from, 0, 0, lanes);
}
SUNFLECK_INTRINSIC void __riscv_vse32_v_u32m8(uint32_t* to, vuint32m8_t value, size_t lanes) {
    sunfleck_vector(SUNFLECK_COPY, to, value.lanes, 0, 0, lanes);
}
SUNFLECK_INTRINSIC vuint32m8_t __riscv_vxor_vv_u32m8(vuint32m8_t one, vuint32m8_t other,
                                                     size_t lanes) {
    return sunfleck_vector_of(SUNFLECK_XOR, one.lanes, other.lanes, 0, lanes);
}
SUNFLECK_INTRINSIC vuint32m8_t __riscv_vsrl_vx_u32m8(vuint32m8_t one, size_t shift, size_t lanes) {
    return sunfleck_vector_of(SUNFLECK_SHIFT_RIGHT, one.lanes, 0, (uint32_t)shift, lanes);
}
SUNFLECK_INTRINSIC vuint32m8_t __riscv_vmul_vx_u32m8(vuint32m8_t one, uint32_t factor,
                                                     size_t lanes) {
    return sunfleck_vector_of(SUNFLECK_MULTIPLY, one.lanes, 0, factor, lanes);
}
SUNFLECK_INTRINSIC vuint32m8_t __riscv_vadd_vx_u32m8(vuint32m8_t one, uint32_t addend,
                                                     size_t lanes) {
    return sunfleck_vector_of(SUNFLECK_ADD, one.lanes, 0, addend, lanes);
}
#undef SUNFLECK_INTRINSIC
