// The host's instructions are not the card's, so these rules are a convention. The card's fitted
// constants were chosen with it, and any change here moves `sunfleck calibrate`.
//
// Jumps, comparisons and copies between registers are free, since they are mostly the host's own.
#include "jit/effect.hpp"

#include <algorithm>

namespace sunfleck::jit {
namespace {

using File = Register::File;

/// The effect of the work itself, apart from its operands.
Effect effect_of_work(Work work, const CpuModel& cpu) {
    const auto if_supported = [](std::optional<unsigned> cycles, const char* what) {
        return cycles ? Effect{.cycles = *cycles} : Effect{.unsupported = what};
    };
    switch (work) {
        case Work::kNothing:
        case Work::kCompare:
        case Work::kJump:
            return {.cycles = 0};
        case Work::kBranch:
            return {.cycles = cpu.branch_cycles};
        case Work::kMultiply:
            return {.cycles = cpu.multiply_cycles};
        case Work::kDivide:
            return {.cycles = cpu.divide_cycles};
        case Work::kFloatDivide:
            return if_supported(cpu.float_divide_cycles, "a floating-point division");
        case Work::kSquareRoot:
            return if_supported(cpu.square_root_cycles, "a floating-point square root");
        case Work::kCall:
            return {.leaves_state = true};
        case Work::kExchange:
            return {.touches_shared_memory = true, .leaves_state = true};
        default:
            return {};
    }
}

/// `slot` is empty unless the access is to a slot of the stack.
void add_access(Effect& effect, const CpuModel& cpu, std::string_view slot, bool reads,
                bool writes) {
    if (!slot.empty()) {
        effect.stack_slot = slot;
        effect.reads_slot = reads;
        effect.writes_slot = writes;
    } else {
        effect.cycles += (reads ? cpu.load_cycles : 0) + (writes ? cpu.store_cycles : 0);
    }
}

/// Whether the operand is charged as memory. A place in the x87 stack is, since the card keeps a
/// long double in memory.
bool is_charged_on_x86(const Operand& operand) {
    return operand.as<Memory>() != nullptr || operand.text.starts_with("%st(");
}

bool survives_x86_call(const Operand& operand) {
    const Register* used = operand.as<Register>();
    constexpr uint32_t kSaved = 1U << 3 | 1U << 5 | 0xF000U;  // %rbx, %rbp, %r12 to %r15.
    return used != nullptr && (used->file == File::kStackPointer ||
                               (used->file == File::kGeneral && (kSaved >> used->number & 1) != 0));
}

Effect effect_on_x86(const Instruction& instruction, const CpuModel& cpu) {
    // Whatever follows a prefix counts as a plain operation.
    const Work work = instruction.prefix == Prefix::kNone ? instruction.work : Work::kOther;
    Effect effect = effect_of_work(work, cpu);
    if (instruction.prefix == Prefix::kRepeat || instruction.prefix == Prefix::kLock) {
        effect.touches_shared_memory = effect.leaves_state = true;
    }
    const std::vector<Operand>& operands = instruction.operands;
    if (operands.empty()) {
        return effect;
    }
    const auto place = std::find_if(operands.begin(), operands.end(), is_charged_on_x86);
    const bool in_memory =
        place != operands.end() && work != Work::kAddress && work != Work::kNothing;
    // The last operand counts as written, even the only one of a push or a division.
    const bool has_result = work != Work::kCompare && work != Work::kNothing;
    const bool stores = in_memory && has_result && is_charged_on_x86(operands.back());
    if (work == Work::kMove && (in_memory || operands[0].text.starts_with('%'))) {
        effect.cycles = 0;
    }
    if (in_memory) {
        const Memory* memory = place->as<Memory>();
        const bool on_stack = memory != nullptr && memory->is_based_on(File::kStackPointer);
        const bool is_global = memory != nullptr && memory->is_based_on(File::kProgramCounter);
        const bool reads = !(work == Work::kMove && stores);
        const bool is_slot = on_stack && !memory->index;
        // The host reads its constants from memory, where the card would build them in a register.
        const bool is_local =
            cpu.local_word_cycles != 0 && !is_slot &&
            (on_stack || (is_global && !memory->displacement.symbol.starts_with(".L") &&
                          memory->displacement.relocation.empty()));
        if (is_local) {
            effect.cycles += cpu.local_word_cycles * (int{reads} + int{stores});
        } else {
            add_access(effect, cpu, is_slot ? place->text : "", reads, stores);
        }
        effect.touches_shared_memory |= !on_stack && (!is_global || is_local);
    }
    effect.leaves_state |= stores || (has_result && survives_x86_call(operands.back()));
    return effect;
}

bool survives_arm_call(const Operand& operand) {
    const Register* used = operand.as<Register>();
    return used != nullptr &&
           (used->file == File::kGeneral ? used->number >= 19 && used->number <= 30
                                         : used->file == File::kVector && used->number >= 8);
}

Effect effect_on_arm(const Instruction& instruction, const CpuModel& cpu) {
    const Work work = instruction.work;
    Effect effect = effect_of_work(work, cpu);
    const std::vector<Operand>& operands = instruction.operands;
    if (operands.empty()) {
        return effect;
    }
    const Register* source = operands.back().as<Register>();
    if (work == Work::kAddress ||
        (work == Work::kMove && source != nullptr && source->file == File::kGeneral)) {
        effect.cycles = 0;
    }
    if (instruction.access != Access::kNone) {
        const Operand& place = *instruction.memory_operand();
        const Memory& memory = *place.as<Memory>();
        const bool on_stack = memory.is_based_on(File::kStackPointer);
        const bool writes = instruction.access != Access::kRead;
        // With what is added to the base afterwards, so that a pop is not taken for a variable.
        const std::string_view spelling(place.text.begin(), operands.back().text.end());
        effect.cycles = 0;
        add_access(effect, cpu, on_stack ? spelling : "", instruction.access != Access::kWrite,
                   writes);
        effect.touches_shared_memory |= !on_stack && memory.displacement.relocation != "lo12";
        effect.leaves_state |= writes || memory.moves_base || instruction.mnemonic == "ldp";
    }
    const bool has_result = work != Work::kCompare && work != Work::kSetFlags;
    effect.leaves_state |= has_result && survives_arm_call(operands[0]);
    return effect;
}

}  // namespace

Effect effect_of(const Instruction& instruction, HostIsa isa, const CpuModel& cpu) {
    if (!instruction.changes_flow()) {
        Effect effect = isa == HostIsa::kX86 ? effect_on_x86(instruction, cpu)
                                             : effect_on_arm(instruction, cpu);
        effect.stores_beyond_stack =
            instruction.has_implied_address ||
            ((instruction.access == Access::kWrite || instruction.access == Access::kUpdate) &&
             !instruction.memory_operand()->as<Memory>()->is_based_on(File::kStackPointer));
        return effect;
    }
    Effect effect = effect_of_work(instruction.work, cpu);
    if (instruction.work == Work::kCall &&
        (instruction.target() == "sqrt" || instruction.target() == "sqrtf")) {
        effect.unsupported = effect_of_work(Work::kSquareRoot, cpu).unsupported;
    }
    return effect;
}

}  // namespace sunfleck::jit
