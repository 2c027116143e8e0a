// On x86-64 the window's base is in %gs, and an operand with 32-bit registers wraps at 4 GiB:
// `4(%rdi)` becomes `%gs:4(%edi)`, at no cost in speed.
#include <fmt/format.h>

#include "jit/assembly_syntax.hpp"
#include "jit/gates.hpp"
#include "jit/window_pass.hpp"

namespace sunfleck::jit {
namespace {

std::string low_half(const Register& whole) {
    constexpr const char* kNames[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    return whole.file == Register::File::kVector
               ? fmt::format("%{}mm{}", "xyz"[whole.bytes / 32], whole.number)  // A gather's index.
           : whole.number < 8 ? fmt::format("%e{}", kNames[whole.number])
                              : fmt::format("%r{}d", whole.number);
}

class X86WindowPass final : public WindowPass {
public:
    X86WindowPass() : WindowPass(kFramePointer) {}

private:
    using File = Register::File;
    static constexpr uint8_t kFramePointer = 5;

    std::optional<uint8_t> unwinder_register(std::string_view name) const override {
        // g++ gives DWARF's numbers, which are the processor's from 8 on.
        return name == "6" || name == "%rbp" ? kFramePointer
               : name == "7"                 ? 4
               : name.starts_with('%')       ? syntax::number_after("%r", name, 16).value_or(4)
                                             : syntax::number_after("", name, 16);
    }

    std::string rewrite_instruction(std::span<const Line> lines) override {
        const Line& line = lines[0];
        const Instruction& instruction = *line.as<Instruction>();
        if (instruction.work == Work::kReturn) {
            return checked_return(line);
        }
        if (const auto word = host_call_of(instruction.target());
            word && instruction.work == Work::kCall) {
            return fmt::format("\tcall *{}(%rip)", *word);  // It saves the jump in the gate.
        }
        if (instruction.changes_flow()) {
            return instruction.target().empty() && instruction.work != Work::kBranch
                       ? through_pointer(instruction)
                       : std::string(line.text);
        }
        if (instruction.has_implied_address) {
            return with_true_addresses(line);
        }
        if (instruction.operands.empty()) {
            return std::string(line.text);
        }
        const Register* result = instruction.operands.back().as<Register>();
        const bool reads_stack = reads_stack_address(instruction);
        if (result != nullptr && result->file == File::kStackPointer && !reads_stack &&
            (instruction.work == Work::kMove || instruction.work == Work::kAddress)) {
            return stack_pointer_restored(instruction);
        }
        if (result != nullptr && instruction.work == Work::kCompare && instruction.bytes == 8 &&
            (reads_stack || is_stack_register(*result))) {
            return in_32_bits("cmpl", instruction);
        }
        if (reads_stack && (result == nullptr ||
                            !(is_stack_register(*result) || becomes_frame_base(lines, *result)))) {
            return stack_address_shortened(line);
        }
        return access(line);
    }

    /// Whether it uses the stack's true address as a number.
    bool reads_stack_address(const Instruction& instruction) const {
        const Operand& source = instruction.operands[0];
        if (const Memory* memory = source.as<Memory>()) {
            return instruction.work == Work::kAddress &&
                   ((memory->base && is_stack_register(*memory->base)) ||
                    (memory->index && is_stack_register(*memory->index)));
        }
        const Register* used = source.as<Register>();
        return used != nullptr && used->bytes == 8 && is_stack_register(*used) &&
               (instruction.operands.size() > 1 || instruction.mnemonic.starts_with("push"));
    }

    /// An operand's text inside the window, and what must come before its instruction.
    struct Place {
        std::string before;
        std::string text;
    };

    Place place_of(const Operand& operand, uint32_t extra = 0) {
        const Memory* memory = operand.as<Memory>();
        if (memory == nullptr) {
            return {"", std::string(operand.text)};
        }
        const Value& offset = memory->displacement;
        if (memory->is_based_on(File::kProgramCounter)) {
            const std::string value = offset.relocation.starts_with("GOTPCREL")
                                          ? slot_of(offset.symbol)
                                          : std::string(offset.text);
            return {blank_for(fmt::format("{}+{}", value, extra)),
                    fmt::format("%gs:{:#x}", kBlankOnX86)};
        }
        const std::string displacement =
            offset.number ? fmt::to_string(static_cast<int32_t>(*offset.number + extra))
                          : fmt::format("{}+{}", offset.text.empty() ? "0" : offset.text, extra);
        if (!memory->base && !memory->index) {
            // Without a register to say so, a prefix keeps a negative address from widening.
            return {displacement.starts_with('-') ? "\taddr32" : "", "%gs:" + displacement};
        }
        // A constant index far outside a local array could reach the next core's window.
        constexpr uint32_t kNearStack = 1 << 20;
        if (memory->is_based_on(File::kStackPointer) && !memory->index &&
            static_cast<uint32_t>(offset.number.value_or(0)) + kNearStack < 2 * kNearStack) {
            return {"", displacement + "(%rsp)"};
        }
        return {"", fmt::format("%gs:{}({}{})", displacement,
                                memory->base ? low_half(*memory->base) : "",
                                memory->index
                                    ? fmt::format(",{},{}", low_half(*memory->index), memory->scale)
                                    : "")};
    }

    std::string access(const Line& line) {
        const Instruction& instruction = *line.as<Instruction>();
        const Operand* operand = instruction.memory_operand();
        if (operand == nullptr || instruction.work == Work::kNothing) {
            return std::string(line.text);
        }
        const Memory& memory = *operand->as<Memory>();
        if (instruction.work == Work::kAddress) {
            return !memory.is_based_on(File::kProgramCounter)
                       ? std::string(line.text)
                       : blank_for(memory.displacement.text) +
                             fmt::format("\tmovl ${:#x}, {}", kBlankOnX86,
                                         low_half(*instruction.operands.back().as<Register>()));
        }
        if (instruction.mnemonic.starts_with("movabs")) {  // Its address has all 64 bits.
            return spliced(line, operand->text,
                           fmt::format("%gs:({}) & 0xffffffff", memory.displacement.text));
        }
        const Place place = place_of(*operand);
        return place.before + " " + spliced(line, operand->text, place.text);
    }

    std::string in_32_bits(std::string_view mnemonic, const Instruction& instruction) {
        std::string before;
        std::vector<std::string> operands;
        for (const Operand& operand : instruction.operands) {
            const Place place = place_of(operand);
            const Register* used = operand.as<Register>();
            before += place.before;
            operands.push_back(used != nullptr && used->file != File::kVector ? low_half(*used)
                                                                              : place.text);
        }
        return fmt::format("{}\t{} {}, {}", before, mnemonic, operands.at(0), operands.at(1));
    }

    std::string stack_address_shortened(const Line& line) {
        const Instruction& instruction = *line.as<Instruction>();
        const Operand& last = instruction.operands.back();
        const Register* result = last.as<Register>();
        if (instruction.operands.size() == 1) {  // A push.
            return fmt::format("{}\n\tmovl $0, 4(%rsp)", line.text);
        }
        if (result == nullptr) {
            if (instruction.work == Work::kCompare) {
                return in_32_bits("cmpl", instruction);
            }
            const std::string store = access(line);
            const Place high_half = place_of(last, 4);
            return fmt::format("{}\n{}\tmovl $0, {}", store, high_half.before, high_half.text);
        }
        if (result->file == File::kVector) {
            return in_32_bits("movd", instruction);
        }
        if (instruction.mnemonic.starts_with("sub")) {  // A distance, which may be negative.
            return fmt::format("{}\n\tmovslq {}, {}", in_32_bits("subl", instruction),
                               low_half(*result), last.text);
        }
        return fmt::format("{0}\n\tmovl {1}, {1}", line.text, low_half(*result));
    }

    // The high half of %rsp is the window's base. Going through the stack keeps the flags.
    static std::string widened(std::string_view low, std::string_view into) {
        return fmt::format("\tpushq %rsp\n\tmovl {}, (%rsp)\n\tpopq {}\n", low, into);
    }

    /// From a 32-bit copy, as at the end of the scope of an array of variable length.
    std::string stack_pointer_restored(const Instruction& instruction) {
        const Operand& source = instruction.operands[0];
        if (const Register* saved = source.as<Register>()) {
            return widened(low_half(*saved), "%rsp");
        }
        const Place place = instruction.work == Work::kAddress ? Place{"", std::string(source.text)}
                                                               : place_of(source);
        return fmt::format(
            "\tpushq %rax\n{}\t{} {}, %rax\n\tpushq %rsp\n\tmovl %eax, (%rsp)\n"
            "\tmovq 8(%rsp), %rax\n\tpopq %rsp",
            place.before, instruction.mnemonic, place.text);
    }

    /// String instructions take no segment for their target. They move step by step, so one that
    /// runs too far meets a hole in the window before it can leave it.
    static std::string with_true_addresses(const Line& line) {
        const std::string_view name = line.as<Instruction>()->mnemonic;
        std::vector<std::string_view> pointers;
        if (name.starts_with("xlat")) {
            pointers = {"bx"};
        } else if (name.starts_with("movs") || name.starts_with("cmps")) {
            pointers = {"si", "di"};
        } else {
            pointers = {name.starts_with("lods") ? "si" : "di"};
        }
        std::string text(line.text);
        for (const std::string_view pointer : pointers) {
            text = fmt::format("{0}{1}\n\tmovl %e{2}, %e{2}",
                               widened(fmt::format("%e{}", pointer), fmt::format("%r{}", pointer)),
                               text, pointer);
        }
        return text;
    }

    std::string through_pointer(const Instruction& instruction) {
        const Operand& pointer = instruction.operands.at(0);
        const char* const goes = instruction.work == Work::kCall ? "call" : "jmp";
        const Place place = place_of(pointer);
        return fmt::format("{}\tpushq {}\n\tcall .Lresolve\n\tleaq 8(%rsp), %rsp\n\t{} *-8(%rsp)",
                           place.before, place.text, goes);
    }

    // %r11 is free at a return. The 0 ends a backtrace, which could only be wrong from there on.
    std::string checked_return(const Line& line) {
        return fmt::format(
            "\tmovq (%rsp), %r11\n\tsubq {start}(%rip), %r11\n\tcmpq {bytes}(%rip), %r11\n"
            "\tjb {label}\n\tpushq $0\n\tcall *{spoilt}(%rip)\n{label}:\n{line}",
            fmt::arg("start", hook_at(offsetof(MeterHooks, code_start))),
            fmt::arg("bytes", hook_at(offsetof(MeterHooks, code_bytes))),
            fmt::arg("spoilt", hook_at(offsetof(MeterHooks, spoilt_return))),
            fmt::arg("label", new_label()), fmt::arg("line", line.text));
    }

    // .Lresolve turns the 32-bit address above its return address into a true one, or into 0.
    std::string routines() const override {
        return fmt::format(
            ".Lresolve:\n\t.cfi_startproc\n\tpushq %rax\n\t.cfi_adjust_cfa_offset 8\n"
            "\tmovl 16(%rsp), %eax\n\tsubq {0}(%rip), %rax\n"
            "\tmovq $0, 16(%rsp)\n\tcmpq {1}(%rip), %rax\n\tjae 1f\n"
            "\taddq {2}(%rip), %rax\n\tmovq %rax, 16(%rsp)\n1:\tpopq %rax\n"
            "\t.cfi_adjust_cfa_offset -8\n\tret\n\t.cfi_endproc\n",
            hook_at(offsetof(MeterHooks, code_address)), hook_at(offsetof(MeterHooks, code_bytes)),
            hook_at(offsetof(MeterHooks, code_start)));
    }
};

}  // namespace

std::unique_ptr<WindowPass> make_x86_window_pass() { return std::make_unique<X86WindowPass>(); }

}  // namespace sunfleck::jit
