#include "jit/metering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "jit/assembly_syntax.hpp"
#include "jit/effect.hpp"
#include "jit/errors.hpp"
#include "jit/probes.hpp"
#include "jit/window_pass.hpp"
#include "sim/clock.hpp"

namespace sunfleck::jit {
namespace {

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
    bool calls = false;
    bool leaves_state = false;
    bool spins = false;
    /// It stands for instructions of a coprocessor, whose time the host charges.
    bool is_self_timed = false;
    /// It changes nothing but registers and the stack.
    bool only_looks = true;
};

class Emitter {
public:
    explicit Emitter(HostIsa isa) : x86_(isa == HostIsa::kX86) {}

    std::string charge(const Block& block) const {
        const unsigned cycles = std::clamp(block.cycles, 1U, x86_ ? ~0U : 4095U);
        if (block.spins) {
            return fmt::format(fmt::runtime(x86_ ? "\tmovl ${}, %edi\n" : "\tmov w0, {}\n"),
                               cycles) +
                   call(offsetof(MeterHooks, spin));
        }
        constexpr std::string_view kX86 =
            "\tmovq .Lmeter(%rip), %rax\n\tmovq %fs:(%rax), %rax\n"
            "\tmovq (%rax), %rcx\n\taddq ${cycles}, %rcx\n\tmovq %rcx, (%rax)\n"
            "\tcmpq {limit}(%rax), %rcx\n\tjb .Lmetered{line}\n"
            "{call}.Lmetered{line}:";
        constexpr std::string_view kArm =
            "\tadrp x9, .Lmeter\n\tldr x9, [x9, :lo12:.Lmeter]\n"
            "\tmrs x10, tpidr_el0\n\tldr x9, [x10, x9]\n"
            "\tldr x10, [x9]\n\tadd x10, x10, {cycles}\n\tstr x10, [x9]\n"
            "\tldr x11, [x9, {limit}]\n\tcmp x10, x11\n\tb.lo .Lmetered{line}\n"
            "{call}.Lmetered{line}:";
        const size_t limit = block.shared  ? offsetof(sim::Clock, limit)
                             : block.calls ? offsetof(sim::Clock, call_limit)
                                           : offsetof(sim::Clock, private_limit);
        const bool is_private = !block.shared && !block.calls;
        const std::string past_limit =
            block.only_looks ? fmt::format(fmt::runtime(x86_ ? "\tmovl ${}, %esi\n\tcall .Llook\n"
                                                             : "\tmov w1, {}\n\tbl .Llook\n"),
                                           int{is_private})
            : !is_private    ? call(offsetof(MeterHooks, yield))
                             : call(offsetof(MeterHooks, yield_from_private_code));
        return fmt::format(fmt::runtime(x86_ ? kX86 : kArm), fmt::arg("cycles", cycles),
                           fmt::arg("limit", limit), fmt::arg("line", block.line),
                           fmt::arg("call", past_limit));
    }

    std::string check_after_call(size_t line) const {
        constexpr std::string_view kX86 =
            "\tmovq .Lmeter(%rip), %r11\n\tmovq %fs:(%r11), %r11\n\tcmpq $0, {limit}(%r11)\n"
            "\tjne .Lmetered{line}\n\tcall .Lreturned\n.Lmetered{line}:\n";
        constexpr std::string_view kArm =
            "\tadrp x9, .Lmeter\n\tldr x9, [x9, :lo12:.Lmeter]\n"
            "\tmrs x10, tpidr_el0\n\tldr x9, [x10, x9]\n\tldr x9, [x9, {limit}]\n"
            "\tcbnz x9, .Lmetered{line}\n\tbl .Lreturned\n.Lmetered{line}:\n";
        return fmt::format(fmt::runtime(x86_ ? kX86 : kArm),
                           fmt::arg("limit", offsetof(sim::Clock, limit)), fmt::arg("line", line));
    }

