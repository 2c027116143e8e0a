#include "jit/probes.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "blackhole/chip/cpu_model.hpp"
#include "jit/metering.hpp"

namespace sunfleck::jit {
namespace {

using testing::ElementsAre;

/// Each probe of the code, as "address bytes".
std::vector<std::string> probes_of(const std::string& code) {
    const std::string text = meter("\t.loc 1 7 3\n" + code + "\tret\n", blackhole::kTensixCpu,
                                   HostIsa::kX86, Probing::kChecked)
                                 .text;
    std::vector<std::string> probes;
    for (size_t at = 0; (at = text.find("\tpushq %rdx\n\tleaq ", at)) != std::string::npos;) {
        const size_t address = text.find("leaq ", at) + 5;
        at = text.find("leaq ", address) + 5;
        probes.push_back(text.substr(address, text.find(", %rdi", address) - address) + " " +
                         text.substr(at, text.find(", %rsi", at) - at));
    }
    return probes;
}

TEST(Probes, OneStandsForEachSideOfACopy) {
    EXPECT_THAT(probes_of("\tmovdqu (%rsi), %xmm0\n\tmovups %xmm0, 8(%rbx)\n.LVL3:\n\t.loc 1 7 9\n"
                          "\tmovdqu 16(%rsi), %xmm0\n\tmovups %xmm0, 24(%rbx)\n"),
                ElementsAre("(%rsi) 32", "8(%rbx) 32"));
}

TEST(Probes, LoadsStayApartWhereTheirOrderOrTheirLineMatters) {
    const auto last_with = [](const std::string& between) {
        return probes_of("\tmovl 4(%rsi), %eax\n" + between + "\tmovl 8(%rsi), %ecx\n").back();
    };
    EXPECT_EQ(last_with("\tmovl %eax, 12(%rsp)\n"), "4(%rsi) 8");
    for (const char* between :
         {".L5:\n", ".LBB0_5:\n", "\t.loc 1 8 3\n", "\tcall f@PLT\n", "\tmovl %edx, %esi\n",
          "\taddq $4, %rsi\n", "\tmovl $1, (%rbx)\n", "\tmovq %rdx, 8(%rsi)\n"}) {
        EXPECT_EQ(last_with(between), "8(%rsi) 4") << between;
    }
}

TEST(Probes, WhatMayBeAFlagKeepsItsOwn) {
    EXPECT_THAT(probes_of("\tmovl %eax, (%rbx)\n\tmovl %eax, 4(%rbx)\n"),
                ElementsAre("(%rbx) 4", "4(%rbx) 4"));
    EXPECT_THAT(
        probes_of("\tmovl (%rbx), %ecx\n\tmovl 4(%rbx), %eax\n\ttestl %eax, %eax\n\tje .L2\n"),
        ElementsAre("(%rbx) 4", "4(%rbx) 4"));
}

TEST(Probes, EachSideOfAnAccessHasOneOfItsTrueWidth) {
    EXPECT_THAT(probes_of("\txchgl (%rbx), %eax\n"), ElementsAre("(%rbx) 4", "(%rbx) 4"));
    EXPECT_THAT(probes_of("\tfldt (%rbx)\n"), ElementsAre("(%rbx) 10"));
    EXPECT_THAT(probes_of("\tnop; mov %ax,2(%rbx)\n"), ElementsAre("2(%rbx) 2"));
    EXPECT_THAT(probes_of("\trep;movsq (%rsi), %es:(%rdi)\n"),
                ElementsAre("(%rsi) (,%rcx,8)", "(%rdi) (,%rcx,8)"));
    EXPECT_THAT(probes_of("\tleaq 4(%rbx), %rax\n\tprefetcht0 (%rbx)\n"), ElementsAre());
}

}  // namespace
}  // namespace sunfleck::jit
