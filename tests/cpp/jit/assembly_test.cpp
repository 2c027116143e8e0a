#include "jit/assembly.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "jit/breakpoints.hpp"

namespace sunfleck::jit {
namespace {

using File = Register::File;
using testing::ElementsAre;

Instruction instruction_of(std::string_view text, HostIsa isa = HostIsa::kX86) {
    return std::get<Instruction>(parse_assembly(text, isa).at(0).statement);
}

Memory memory_of(std::string_view text, HostIsa isa = HostIsa::kX86) {
    return std::get<Memory>(instruction_of(text, isa).memory_operand()->value);
}

TEST(Assembly, ALineIsCutIntoItsStatements) {
    const std::vector<Line> lines = parse_assembly(
        "1: lock; incl (%rax); jnz 1b # not; this\n\t.string \"a;b, #c\", \"\\\"\"\n/* nor\nthis "
        "*/\n",
        HostIsa::kX86);
    ASSERT_EQ(lines.size(), 6U);
    EXPECT_EQ(lines[0].as<Label>()->name, "1");
    EXPECT_EQ(lines[1].as<Instruction>()->prefix, Prefix::kLock);
    EXPECT_EQ(lines[1].as<Instruction>()->mnemonic, "incl");
    EXPECT_EQ(lines[2].as<Instruction>()->target(), "1b");
    EXPECT_THAT(lines[3].directive(".string")->arguments, ElementsAre("\"a;b, #c\"", "\"\\\"\""));
    EXPECT_TRUE(lines[4].as<std::monostate>() && lines[5].as<std::monostate>());
}

TEST(Assembly, X86AddressesAreTakenApart) {
    const Memory full = memory_of("\tmovl\t%fs:-8(%rbx,%r10d,4), %eax");
    EXPECT_EQ(full.segment, "fs");
    EXPECT_EQ(full.displacement.number, -8);
    EXPECT_EQ(full.base->number, 3);
    EXPECT_EQ(std::tuple(full.index->number, full.index->bytes, full.scale), std::tuple(10, 4, 4));

    const Memory global = memory_of("\tmovq\t16+table@GOTPCREL(%rip), %rax");
    EXPECT_TRUE(global.is_based_on(File::kProgramCounter));
    EXPECT_EQ(global.displacement.symbol, "table");
    EXPECT_EQ(global.displacement.relocation, "GOTPCREL");

    EXPECT_FALSE(memory_of("\tleaq 0(,%rax,8), %rdx").base);
    EXPECT_EQ(memory_of("\tmovl $1, 0x1000").displacement.number, 4096);
    EXPECT_TRUE(memory_of("\tcall *8(%rsp)").is_based_on(File::kStackPointer));
    EXPECT_EQ(instruction_of("\tcall\tf@PLT").target(), "f");
    EXPECT_EQ(instruction_of("\tfadd %st(1), %st").memory_operand(), nullptr);
}

// The widths are those of Intel's manual.
TEST(Assembly, X86AccessesHaveTheirWidthAndDirection) {
    using enum Access;
    for (const auto& [text, access, bytes] : {
             std::tuple{"movzbl (%rax), %eax", kRead, 1U},
             {"movslq (%rax), %rax", kRead, 4U},
             {"mov %bx, (%rax)", kWrite, 2U},
             {"shll %cl, (%rax)", kUpdate, 4U},
             {"setl (%rax)", kWrite, 1U},
             {"cmovl (%rax), %rcx", kRead, 8U},
             {"cmpb $0, (%rax)", kRead, 1U},
             {"divq (%rax)", kRead, 8U},
             {"xchgl (%rax), %ecx", kUpdate, 4U},
             {"cvtsi2sdl (%rax), %xmm0", kRead, 4U},
             {"cvtps2pd (%rax), %xmm0", kRead, 8U},
             {"pextrw $1, %xmm0, (%rax)", kWrite, 2U},
             {"vmovdqu %ymm0, (%rax)", kWrite, 32U},
             {"vfmadd231sd (%rax), %xmm1, %xmm0", kRead, 8U},
             {"fistpll (%rax)", kWrite, 8U},
         }) {
        const Instruction instruction = instruction_of(text);
        EXPECT_EQ(std::pair(instruction.access, instruction.bytes), std::pair(access, bytes))
            << text;
    }
    EXPECT_TRUE(instruction_of("rep stosq").has_implied_address);
    EXPECT_FALSE(instruction_of("nopw 0(%rax,%rax)").may_touch_memory());
}

TEST(Assembly, ArmAddressesAreTakenApart) {
    const Memory indexed = memory_of("\tldr\tw0, [x19, w1, uxtw 2] // a, b", HostIsa::kArm);
    EXPECT_EQ(std::tuple(indexed.base->number, indexed.index->bytes, indexed.scale),
              std::tuple(19, 4, 4));
    EXPECT_EQ(indexed.extension, "uxtw");

    const Memory global = memory_of("\tstr\tx0, [x1, #:lo12:table+8]", HostIsa::kArm);
    EXPECT_EQ(global.displacement.relocation, "lo12");
    EXPECT_EQ(global.displacement.symbol, "table");
    EXPECT_FALSE(global.moves_base);

    const Memory push = memory_of("\tstp\tx29, x30, [sp, #-32]!", HostIsa::kArm);
    EXPECT_TRUE(push.is_based_on(File::kStackPointer) && push.moves_base);
    EXPECT_EQ(push.displacement.number, -32);
    EXPECT_TRUE(memory_of("\tld1\t{v0.s}[1], [x0], 4", HostIsa::kArm).moves_base);
    EXPECT_EQ(instruction_of("\tldaddalh w0, w1, [x2]", HostIsa::kArm).access, Access::kUpdate);
    EXPECT_EQ(instruction_of("\ttbnz\tw0, #31, .L4", HostIsa::kArm).target(), ".L4");
}

TEST(Assembly, AnyTextParsesAndNoneOfItIsLost) {
    const std::string_view pieces[] = {
        "movl", "ldr", "rep", "call", ".loc", "%rax", "%", "x1", "%st(", " ", " ",
        ",",    ";",   ":",   "(",    ")",    "[",    "]", "{",  "!",    "#", "//",
        "/*",   "*/",  "*",   "$",    "\"",   "\\",   "'", "=",  "8",    "@", "\n"};
    std::mt19937 random(5);
    for (int round = 0; round < 4000; ++round) {
        std::string text;
        for (int piece = 0; piece < 10; ++piece) {
            text += pieces[random() % std::size(pieces)];
        }
        std::string joined;
        for (const Line& line : parse_assembly(text, round % 2 ? HostIsa::kX86 : HostIsa::kArm)) {
            joined += line.text;
        }
        std::erase(text, '\n');
        ASSERT_EQ(joined, text);
    }
}

TEST(Breakpoints, ALineInAnotherFileGetsAnInstructionBeforeIt) {
    EXPECT_EQ(with_room_for_breakpoints("\t.loc 1 7\n\t.loc 1 8\n\t.loc 2 3\n"
                                        "\t.section\t.text.unlikely,\"ax\"\n"),
              "\t.loc 1 7\n\t.loc 1 8\n\tnop\n\t.loc 2 3\n\t.section\t.late.unlikely,\"ax\"\n");
    EXPECT_EQ(with_room_for_breakpoints("\t.loc 1 7\n.LBE1:\n.LBB2:\n.LVL3:\n.LBI2:\n\t.loc 2 3\n"),
              "\t.loc 1 7\n.LBE1:\n\tnop\n.LBB2:\n.LVL3:\n.LBI2:\n\t.loc 2 3\n");
    const std::string call = "\t.loc 1 7\n.LBB2:\n\t.loc 2 3\n";
    EXPECT_TRUE(with_room_for_breakpoints(call + call).ends_with(".LBB2:\n\tnop\n\t.loc 2 3\n"));
}

}  // namespace
}  // namespace sunfleck::jit