    std::string call(size_t hook) const {
        return x86_ ? fmt::format("\tcall *.Lmeter+{}(%rip)\n", hook)
                    : fmt::format(
                          "\tadrp x9, .Lmeter+{0}\n\tldr x9, [x9, :lo12:.Lmeter+{0}]\n\tblr x9\n",
                          hook);
    }

private:
    bool x86_;
};

class Pass {
public:
    Pass(std::string_view assembly, const CpuModel& cpu, HostIsa isa)
        : cpu_(cpu), isa_(isa), emitter_(isa), lines_(parse_assembly(assembly, isa)) {}

    MeteredAssembly run(Probing probing, std::span<const Import> imports) {
        const bool probed = probing != Probing::kNone;
        for (size_t line = 0; line < lines_.size(); ++line) {
            read(line);
        }
        find_blocks_that_act();
        for (Block& block : blocks_) {
            for (size_t index = block.first; index < block.end && !block.is_self_timed; ++index) {
                block.cycles += code_[index].cycles + slot_cycles(block, code_[index]);
            }
            block.cycles = std::lround(block.cycles * cpu_.scale);
            replacements_[block.line] =
                unmetered_.contains(block.function) ? "" : emitter_.charge(block);
        }
        Probes probes(probing);
        const std::unique_ptr<WindowPass> window = WindowPass::create(isa_);
        for (size_t line = 0; line < lines_.size(); ++line) {
            const std::span rest = std::span(lines_).subspan(line);
            if (probed) {
                result_.text += probes.before(rest);
            }
            const auto replacement = replacements_.find(line);
            result_.text +=
                replacement == replacements_.end() ? window->rewrite(rest) : replacement->second;
            result_.text += '\n';
            if (const auto call = calls_before_sharing_.find(line);
                call != calls_before_sharing_.end() && !unmetered_.contains(call->second)) {
                result_.text += emitter_.check_after_call(line);
            }
        }
        std::erase_if(mentioned_, [&](std::string_view name) { return defined_.contains(name); });
        result_.text +=
            window->trailer() + gates(isa_, imports, mentioned_) + (probed ? probes.trailer() : "");
        return std::move(result_);
    }

private:
    static constexpr size_t kNoBlock = SIZE_MAX;

    /// A store outside the stack, or a call.
    struct Act {
        size_t block;
        unsigned function;
        std::string_view callee;
    };

    void read(size_t line) {
        if (const Instruction* instruction = lines_[line].as<Instruction>()) {
            read_instruction(line, *instruction);
        } else if (const Label* label = lines_[line].as<Label>()) {
            if (label->name.starts_with(".Lsunfleck_unmetered")) {
                unmetered_.insert(function_);
            } else if (label->name.starts_with(".Lsunfleck_self_timed") && !blocks_.empty()) {
                blocks_.back().is_self_timed = true;
            } else {
                labels_.push_back(label->name);
                defined_.emplace(label->name, function_);
            }
        } else if (const Directive* location = lines_[line].directive(".loc", 2)) {
            file_ = location->arguments[0];
            source_line_ = location->arguments[1];
        } else if (lines_[line].directive(".cfi_startproc") != nullptr) {
            ++function_;
            for (const std::string_view name : labels_) {
                defined_[name] = function_;
            }
        } else if (const Directive* pointer = pointer_in(lines_[line])) {
            mentioned_.insert(pointer->arguments[0]);
        } else if (const Directive* file = lines_[line].directive(".file", 2)) {
            // clang puts the folder before the name.
            const std::string_view quoted =
                file->arguments[std::min<size_t>(file->arguments.size() - 1, 2)];
            files_[file->arguments[0]] = syntax::unquoted(quoted);
        } else if (const Directive* type = lines_[line].directive(".type", 2);
                   type != nullptr && type->arguments[1].ends_with("gnu_indirect_function")) {
            throw BuildError(
                fmt::format("'{}' is an indirect function, as `ifunc` and `target_clones` make, "
                            "and the card has "
                            "no loader to choose its body. Make it a plain function",
                            type->arguments[0]));
        } else if (const Directive* section = lines_[line].directive(".section", 1);
                   section != nullptr && section->arguments[0].starts_with(".init_array")) {
            replacements_[line] = "\t.section sunfleck_init,\"aw\"";
        }
    }

    static const Directive* pointer_in(const Line& line) {
        const Directive* found = line.directive(".quad", 1);
        return found != nullptr ? found : line.directive(".xword", 1);
    }

