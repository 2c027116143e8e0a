#include "sim/zero_divisor.hpp"

#include <string_view>

namespace sunfleck::sim {

#if defined(__x86_64__)
uintptr_t finish_division(ucontext_t& context) {
    constexpr std::string_view kPrefixes = "\x2e\x3e\x64\x65\x66\x67";
    greg_t* const registers = context.uc_mcontext.gregs;
    const auto* const start = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
    const uint8_t* code = start;
    bool is_wide = false;
    for (; kPrefixes.find(static_cast<char>(*code)) != std::string_view::npos || *code >> 4 == 4;
         ++code) {
        is_wide = (*code & 0xf8) == 0x48;
    }
    const uint8_t opcode = *code++;
    const uint8_t operand = *code++;
    if ((opcode != 0xf6 && opcode != 0xf7) || (operand >> 3 & 7) < 6) {
        return 0;
    }
    const int mode = operand >> 6;
    const int base = (mode != 3 && (operand & 7) == 4 ? *code++ : operand) & 7;
    code += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;

    greg_t& dividend = registers[REG_RAX];
    if (opcode == 0xf6) {  // Bytes: both results share a register.
        dividend = (dividend & ~0xffff) | (dividend & 0xff) << 8 | 0xff;
    } else {
        const greg_t ones = is_wide ? -1 : UINT32_MAX;
        registers[REG_RDX] = dividend & ones;
        dividend = ones;
    }
    registers[REG_RIP] = reinterpret_cast<greg_t>(code);
    return reinterpret_cast<uintptr_t>(start);
}
#else
uintptr_t finish_division(ucontext_t& /*context*/) { return 0; }
#endif

}  // namespace sunfleck::sim
