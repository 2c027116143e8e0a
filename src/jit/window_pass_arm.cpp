// On AArch64 the window's base is in x28, and each address is worked out in x27. The compiler is
// told to leave both alone.
#include <fmt/format.h>

#include "jit/assembly_syntax.hpp"
#include "jit/gates.hpp"
#include "jit/window_pass.hpp"

namespace sunfleck::jit {
namespace {

std::string word_register(const Register& whole) {
    return whole.file == Register::File::kStackPointer ? "wsp"
           : whole.number == 31                        ? "wzr"
                                                       : fmt::format("w{}", whole.number);
}

/// `table+8`, from `:lo12:table+8`.
std::string_view without_relocation(const Value& value) {
    return value.text.substr(value.relocation.empty() ? 0 : value.relocation.size() + 2);
}

class ArmWindowPass final : public WindowPass {
public:
    ArmWindowPass() : WindowPass(29) {}

private:
    using File = Register::File;

    std::optional<uint8_t> unwinder_register(std::string_view name) const override {
        const bool has_letter = name.starts_with('w') || name.starts_with('x');
        return syntax::number_after("", name.substr(has_letter ? 1 : 0), 32).value_or(31);
    }

    std::string rewrite_instruction(std::span<const Line> lines) override {
        const Line& line = lines[0];
        const Instruction& instruction = *line.as<Instruction>();
        const std::vector<Operand>& operands = instruction.operands;
        if (instruction.work == Work::kReturn) {
            return checked_return(line);
        }
        if (instruction.mnemonic == "br" || instruction.mnemonic == "blr") {
            return through_pointer(instruction);
        }
        if (instruction.memory_operand() != nullptr) {
            return access(line);
        }
        const Register* result = operands.size() < 2 ? nullptr : operands[0].as<Register>();
        if (result == nullptr || result->bytes != 8 || result->file == File::kVector ||
            instruction.changes_flow()) {
            return std::string(line.text);
        }
        if (instruction.mnemonic == "adrp" || instruction.mnemonic == "adr") {
            return address_of_symbol(instruction);
        }
        const bool reads_stack =
            std::any_of(operands.begin() + 1, operands.end(), [&](const Operand& operand) {
                return operand.as<Register>() != nullptr &&
                       is_stack_register(*operand.as<Register>());
            });
        if (instruction.work == Work::kCompare) {
            return (reads_stack || is_stack_register(*result)) &&
                           operands[1].as<Register>() != nullptr
                       ? fmt::format("\tcmp {}, {}", word_register(*result),
                                     word_register(*operands[1].as<Register>()))
                       : std::string(line.text);
        }
        if (result->file == File::kStackPointer && !reads_stack) {
            return spliced(line, operands[0].text, "x27") + "\n\tadd sp, x28, w27, uxtw";
        }
        if (reads_stack && !is_stack_register(*result) && !becomes_frame_base(lines, *result)) {
            return fmt::format("{0}\n\tmov {1}, {1}", line.text, word_register(*result));
        }
        return std::string(line.text);
    }

    std::string address_of_symbol(const Instruction& instruction) {
        const Operand& operand = instruction.operands[1];
        const Value value = syntax::parse_value(operand.text);
        return blank_for(value.relocation == "got" ? slot_of(value.symbol)
                                                   : std::string(without_relocation(value)),
                         instruction.mnemonic == "adrp") +
               fmt::format("\tmovz {0}, 0\n\tmovk {0}, 0, lsl 16",
                           word_register(*instruction.operands[0].as<Register>()));
    }

    std::string access(const Line& line) {
        const Instruction& instruction = *line.as<Instruction>();
        const Operand& operand = *instruction.memory_operand();
        const Memory& memory = *operand.as<Memory>();
        if (memory.is_based_on(File::kStackPointer) && !memory.index) {
            return std::string(line.text);
        }
        const std::string base = word_register(*memory.base);
        const Value& offset = memory.displacement;
        std::string text;
        if (memory.index) {
            text = fmt::format("\tadd w27, {}, {}, uxtw {}\n", base, word_register(*memory.index),
                               std::countr_zero(memory.scale));
        } else if (!offset.relocation.empty()) {
            text = fmt::format("\tadd w27, {}, :lo12:{}\n", base,
                               offset.relocation == "got_lo12"
                                   ? slot_of(offset.symbol)
                                   : std::string(without_relocation(offset)));
        } else {
            text = fmt::format("\tmov w27, {}\n\tadd w27, {}, w27\n",
                               offset.text.empty() ? "0" : offset.text, base);
        }
        const Operand& last = instruction.operands.back();
        text += "\tadd x27, x28, w27, uxtw\n" +
                spliced(line, {operand.text.begin(), last.text.end()}, "[x27]");
        if (!memory.moves_base) {
            return text;
        }
        return text + fmt::format("\n\tmov x27, {1}\n\tadd x{0}, x{0}, x27", memory.base->number,
                                  &last != &operand ? last.text : offset.text);
    }

    /// Loads a member of the hooks into x27. Between two such loads no other register is free.
    static std::string load_hook(size_t offset) {
        return fmt::format("\tadrp x27, {0}\n\tldr x27, [x27, :lo12:{0}]\n", hook_at(offset));
    }

    // x16 is kept on the stack meanwhile: a jump table's cases may use any register.
    static std::string through_pointer(const Instruction& instruction) {
        return fmt::format(
            "\tstr x16, [sp, -16]!\n\tmov w16, {}\n{}\tsub x16, x16, x27\n{}\tcmp x16, x27\n"
            "{}\tadd x27, x27, x16\n\tcsel x27, x27, xzr, lo\n\tldr x16, [sp], 16\n\t{} x27",
            word_register(*instruction.operands.at(0).as<Register>()),
            load_hook(offsetof(MeterHooks, code_address)),
            load_hook(offsetof(MeterHooks, code_bytes)),
            load_hook(offsetof(MeterHooks, code_start)), instruction.mnemonic);
    }

    std::string checked_return(const Line& line) {
        return fmt::format(
            "{0}\tsub x16, x30, x27\n{1}\tcmp x16, x27\n\tb.lo {3}\n{2}\tblr x27\n{3}:\n{4}",
            load_hook(offsetof(MeterHooks, code_start)),
            load_hook(offsetof(MeterHooks, code_bytes)),
            load_hook(offsetof(MeterHooks, spoilt_return)), new_label(), line.text);
    }

    std::string routines() const override { return ""; }
};

}  // namespace

std::unique_ptr<WindowPass> make_arm_window_pass() { return std::make_unique<ArmWindowPass>(); }

}  // namespace sunfleck::jit
