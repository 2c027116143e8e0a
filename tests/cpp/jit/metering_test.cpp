#include "jit/metering.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "jit/errors.hpp"

namespace sunfleck::jit {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Metering, AVolatileCountCostsEightCyclesAndIsPrivateOnBothHosts) {
    const std::string x86 =
        meter(
            ".L3:\n\tcall\t__sanitizer_cov_trace_pc@PLT\n\tmovl\t12(%rsp), %eax\n"
            "\taddl\t$1, %eax\n\tmovl\t%eax, 12(%rsp)\n\tmovl\t12(%rsp), %eax\n"
            "\tcmpl\t%ebx, %eax\n\tjb\t.L3\n",
            HostIsa::kX86)
            .text;
    EXPECT_THAT(x86, HasSubstr("addq $8, %rcx"));
    EXPECT_THAT(x86, HasSubstr("cmpq 16(%rax)"));
    const std::string arm =
        meter(
            ".L3:\n\tbl\t__sanitizer_cov_trace_pc\n\tldr\tw0, [sp, 44]\n\tadd\tw0, w0, 1\n"
            "\tstr\tw0, [sp, 44]\n\tldr\tw0, [sp, 44]\n\tcmp\tw0, w19\n\tbcc\t.L3\n",
            HostIsa::kArm)
            .text;
    EXPECT_THAT(arm, HasSubstr("add x10, x10, 8"));
    EXPECT_THAT(arm, HasSubstr("ldr x11, [x9, 16]"));
}

TEST(Metering, OnlyALoopThatKeepsNoStateIsASpin) {
    const auto loop = [](const std::string& extra) {
        return meter(".L2:\n\tcall\t__sanitizer_cov_trace_pc@PLT\n\tmovl\t(%rbx), %eax\n" + extra +
                         "\ttestl\t%eax, %eax\n\tje\t.L2\n",
                     HostIsa::kX86)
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
    EXPECT_THAT(meter(marked, HostIsa::kX86).text, Not(HasSubstr("%fs:")));
    EXPECT_THAT(meter(marked + start + "\tret\n", HostIsa::kX86).text, HasSubstr("%fs:"));
}

TEST(Metering, AFloatDivisionIsRefusedWithItsLine) {
    EXPECT_THAT(
        [] { meter("\t.file 1 \"a.cpp\"\n\t.loc 1 7 3\n\tfdiv\ts0, s0, s1\n", HostIsa::kArm); },
        testing::ThrowsMessage<InstructionError>(HasSubstr("a.cpp:7")));
}

}  // namespace
}  // namespace sunfleck::jit