    /// Notes the symbols that it names. A thread's own variables would be the worker's.
    void read_operands(const Instruction& instruction) {
        for (const Operand& operand : instruction.operands) {
            const Memory* memory = operand.as<Memory>();
            const Value* value = memory != nullptr ? &memory->displacement
                                 : operand.as<Target>() != nullptr
                                     ? operand.as<Target>()
                                     : static_cast<const Value*>(operand.as<Immediate>());
            if (value == nullptr) {
                continue;
            }
            mentioned_.insert(value->symbol);
            const std::string relocation = syntax::lower_case(value->relocation);
            if (relocation.starts_with("tls") || relocation.find("tpoff") != std::string::npos ||
                relocation.find("tprel") != std::string::npos ||
                (memory != nullptr && syntax::is_listed(memory->segment, "fs gs"))) {
                throw BuildError(fmt::format(
                    "{}:{}: the card has no threads, and so no thread_local variables. A plain "
                    "global is each CPU's own already",
                    files_[file_], source_line_));
            }
        }
    }

    void refuse_if_not_modelled(const Instruction& instruction, const Effect& effect) {
        constexpr std::string_view kOfTheHost =
            "syscall sysenter int cpuid rdtsc rdtscp rdpid rdpmc rdrand rdseed rdfsbase rdgsbase "
            "wrfsbase wrgsbase wrpkru std ldmxcsr vldmxcsr fldenv svc hvc mrs msr";
        if (syntax::is_listed(syntax::lower_case(instruction.mnemonic), kOfTheHost)) {
            throw BuildError(fmt::format(
                "{}:{}: the instruction '{}' reaches the host, of which a kernel knows nothing on "
                "the card. Use the kernel API, and for the time its clock",
                files_[file_], source_line_, instruction.mnemonic));
        }
        if (!instruction.known && instruction.may_touch_memory()) {
            throw BuildError(fmt::format(
                "{}:{}: Sunfleck does not know the host instruction '{}' in this form, and it may "
                "touch memory, so it can be neither timed nor checked. Write it in plain C++, and "
                "give the compiler no -march flag",
                files_[file_], source_line_, instruction.mnemonic));
        }
        if (effect.unsupported != nullptr) {
            throw InstructionError(fmt::format(
                "{}:{}: {}, which halts the card's CPUs. Work the value out on the host "
                "or at compile time, or use the vector unit",
                files_[file_], source_line_, effect.unsupported));
        }
    }

    void read_instruction(size_t line, const Instruction& instruction) {
        const Effect& effect = code_.emplace_back(effect_of(instruction, isa_, cpu_));
        refuse_if_not_modelled(instruction, effect);
        read_operands(instruction);
        note_sharing_after_call(line, instruction, effect);
        if (is_coverage_call(instruction)) {
            block_ = &blocks_.emplace_back(Block{.line = line,
                                                 .labels = std::move(labels_),
                                                 .first = code_.size(),
                                                 .function = function_});
            labels_.clear();
            return;
        }
        ++result_.instructions;
        if (instruction.mnemonic.starts_with("push")) {
            pushes_.insert(function_);
        }
        if (instruction.work == Work::kJump && is_among(labels_, instruction.target())) {
            replacements_[line] =
                emitter_.call(offsetof(MeterHooks, loop_forever)) + std::string(lines_[line].text);
        }
        labels_.clear();
        if (effect.stores_beyond_stack || instruction.work == Work::kCall) {
            acts_.push_back({block_ != nullptr ? blocks_.size() - 1 : kNoBlock, function_,
                             instruction.target()});
        }
        if (block_ == nullptr) {
            return;
        }
        block_->end = code_.size();
        note_slot(effect);
        block_->shared |= effect.touches_shared_memory;
        block_->calls |= instruction.work == Work::kCall;
        block_->leaves_state |= effect.leaves_state;
        if (instruction.changes_flow() && instruction.work != Work::kCall) {
            block_->spins = !block_->leaves_state && is_among(block_->labels, instruction.target());
            block_ = nullptr;
        }
    }

