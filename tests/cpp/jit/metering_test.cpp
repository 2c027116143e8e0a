#include "jit/metering.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "blackhole/chip/cpu_model.hpp"
#include "jit/errors.hpp"

namespace sunfleck::jit {
namespace {

using blackhole::kTensixCpu;
using testing::HasSubstr;
using testing::Not;

TEST(Metering, AVolatileCountCostsEightCyclesAndIsPrivateOnBothHosts) {
    const std::string x86 =
        meter(
            ".L3:\n\tcall\t__sanitizer_cov_trace_pc@PLT\n\tmovl\t12(%rsp), %eax\n"
            "\taddl\t$1, %eax\n\tmovl\t%eax, 12(%rsp)\n\tmovl\t12(%rsp), %eax\n"
            "\tcmpl\t%ebx, %eax\n\tjb\t.L3\n",
            kTensixCpu, HostIsa::kX86)
            .text;
    EXPECT_THAT(x86, HasSubstr("addq $8, %rcx"));
    EXPECT_THAT(x86, HasSubstr("cmpq 16(%rax)"));
    const std::string arm =
        meter(
            ".L3:\n\tbl\t__sanitizer_cov_trace_pc\n\tldr\tw0, [sp, 44]\n\tadd\tw0, w0, 1\n"
            "\tstr\tw0, [sp, 44]\n\tldr\tw0, [sp, 44]\n\tcmp\tw0, w19\n\tbcc\t.L3\n",
            kTensixCpu, HostIsa::kArm)
            .text;
    EXPECT_THAT(arm, HasSubstr("add x10, x10, 8"));
    EXPECT_THAT(arm, HasSubstr("ldr x11, [x9, 16]"));
}

TEST(Metering, OnlyALoopThatKeepsNoStateIsASpin) {
    const auto loop = [](const std::string& extra) {
        return meter(".L2:\n\tcall\t__sanitizer_cov_trace_pc@PLT\n\tmovl\t(%rbx), %eax\n" + extra +
                         "\ttestl\t%eax, %eax\n\tje\t.L2\n",
                     kTensixCpu, HostIsa::kX86)
            .text;
    };
    const std::string spin = ".Lmeter+" + std::to_string(offsetof(MeterHooks, spin));
    EXPECT_THAT(loop(""), HasSubstr(spin));
    for (const char* state : {"\taddl\t$1, %ebp\n", "\taddq\t$4, %rbx\n", "\tmovl\t%eax, 4(%rbx)\n",
                              "\tincl\t8(%rsp)\n", "\tcall\tf@PLT\n"}) {
        EXPECT_THAT(loop(state), Not(HasSubstr(spin))) << state;
    }
}

TEST(Metering, AMarkFreesItsOwnFunctionAlone) {
    const std::string start = "\t.cfi_startproc\n\tcall\t__sanitizer_cov_trace_pc@PLT\n";
    const std::string marked = start + ".Lsunfleck_unmetered7:\n\tret\n";
    EXPECT_THAT(meter(marked, kTensixCpu, HostIsa::kX86).text, Not(HasSubstr("%fs:")));
    EXPECT_THAT(meter(marked + start + "\tret\n", kTensixCpu, HostIsa::kX86).text,
                HasSubstr("%fs:"));
}

TEST(Metering, AFloatDivisionIsRefusedWithItsLine) {
    EXPECT_THAT(
        [] {
            meter("\t.file 1 \"a.cpp\"\n\t.loc 1 7 3\n\tfdiv\ts0, s0, s1\n", kTensixCpu,
                  HostIsa::kArm);
        },
        testing::ThrowsMessage<InstructionError>(HasSubstr("a.cpp:7")));
}

TEST(Metering, AnUnknownInstructionIsRefusedOnlyIfItMayTouchMemory) {
    const std::string at = "\t.file 1 \"/a\" \"b.cpp\"\n\t.loc 1 7 3\n";
    for (const auto& [isa, code, name] :
         {std::tuple{HostIsa::kX86, "\tmovdir64b (%rsi), %rdi\n", "'movdir64b'"},
          {HostIsa::kX86, "\tnop; xsave 64\n", "'xsave'"},
          {HostIsa::kX86, "\tmov eax, [rbx]\n", "'mov'"},
          {HostIsa::kArm, "\tld1w z0.s, p0/z, [x0]\n", "'ld1w'"}}) {
        const auto run = [&, isa = isa, code = code] { meter(at + code, kTensixCpu, isa); };
        EXPECT_THAT(run, testing::ThrowsMessage<BuildError>(
                             testing::AllOf(HasSubstr("b.cpp:7"), HasSubstr(name))));
    }
    EXPECT_EQ(meter("\tserialize\n\txgetbv\n", kTensixCpu, HostIsa::kX86).instructions, 2U);
    EXPECT_EQ(meter("\tdmb ish\n\trbit x0, x1\n", kTensixCpu, HostIsa::kArm).instructions, 2U);
}

TEST(Metering, TheCostsAreThoseOfTheCpuModel) {
    // Each cost has a digit of its own in the sum.
    constexpr CpuModel kOther{.pointer_bits = 64,
                              .load_cycles = 1,
                              .store_cycles = 10,
                              .branch_cycles = 200,
                              .multiply_cycles = 3000,
                              .divide_cycles = 40000,
                              .float_divide_cycles = 500000,
                              .square_root_cycles = 6000000};
    EXPECT_THAT(meter("\tcall __sanitizer_cov_trace_pc@PLT\n\tmovl (%rbx), %eax\n"
                      "\timull %eax, %eax\n\tdivl %ecx\n\tdivss %xmm1, %xmm0\n"
                      "\tsqrtss %xmm0, %xmm0\n\tmovl %eax, (%rbx)\n\tjne .L2\n",
                      kOther, HostIsa::kX86)
                    .text,
                HasSubstr("addq $6543211, %rcx"));
    EXPECT_THAT(meter("\tbl __sanitizer_cov_trace_pc\n\tldr w0, [x19]\n\tmul w0, w0, w0\n"
                      "\tstr w0, [x19]\n\tcbz w0, .L2\n",
                      kOther, HostIsa::kArm)
                    .text,
                HasSubstr("add x10, x10, 3211\n"));
}

}  // namespace
}  // namespace sunfleck::jit
