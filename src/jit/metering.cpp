#include "jit/metering.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <vector>

#include "jit/errors.hpp"
#include "jit/probes.hpp"
#include "sim/clock.hpp"

namespace sunfleck::jit {
namespace {

using Flow = Instruction::Flow;
using std::to_string;

/// Code that the compiler's coverage call stands for.
struct Block {
    size_t line = 0;
    std::vector<std::string_view> labels;
    size_t first = 0;  ///< Its range of instructions.
    size_t end = 0;
    unsigned function = 0;
    std::vector<std::string_view> slots_read;
    unsigned cycles = 0;
    bool shared = false;
    bool leaves_state = false;
    bool spins = false;
};

class Emitter {
public:
    explicit Emitter(HostIsa isa) : x86_(isa == HostIsa::kX86) {}

    std::string charge(const Block& block) const {
        const unsigned cycles = std::clamp(block.cycles, 1U, x86_ ? ~0U : 4095U);
        if (block.spins) {
            return (x86_ ? "\tmovl $" + to_string(cycles) + ", %edi\n"
                         : "\tmov w0, " + to_string(cycles) + "\n") +
                   call(offsetof(MeterHooks, spin));
        }
        const std::string limit = to_string(block.shared ? offsetof(engine::Clock, limit)
                                                         : offsetof(engine::Clock, private_limit));
        const std::string done = ".Lmetered" + to_string(block.line);
        const std::string test =
            x86_ ? "\tmovq .Lmeter(%rip), %rax\n\tmovq %fs:(%rax), %rax\n\tmovq (%rax), %rcx\n"
                   "\taddq $" +
                       to_string(cycles) +
                       ", %rcx\n\tmovq %rcx, (%rax)\n"
                       "\tcmpq " +
                       limit + "(%rax), %rcx\n\tjb " + done + "\n"
                 : "\tadrp x9, .Lmeter\n\tldr x9, [x9, :lo12:.Lmeter]\n\tmrs x10, tpidr_el0\n"
                   "\tldr x9, [x10, x9]\n\tldr x10, [x9]\n\tadd x10, x10, " +
                       to_string(cycles) + "\n\tstr x10, [x9]\n\tldr x11, [x9, " + limit +
                       "]\n\tcmp x10, x11\n\tb.lo " + done + "\n";
        return test +
               call(block.shared ? offsetof(MeterHooks, yield)
                                 : offsetof(MeterHooks, yield_from_private_code)) +
               done + ":";
    }

    std::string call(size_t hook) const {
        const std::string address = ".Lmeter+" + to_string(hook);
        return x86_ ? "\tcall *" + address + "(%rip)\n"
                    : "\tadrp x9, " + address + "\n\tldr x9, [x9, :lo12:" + address +
                          "]\n\tblr x9\n";
    }

    /// The hooks, and stand-ins that drop destructors of globals: a kernel never exits.
    static std::string trailer() {
        return "\t.section sunfleck_hooks,\"aw\"\n\t.p2align 3\n\t.globl sunfleck_meter\n"
               "sunfleck_meter:\n.Lmeter:\n\t.zero " +
               to_string(sizeof(MeterHooks)) +
               "\n\t.globl __dso_handle\n\t.hidden __dso_handle\n__dso_handle:\n\t.zero 8\n"
               "\t.text\n\t.p2align 2\n\t.globl __cxa_atexit\n\t.hidden __cxa_atexit\n"
               "__cxa_atexit:\n\tret\n";
    }

private:
    bool x86_;
};

class Pass {
public:
    Pass(std::string_view assembly, HostIsa isa) : isa_(isa), emitter_(isa) {
        for (size_t start = 0, end = 0; start < assembly.size(); start = end + 1) {
            end = std::min(assembly.find('\n', start), assembly.size());
            lines_.push_back(assembly.substr(start, end - start));
        }
    }

    MeteredAssembly run(bool probed) {
        for (size_t line = 0; line < lines_.size(); ++line) {
            read(line);
        }
        for (Block& block : blocks_) {
            for (size_t index = block.first; index < block.end; ++index) {
                block.cycles += code_[index].cycles + slot_cycles(block, code_[index]);
            }
            replacements_[block.line] =
                unmetered_.contains(block.function) ? "" : emitter_.charge(block);
        }
        Probes probes;
        for (size_t line = 0; line < lines_.size(); ++line) {
            if (probed) {
                result_.text += probes.before(std::span(lines_).subspan(line));
            }
            const auto replacement = replacements_.find(line);
            result_.text += replacement == replacements_.end() ? lines_[line] : replacement->second;
            result_.text += '\n';
        }
        result_.text += Emitter::trailer() + (probed ? probes.trailer() : "");
        return std::move(result_);
    }

private:
    void read(size_t line) {
        std::string_view text = lines_[line];
        text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
        const std::string_view word = text.substr(0, text.find_first_of(" \t"));
        if (word.empty() || word.starts_with('#') || word.starts_with("//")) {
            return;
        }
        if (word.starts_with(".Lsunfleck_unmetered")) {
            unmetered_.insert(function_);
        } else if (word.ends_with(':')) {
            labels_.push_back(word.substr(0, word.size() - 1));
        } else if (word.starts_with('.')) {
            read_directive(line, word, text.substr(word.size()));
        } else {
            read_instruction(line, decode(isa_, text));
        }
    }

