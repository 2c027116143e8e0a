#include "jit/instruction.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

namespace sunfleck::jit {
namespace {

using Flow = Instruction::Flow;
using Text = std::string_view;

// Blackhole's RISC-V CPUs, from Tenstorrent's ISA documentation. A division takes 6 to 33.
constexpr unsigned kLoadCycles = 2;
constexpr unsigned kMultiplyCycles = 2;
constexpr unsigned kDivideCycles = 16;
constexpr const char* kFloatDivide = "a floating-point division";
constexpr const char* kSquareRoot = "a floating-point square root";

bool starts_with_any(Text text, std::initializer_list<Text> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](Text prefix) { return text.starts_with(prefix); });
}

bool contains(Text text, Text part) { return text.find(part) != Text::npos; }

Text trimmed(Text text) {
    const size_t first = text.find_first_not_of(" \t");
    return first == Text::npos ? Text{}
                               : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

Text last_operand(Text operands) { return trimmed(operands.substr(operands.rfind(',') + 1)); }

Instruction call_of(Text target) {
    target = target.substr(0, target.find('@'));
    return {.flow = Flow::kCall,
            .target = target,
            .touches_shared_memory = true,
            .leaves_state = true,
            .unsupported = target == "sqrt" || target == "sqrtf" ? kSquareRoot : nullptr};
}

Instruction decode_x86(Text name, Text operands) {
    if (name.starts_with("call")) {
        return call_of(operands);
    }
    if (name.starts_with("j")) {
        return {.flow = name.starts_with("jmp") ? Flow::kJump : Flow::kBranch, .target = operands};
    }
    if (name.starts_with("ret")) {
        return {.flow = Flow::kReturn};
    }
    Instruction instruction;
    if (starts_with_any(name, {"divs", "divp", "fdiv"})) {
        instruction.unsupported = kFloatDivide;
    } else if (starts_with_any(name, {"sqrt", "fsqrt", "rsqrt", "rcps"})) {
        instruction.unsupported = kSquareRoot;
    } else if (starts_with_any(name, {"div", "idiv"})) {
        instruction.cycles = kDivideCycles;
    } else if (starts_with_any(name, {"mul", "imul"})) {
        instruction.cycles = kMultiplyCycles;
    }
    const bool moves = name.starts_with("mov");
    const bool only_reads = starts_with_any(name, {"cmp", "test", "ucomi", "comi", "nop"});
    const bool in_memory = contains(operands, "(") && !starts_with_any(name, {"lea", "nop"});
    const bool stores = in_memory && !only_reads && operands.ends_with(')');
    if (in_memory) {
        instruction.cycles = moves ? (stores ? 1 : kLoadCycles)
                                   : instruction.cycles + kLoadCycles + (stores ? 1 : 0);
        instruction.touches_shared_memory =
            !contains(operands, "(%rsp") && !contains(operands, "(%rip");
    } else if (moves && operands.starts_with('%')) {
        instruction.cycles = 0;  // A three-address machine with 31 registers needs no such copy.
    }
    if (starts_with_any(name, {"rep", "lock", "xchg"})) {
        instruction.touches_shared_memory = instruction.leaves_state = true;
    }
    const bool to_saved_register = starts_with_any(
        last_operand(operands), {"%rb", "%eb", "%b", "%r12", "%r13", "%r14", "%r15", "%rsp"});
    instruction.leaves_state |= stores || (to_saved_register && !only_reads);
    return instruction;
}

Instruction decode_arm(Text name, Text operands) {
    if (name == "bl" || name == "blr") {
        return call_of(operands);
    }
    if (name == "b" || name == "br") {
        return {.flow = Flow::kJump, .target = operands};
    }
    const bool conditional =
        name.starts_with("b.") || starts_with_any(name, {"cb", "tbz", "tbnz"}) ||
        (name.size() == 3 && name[0] == 'b' &&
         contains("eq ne cs cc hs lo mi pl vs vc hi ls ge lt gt le", name.substr(1)));
    if (conditional) {
        return {.flow = Flow::kBranch, .target = last_operand(operands)};
    }
    if (name.starts_with("ret")) {
        return {.flow = Flow::kReturn};
    }
    Instruction instruction;
    if (name == "fdiv") {
        instruction.unsupported = kFloatDivide;
    } else if (name == "fsqrt") {
        instruction.unsupported = kSquareRoot;
    } else if (name == "udiv" || name == "sdiv") {
        instruction.cycles = kDivideCycles;
    } else if (contains(name, "mul") || name == "madd" || name == "msub") {
        instruction.cycles = kMultiplyCycles;
    } else if (name.starts_with("ld")) {
        instruction.cycles = kLoadCycles;
    } else if (name == "mov" && starts_with_any(last_operand(operands), {"w", "x"})) {
        instruction.cycles = 0;
    }
    const bool in_memory = starts_with_any(name, {"ld", "st"});
    instruction.touches_shared_memory =
        in_memory && !contains(operands, "[sp") && !contains(operands, ":lo12:");
    const long written = operands.size() > 1 ? std::strtol(operands.data() + 1, nullptr, 10) : 0;
    const bool to_saved_register =
        starts_with_any(operands, {"w", "x"}) ? written >= 19 : written >= 8;
    const bool moves_its_base = in_memory && (contains(operands, "],") || contains(operands, "]!"));
    instruction.leaves_state =
        name.starts_with("st") || name == "ldp" || moves_its_base ||
        (to_saved_register && !starts_with_any(name, {"cmp", "cmn", "ccmp", "tst", "fcmp"}));
    return instruction;
}

}  // namespace

Instruction decode(HostIsa isa, Text text) {
    text = trimmed(text.substr(0, text.find(isa == HostIsa::kX86 ? "#" : "//")));
    const Text name = text.substr(0, text.find_first_of(" \t"));
    const Text operands = trimmed(text.substr(name.size()));
    return isa == HostIsa::kX86 ? decode_x86(name, operands) : decode_arm(name, operands);
}

}  // namespace sunfleck::jit
