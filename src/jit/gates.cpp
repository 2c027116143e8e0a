#include "jit/gates.hpp"

#include <fmt/format.h>

#include "jit/assembly_syntax.hpp"

namespace sunfleck::jit {
namespace {

std::string jump_through(HostIsa isa, const std::string& word) {
    return fmt::format(
        fmt::runtime(isa == HostIsa::kX86
                         ? "\tjmp *{0}(%rip)\n"
                         : "\tadrp x16, {0}\n\tldr x16, [x16, :lo12:{0}]\n\tbr x16\n"),
        word);
}

/// Keeps the registers that hold arguments.
std::string charge_for_call(HostIsa isa, unsigned cycles) {
    constexpr std::string_view kX86 =
        "\tmovq .Lmeter(%rip), %r11\n\tmovq %fs:(%r11), %r11\n\taddq ${}, (%r11)\n";
    constexpr std::string_view kArm =
        "\tadrp x9, .Lmeter\n\tldr x9, [x9, :lo12:.Lmeter]\n\tmrs x10, tpidr_el0\n"
        "\tldr x9, [x10, x9]\n\tldr x10, [x9]\n\tadd x10, x10, {}\n\tstr x10, [x9]\n";
    return fmt::format(fmt::runtime(isa == HostIsa::kX86 ? kX86 : kArm), cycles);
}

// .Llook puts the registers that survive a call on the stack, and passes the hook the stack
// pointer. .Lreturned keeps the registers that may hold the result of a call.
constexpr std::string_view kRoutinesOnX86 = R"(
sunfleck_enter:
    .cfi_startproc
    pushq %rax
    .cfi_adjust_cfa_offset 8
    call sunfleck_main
    popq %rcx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
.Llook:
    .cfi_startproc
    .irp saved, rbx, rbp, r12, r13, r14, r15, rsi
    pushq %\saved
    .cfi_adjust_cfa_offset 8
    .endr
    movq %rsp, %rdi
    call *{hook}(%rip)
    addq $56, %rsp
    .cfi_adjust_cfa_offset -56
    ret
    .cfi_endproc
.Lreturned:
    .cfi_startproc
    subq $536, %rsp
    .cfi_adjust_cfa_offset 536
    fxsave (%rsp)
    emms
    movq %rax, 512(%rsp)
    movq %rdx, 520(%rsp)
    call *{returned}(%rip)
    movq 512(%rsp), %rax
    movq 520(%rsp), %rdx
    fxrstor (%rsp)
    addq $536, %rsp
    .cfi_adjust_cfa_offset -536
    ret
    .cfi_endproc
)";

constexpr std::string_view kRoutinesOnArm = R"(
sunfleck_enter:
    .cfi_startproc
    stp x27, x28, [sp, -32]!
    str x30, [sp, 16]
    .cfi_def_cfa_offset 32
    .cfi_offset 30, -16
    mov x28, sp
    and x28, x28, 0xffffffff00000000
    bl sunfleck_main
    ldr x30, [sp, 16]
    ldp x27, x28, [sp], 32
    ret
    .cfi_endproc
.Llook:
    .cfi_startproc
    stp x29, x30, [sp, -144]!
    .cfi_def_cfa_offset 144
    .cfi_offset 30, -136
    stp x19, x20, [sp, 16]
    stp x21, x22, [sp, 32]
    stp x23, x24, [sp, 48]
    stp x25, x26, [sp, 64]
    stp d8, d9, [sp, 80]
    stp d10, d11, [sp, 96]
    stp d12, d13, [sp, 112]
    stp d14, d15, [sp, 128]
    mov x0, sp
    adrp x9, {hook}
    ldr x9, [x9, :lo12:{hook}]
    blr x9
    ldp x29, x30, [sp], 144
    ret
    .cfi_endproc
.Lreturned:
    .cfi_startproc
    stp x29, x30, [sp, -96]!
    .cfi_def_cfa_offset 96
    .cfi_offset 30, -88
    stp x0, x1, [sp, 16]
    stp q0, q1, [sp, 32]
    stp q2, q3, [sp, 64]
    adrp x9, {returned}
    ldr x9, [x9, :lo12:{returned}]
    blr x9
    ldp x0, x1, [sp, 16]
    ldp q0, q1, [sp, 32]
    ldp q2, q3, [sp, 64]
    ldp x29, x30, [sp], 96
    ret
    .cfi_endproc
)";

/// With a record for the unwinder, or gdb's `next` would stop inside it.
std::string stub(std::string_view name, const std::string& body) {
    return fmt::format("\t.globl {0}\n\t.hidden {0}\n{0}:\n\t.cfi_startproc\n{1}\t.cfi_endproc\n",
                       name, body);
}

}  // namespace

std::string hook_at(size_t offset) { return fmt::format(".Lmeter+{}", offset); }

std::optional<std::string> host_call_of(std::string_view symbol) {
    const auto number = syntax::number_after("_Z13sunfleck_gateILi",
                                             symbol.substr(0, symbol.find('E')), kMostHostCalls);
    return number ? std::optional(fmt::format(".Lhost+{}", 8 * *number)) : std::nullopt;
}

std::string gates(HostIsa isa, std::span<const Import> imports,
                  const std::set<std::string_view>& mentioned) {
    std::string code =
        fmt::format(fmt::runtime(isa == HostIsa::kX86 ? kRoutinesOnX86 : kRoutinesOnArm),
                    fmt::arg("hook", hook_at(offsetof(MeterHooks, yield_from_looking))),
                    fmt::arg("returned", hook_at(offsetof(MeterHooks, return_to_shared_code))));
    std::string variables;
    for (const std::string_view symbol : mentioned) {
        if (const std::optional<std::string> word = host_call_of(symbol)) {
            code += stub(symbol, jump_through(isa, *word));
        }
    }
    std::string indices;
    for (size_t index = 0; index < imports.size(); ++index) {
        const Import& import = imports[index];
        if (!mentioned.contains(import.name)) {
            continue;
        }
        if (import.function == nullptr) {
            variables += fmt::format("\t.globl {0}\n\t.hidden {0}\n{0}:\n\t.quad 0\n", import.name);
        } else {
            code += stub(import.name, charge_for_call(isa, import.cycles) +
                                          jump_through(isa, fmt::format(".Limport{}", index)));
            indices += fmt::format(".Limport{0}:\n\t.quad {0}\n", index);
        }
    }
    // A kernel never exits, so the destructors of its globals are dropped.
    return std::string(kAddedCode) +
           fmt::format(R"(
    .globl sunfleck_enter, sunfleck_meter, sunfleck_host, sunfleck_imports
    .globl __cxa_atexit, __dso_handle
    .weak sunfleck_main
    .hidden __cxa_atexit, __dso_handle, sunfleck_main
__cxa_atexit:
    ret
{code}
    .section .data.rel.ro,"aw"
    .p2align 3
__dso_handle:
    .quad 0
{variables}
    .section sunfleck_hooks,"aw"
    .p2align 3
sunfleck_meter:
.Lmeter:
    .zero {hook_bytes}
sunfleck_host:
.Lhost:
    .zero {call_bytes}
sunfleck_imports:
{indices}    .quad -1
)",
                       fmt::arg("code", code), fmt::arg("variables", variables),
                       fmt::arg("hook_bytes", sizeof(MeterHooks)),
                       fmt::arg("call_bytes", 8 * kMostHostCalls), fmt::arg("indices", indices));
}

}  // namespace sunfleck::jit