    void read_directive(size_t line, std::string_view name, std::string_view operands) {
        char* rest = nullptr;
        if (name == ".loc") {
            file_ = std::strtoul(operands.data(), &rest, 10);
            source_line_ = std::strtoul(rest, nullptr, 10);
        } else if (name == ".cfi_startproc") {
            ++function_;
        } else if (name == ".file") {
            const size_t close = operands.rfind('"');
            const size_t open = operands.rfind('"', close - 1);
            files_[std::strtoul(operands.data(), &rest, 10)] =
                operands.substr(open + 1, close - open - 1);
        } else if (name == ".section" && operands.find(".init_array") == 1) {
            replacements_[line] = "\t.section sunfleck_init,\"aw\"";
        }
    }

    void read_instruction(size_t line, const Instruction& instruction) {
        if (instruction.unsupported != nullptr) {
            throw InstructionError(std::string(files_[file_]) + ":" + to_string(source_line_) +
                                   ": " + instruction.unsupported +
                                   ", which halts the card's CPUs. Work the value out on the host "
                                   "or at compile time, or use the vector unit");
        }
        code_.push_back(instruction);
        if (is_coverage_call(instruction)) {
            block_ = &blocks_.emplace_back(Block{.line = line,
                                                 .labels = std::move(labels_),
                                                 .first = code_.size(),
                                                 .function = function_});
            labels_.clear();
            return;
        }
        ++result_.instructions;
        if (instruction.flow == Flow::kJump && is_among(labels_, instruction.target)) {
            replacements_[line] =
                emitter_.call(offsetof(MeterHooks, loop_forever)) + std::string(lines_[line]);
        }
        labels_.clear();
        if (block_ == nullptr) {
            return;
        }
        block_->end = code_.size();
        note_slot(instruction);
        block_->shared |= instruction.touches_shared_memory;
        block_->leaves_state |= instruction.leaves_state;
        if (instruction.flow != Flow::kNext && instruction.flow != Flow::kCall) {
            block_->spins = !block_->leaves_state && is_among(block_->labels, instruction.target);
            block_ = nullptr;
        }
    }

    static bool is_coverage_call(const Instruction& instruction) {
        return instruction.flow == Flow::kCall && instruction.target == "__sanitizer_cov_trace_pc";
    }

    // The host has few registers that survive the coverage calls, so it keeps on the stack much
    // that the card would not. A slot counts as a real variable, as a volatile one is, only if some
    // block of the function updates it: reads it, and then writes it.
    void note_slot(const Instruction& instruction) {
        if (instruction.reads_slot) {
            block_->slots_read.push_back(instruction.stack_slot);
        }
        if (instruction.writes_slot && is_among(block_->slots_read, instruction.stack_slot)) {
            variables_.emplace(block_->function, instruction.stack_slot);
        }
    }

    unsigned slot_cycles(const Block& block, const Instruction& instruction) const {
        return variables_.contains({block.function, instruction.stack_slot})
                   ? (instruction.reads_slot ? kLoadCycles : 0) +
                         (instruction.writes_slot ? kStoreCycles : 0)
                   : 0;
    }

    static bool is_among(const std::vector<std::string_view>& labels, std::string_view label) {
        return std::find(labels.begin(), labels.end(), label) != labels.end();
    }

    HostIsa isa_;
    Emitter emitter_;
    std::vector<std::string_view> lines_;
    std::map<size_t, std::string> replacements_;
    std::vector<std::string_view> labels_;  // Those since the last instruction.
    std::vector<Instruction> code_;
    std::vector<Block> blocks_;
    unsigned function_ = 0;
    std::set<unsigned> unmetered_;
    std::set<std::pair<unsigned, std::string_view>> variables_;
    Block* block_ = nullptr;  // The last of `blocks_`, while it is open.
    std::map<unsigned long, std::string_view> files_;
    unsigned long file_ = 0;
    unsigned long source_line_ = 0;
    MeteredAssembly result_;
};

}  // namespace

MeteredAssembly meter(std::string_view assembly, HostIsa isa, bool probed) {
    return Pass(assembly, isa).run(probed);
}

}  // namespace sunfleck::jit
