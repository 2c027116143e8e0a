#include "ascend/zero_divisor.hpp"

#include <ucontext.h>

#include <csignal>

#include "ascend/core.hpp"

namespace sunfleck::ascend {
namespace {

// One simulation runs at a time.
struct sigaction engine_action;

#if defined(__x86_64__)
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
#endif

void on_signal(int number, siginfo_t* info, void* context) {
#if defined(__x86_64__)
    greg_t& next = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
    if (engine::Cpu* cpu = engine::Cpu::current(); cpu != nullptr && info->si_code == FPE_INTDIV) {
        if (const size_t bytes = division_bytes(reinterpret_cast<const uint8_t*>(next))) {
            static_cast<Core&>(cpu->core()).outbox().zero_divisor_at = next;
            next += static_cast<greg_t>(bytes);
            return;
        }
    }
#endif
    engine_action.sa_sigaction(number, info, context);
}

}  // namespace

ZeroDivisorGuard::ZeroDivisorGuard() {
    sigaction(SIGFPE, nullptr, &engine_action);
    struct sigaction action = engine_action;
    action.sa_sigaction = &on_signal;
    sigaction(SIGFPE, &action, nullptr);
}

ZeroDivisorGuard::~ZeroDivisorGuard() { sigaction(SIGFPE, &engine_action, nullptr); }

}  // namespace sunfleck::ascend
