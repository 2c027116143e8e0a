#include "jit/instruction.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "jit/assembly_text.hpp"

namespace sunfleck::jit {
namespace {

using Flow = Instruction::Flow;
using Text = std::string_view;

// From the same source: a division takes 6 to 33. A branch includes its comparison, and is 1 when
// predicted and 5 when not. Jumps and copies between registers are mostly the host's own.
constexpr unsigned kBranchCycles = 2;
constexpr unsigned kMultiplyCycles = 2;
constexpr unsigned kDivideCycles = 16;
constexpr const char* kFloatDivide = "a floating-point division";
constexpr const char* kSquareRoot = "a floating-point square root";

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

void access(Instruction& instruction, Text place, bool reads, bool writes, bool is_stack_slot) {
    if (is_stack_slot) {
        instruction.stack_slot = place;
        instruction.reads_slot = reads;
        instruction.writes_slot = writes;
    } else if (!contains(place, "sunfleck_host")) {  // On the card, the calls are inline code.
        instruction.cycles += (reads ? kLoadCycles : 0) + (writes ? kStoreCycles : 0);
    }
}

Instruction decode_x86(Text name, Text operands) {
    if (name.starts_with("call")) {
        return call_of(operands);
    }
    if (name.starts_with("j")) {
        return name.starts_with("jmp") ? Instruction{Flow::kJump, operands, 0}
                                       : Instruction{Flow::kBranch, operands, kBranchCycles};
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
    if (only_reads || (moves && (in_memory || operands.starts_with('%')))) {
        instruction.cycles = 0;
    }
    if (in_memory) {
        const size_t close = operands.find(')');
        const size_t start = operands.rfind(' ', operands.find('(')) + 1;
        access(instruction, operands.substr(start, close + 1 - start), !(moves && stores), stores,
               operands.substr(0, close).ends_with("%rsp"));
        instruction.touches_shared_memory =
            !contains(operands, "(%rsp") && !contains(operands, "(%rip");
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
        return {Flow::kJump, operands, 0};
    }
    const bool conditional =
        name.starts_with("b.") || starts_with_any(name, {"cb", "tbz", "tbnz"}) ||
        (name.size() == 3 && name[0] == 'b' &&
         contains("eq ne cs cc hs lo mi pl vs vc hi ls ge lt gt le", name.substr(1)));
    if (conditional) {
        return {Flow::kBranch, last_operand(operands), kBranchCycles};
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
    }
    const bool in_memory = starts_with_any(name, {"ld", "st"}) && contains(operands, "[");
    if (in_memory || name == "cmp" || name == "tst" || name == "adrp" ||
        (name == "mov" && starts_with_any(last_operand(operands), {"w", "x"}))) {
        instruction.cycles = 0;
    }
    if (in_memory) {
        const Text place = operands.substr(operands.find('['));
        access(instruction, place, name[0] == 'l', name[0] == 's', place.starts_with("[sp"));
    }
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
