#include "sim/fiber.hpp"

#include <algorithm>
#include <cstdint>

#ifdef SUNFLECK_ASAN
#include <sanitizer/asan_interface.h>
#endif

extern "C" void sunfleck_fiber_start();

// A switch pushes the callee-saved registers, swaps stack pointers and pops the other side's. A
// new fiber "returns" into sunfleck_fiber_start, whose undefined return address ends backtraces.
#if defined(__x86_64__)
asm(R"(
    .pushsection .text
    .p2align 4
    .globl sunfleck_switch_stack, sunfleck_fiber_start
    .hidden sunfleck_switch_stack, sunfleck_fiber_start
    .type sunfleck_switch_stack, @function
sunfleck_switch_stack:
    .irp reg, rbp, rbx, r12, r13, r14, r15
    push %\reg
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp reg, r15, r14, r13, r12, rbx, rbp
    pop %\reg
    .endr
    ret
    .size sunfleck_switch_stack, . - sunfleck_switch_stack
sunfleck_fiber_start:
    .cfi_startproc
    .cfi_undefined rip
    mov %r14, %rdi
    call *%r15
    ud2
    .cfi_endproc
    .popsection
)");
constexpr size_t kFrameWords = 7;
constexpr size_t kReturnWord = 6;
#else
asm(R"(
    .pushsection .text
    .p2align 4
    .globl sunfleck_switch_stack, sunfleck_fiber_start
    .hidden sunfleck_switch_stack, sunfleck_fiber_start
    .type sunfleck_switch_stack, %function
    .macro sunfleck_each_pair op
    \op x19, x20, [sp, 0]
    \op x21, x22, [sp, 16]
    \op x23, x24, [sp, 32]
    \op x25, x26, [sp, 48]
    \op x27, x28, [sp, 64]
    \op x29, x30, [sp, 80]
    \op d8, d9, [sp, 96]
    \op d10, d11, [sp, 112]
    \op d12, d13, [sp, 128]
    \op d14, d15, [sp, 144]
    .endm
sunfleck_switch_stack:
    sub sp, sp, 160
    sunfleck_each_pair stp
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    sunfleck_each_pair ldp
    add sp, sp, 160
    ret
    .size sunfleck_switch_stack, . - sunfleck_switch_stack
sunfleck_fiber_start:
    .cfi_startproc
    .cfi_undefined x30
    mov x0, x20
    blr x19
    brk 0
    .cfi_endproc
    .popsection
)");
constexpr size_t kFrameWords = 20;
constexpr size_t kReturnWord = 11;
#endif

namespace sunfleck::sim {
namespace {

void unpoison([[maybe_unused]] const Stack& stack) {
#ifdef SUNFLECK_ASAN
    __asan_unpoison_memory_region(stack.bottom(), Stack::kBytes);
#endif
}

}  // namespace

// An odd number of pages spreads neighbouring stacks over all the sets of the TLB.
Stack::Stack(size_t number)
    : Stack(os::Mapping::anonymous(2 * kGuardBytes + kBytes + 4096), number) {
    bottom_ += kGuardBytes;
    top_ += kGuardBytes;
    memory_.forbid(0, kGuardBytes);
    memory_.forbid(kGuardBytes + kBytes, kGuardBytes + 4096);
}

Stack::Stack(os::Mapping memory, size_t number)
    : memory_(std::move(memory)),
      bottom_(memory_.data()),
      top_(bottom_ + kBytes - number * 11 % 64 * 64) {}

// An abandoned fiber leaves poison that would fall on whatever is mapped here next.
Stack::~Stack() {
    if (memory_) {
        unpoison(*this);
    }
}

void Context::prepare(const Stack& stack, Entry entry, void* argument) {
#ifdef SUNFLECK_ASAN
    bottom_ = stack.bottom();
    bytes_ = Stack::kBytes;
#endif
    unpoison(stack);
    auto* frame = reinterpret_cast<uintptr_t*>(stack.top()) - kFrameWords;
    std::fill_n(frame, kFrameWords, 0);
    frame[0] = reinterpret_cast<uintptr_t>(entry);
    frame[1] = reinterpret_cast<uintptr_t>(argument);
    frame[kReturnWord] = reinterpret_cast<uintptr_t>(&sunfleck_fiber_start);
    stack_pointer_ = frame;
}

#ifdef SUNFLECK_ASAN
void Context::switch_to(Context& next) {
    void* fake_stack = nullptr;
    next.resumed_from_ = this;
    __sanitizer_start_switch_fiber(&fake_stack, next.bottom_, next.bytes_);
    sunfleck_switch_stack(&stack_pointer_, next.stack_pointer_);
    __sanitizer_finish_switch_fiber(fake_stack, &resumed_from_->bottom_, &resumed_from_->bytes_);
}

void Context::entered() {
    __sanitizer_finish_switch_fiber(nullptr, &resumed_from_->bottom_, &resumed_from_->bytes_);
}
#endif

}  // namespace sunfleck::sim