    // A block does not end at a call, and the call may take the CPU ahead of the machine's time.
    void note_sharing_after_call(size_t line, const Instruction& instruction,
                                 const Effect& effect) {
        if (instruction.work == Work::kCall && !is_coverage_call(instruction)) {
            last_call_ = line;
        } else if (instruction.changes_flow() && instruction.work != Work::kBranch) {
            last_call_.reset();
        } else if (effect.touches_shared_memory && last_call_) {
            calls_before_sharing_.emplace(*last_call_, function_);
        }
    }

    // A call of a metered function does nothing by itself: that function's blocks answer for it.
    void find_blocks_that_act() {
        std::set<unsigned> metered;
        for (const Block& block : blocks_) {
            if (!unmetered_.contains(block.function)) {
                metered.insert(block.function);
            }
        }
        std::set<unsigned> acting_between_blocks;
        for (const Act& act : acts_) {
            if (const auto callee = defined_.find(act.callee);
                callee != defined_.end() && metered.contains(callee->second)) {
                continue;
            }
            if (act.block == kNoBlock) {
                acting_between_blocks.insert(act.function);
            } else {
                blocks_[act.block].only_looks = false;
            }
        }
        for (Block& block : blocks_) {
            block.only_looks &= !acting_between_blocks.contains(block.function);
        }
    }

    static bool is_coverage_call(const Instruction& instruction) {
        return instruction.work == Work::kCall &&
               instruction.target() == "__sanitizer_cov_trace_pc";
    }

    // The host has few registers that survive the coverage calls, so it keeps on the stack much
    // that the card would not. A slot counts as a real variable, as a volatile one is, only if some
    // block of the function updates it: reads it, and then writes it.
    void note_slot(const Effect& effect) {
        if (effect.reads_slot) {
            block_->slots_read.push_back(effect.stack_slot);
        }
        if (effect.writes_slot && is_among(block_->slots_read, effect.stack_slot)) {
            variables_.emplace(block_->function, effect.stack_slot);
        }
    }

    unsigned slot_cycles(const Block& block, const Effect& effect) const {
        if (!variables_.contains({block.function, effect.stack_slot})) {
            return 0;
        }
        // Where the stack is slow, a slot gets that cost only if the host had a register to spare.
        constexpr size_t kSavedRegisters = 6;
        const bool is_slow =
            cpu_.local_word_cycles != 0 && pushes_.count(block.function) < kSavedRegisters;
        return (effect.reads_slot ? is_slow ? cpu_.local_word_cycles : cpu_.load_cycles : 0) +
               (effect.writes_slot ? is_slow ? cpu_.local_word_cycles : cpu_.store_cycles : 0);
    }

    static bool is_among(const std::vector<std::string_view>& labels, std::string_view label) {
        return std::find(labels.begin(), labels.end(), label) != labels.end();
    }

    const CpuModel& cpu_;
    HostIsa isa_;
    Emitter emitter_;
    std::vector<Line> lines_;
    std::map<size_t, std::string> replacements_;
    std::vector<std::string_view> labels_;  // Those since the last instruction.
    std::vector<Effect> code_;              // One for each instruction.
    std::vector<Block> blocks_;
    std::vector<Act> acts_;
    std::optional<size_t> last_call_;                  // Its line, until the next block.
    std::map<size_t, unsigned> calls_before_sharing_;  // Each line, and its function.
    std::map<std::string_view, unsigned> defined_;     // Each label, and its function.
    std::set<std::string_view> mentioned_;
    unsigned function_ = 0;
    std::set<unsigned> unmetered_;
    std::multiset<unsigned> pushes_;  // Each function, once for each of its pushes.
    std::set<std::pair<unsigned, std::string_view>> variables_;
    Block* block_ = nullptr;                         // The last of `blocks_`, while it is open.
    std::map<std::string_view, std::string> files_;  // By their numbers.
    std::string_view file_;
    std::string_view source_line_ = "0";
    MeteredAssembly result_;
};

}  // namespace

MeteredAssembly meter(std::string_view assembly, const CpuModel& cpu, HostIsa isa, Probing probing,
                      std::span<const Import> imports) {
    return Pass(assembly, cpu, isa).run(probing, imports);
}

}  // namespace sunfleck::jit
