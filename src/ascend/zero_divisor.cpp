// The card does not trap on an integer division by zero, and kernels exist that rely on that by
// computing a remainder that they never use. x86 does trap, so the instruction is stepped over.
#include <ucontext.h>

#include "ascend/core.hpp"

namespace sunfleck::ascend {

#if defined(__x86_64__)
namespace {

/// The length of a DIV or IDIV, or 0 for any other instruction.
size_t division_bytes(const uint8_t* code) {
    size_t at = 0;
    while (is_any(code[at], 0x2e, 0x3e, 0x64, 0x65, 0x66, 0x67) || (code[at] & 0xf0) == 0x40) {
        ++at;  // a prefix
    }
    const uint8_t opcode = code[at++];
    const uint8_t operand = code[at++];
    if (!is_any(opcode, 0xf6, 0xf7) || (operand >> 3 & 7) < 6) {
        return 0;
    }
    const int mode = operand >> 6;
    const int base = (mode != 3 && (operand & 7) == 4 ? code[at++] : operand) & 7;
    return at + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

}  // namespace

bool Core::skip_division(ucontext_t& context) {
    greg_t& next = context.uc_mcontext.gregs[REG_RIP];
    const size_t bytes = division_bytes(reinterpret_cast<const uint8_t*>(next));
    if (bytes == 0 || launch_.severities.of("divide-by-zero") == report::Severity::kError) {
        return false;
    }
    outbox().zero_divisor_at = next;
    next += static_cast<greg_t>(bytes);
    return true;
}
#else
bool Core::skip_division(ucontext_t& /*context*/) { return false; }
#endif

}  // namespace sunfleck::ascend
