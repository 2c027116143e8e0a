// Each probe is a call to a thunk of its own, which works out the address and the width and jumps
// to the one routine that saves the registers. Probes must not change what the code around them
// does.
#include "jit/probes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "jit/gates.hpp"

namespace sunfleck::jit {
namespace {

/// The checker takes no longer access for a flag's.
constexpr unsigned kMostAbsorbedBytes = 64;

/// g++'s blocks are .L7, and its scopes .LBB7; clang's blocks are .LBB0_7.
bool may_be_jumped_to(const Label& label) {
    const bool is_for_debugging = label.name.starts_with(".LVL") || label.name.starts_with(".LB") ||
                                  label.name.starts_with(".Ltmp");
    return !is_for_debugging || label.name.find('_') != std::string_view::npos;
}

/// The file and line that hold after `line`.
Probes::SourceLine source_line_after(const Line& line, Probes::SourceLine before) {
    const Directive* location = line.directive(".loc", 2);
    return location != nullptr ? std::pair(location->arguments[0], location->arguments[1]) : before;
}

bool is_register(const Operand& operand, const Register& wanted) {
    return operand.as<Register>() != nullptr && operand.as<Register>()->overlaps(wanted);
}

/// Follows the value that `lines[0]` loads through registers, up to the next branch.
bool decides_a_branch(std::span<const Line> lines) {
    std::vector<Register> holders;
    const auto holds_it = [&](const Operand& operand) {
        return std::any_of(holders.begin(), holders.end(),
                           [&](const Register& holder) { return is_register(operand, holder); });
    };
    bool in_flags = false;
    for (const Line& line : lines) {
        const Instruction* instruction = line.as<Instruction>();
        if (instruction == nullptr) {
            continue;
        }
        const Work work = instruction->work;
        if (instruction->changes_flow() || (in_flags && work == Work::kReadFlags)) {
            return in_flags && (work == Work::kBranch || work == Work::kReadFlags);
        }
        const std::vector<Operand>& operands = instruction->operands;
        if (operands.empty()) {
            continue;
        }
        const bool moves = work == Work::kMove || work == Work::kAddress;
        const bool uses_it =
            &line == lines.data() ||
            std::any_of(operands.begin(), operands.end() - (moves ? 1 : 0), holds_it);
        in_flags = moves ? in_flags : uses_it;
        const Register* result = operands.back().as<Register>();
        if (result != nullptr && work != Work::kCompare && work != Work::kSetFlags) {
            std::erase_if(holders,
                          [&](const Register& holder) { return holder.overlaps(*result); });
            if (uses_it) {
                holders.push_back(*result);
            }
        }
    }
    return false;
}

/// The operand that may lie in shared memory, or null: the stack and the kernel's globals do not.
const Operand* shared_operand(const Instruction& instruction) {
    const Operand* operand = instruction.memory_operand();
    if (operand == nullptr) {
        return nullptr;
    }
    const Memory& memory = *operand->as<Memory>();
    const bool may_be_shared = !instruction.mnemonic.starts_with("movabs") &&
                               !memory.is_based_on(Register::File::kStackPointer) &&
                               !memory.is_based_on(Register::File::kProgramCounter);
    return may_be_shared ? operand : nullptr;
}

/// By a frame that is large enough to matter, or by the size of a variable array.
bool grows_stack(const Instruction& instruction) {
    if (!instruction.mnemonic.starts_with("sub") || instruction.operands.size() != 2) {
        return false;
    }
    constexpr size_t kShortestAmount = std::string_view("$100").size();
    const Register* result = instruction.operands[1].as<Register>();
    return result != nullptr && result->file == Register::File::kStackPointer &&
           instruction.operands[0].text.size() >= kShortestAmount;
}

bool is_plain_move(const Instruction& instruction) {
    return instruction.work == Work::kMove && instruction.operands.size() == 2 &&
           !instruction.has_implied_address;
}

/// A move between a register and `offset(%base)` that is too plain or too wide to be a flag's.
struct DataMove {
    Register base;
    int64_t offset = 0;
    unsigned bytes = 0;
    bool loads = false;
};

std::optional<DataMove> data_move(std::span<const Line> lines) {
    const Instruction& instruction = *lines[0].as<Instruction>();
    const Operand* place = shared_operand(instruction);
    if (!is_plain_move(instruction) || place == nullptr) {
        return std::nullopt;
    }
    const Memory& memory = *place->as<Memory>();
    const bool loads = instruction.access == Access::kRead;
    if (memory.index || !memory.base ||
        !(memory.displacement.number || memory.displacement.text.empty()) ||
        (instruction.bytes <= 4 && (!loads || decides_a_branch(lines)))) {
        return std::nullopt;
    }
    return DataMove{*memory.base, memory.displacement.number.value_or(0), instruction.bytes, loads};
}

/// If `lines[0]` loads a register that is next used to be stored: that store's line.
const Line* store_of_copy(std::span<const Line> lines) {
    const Instruction& load = *lines[0].as<Instruction>();
    const Register* holder = load.operands.back().as<Register>();
    if (!is_plain_move(load) || holder == nullptr) {
        return nullptr;
    }
    for (const Line& line : lines.subspan(1)) {
        const Instruction* next = line.as<Instruction>();
        if (next != nullptr &&
            (next->changes_flow() || std::ranges::any_of(next->operands, [&](const Operand& used) {
                 return is_register(used, *holder);
             }))) {
            return is_plain_move(*next) && next->access == Access::kWrite ? &line : nullptr;
        }
    }
    return nullptr;
}

/// Returns from the thunk if the table lets the access pass. It keeps the flags as .Lprobe does.
std::string pass_test(std::string_view address, unsigned bytes, unsigned needed) {
    constexpr std::string_view kRestore = "\taddb $127, %al\n\tsahf\n\tpopq %rcx\n\tpopq %rax\n";
    return fmt::format(
        "\tpushq %rax\n\tpushq %rcx\n\tleaq {0}, %rcx\n\tlahf\n\tseto %al\n"
        "\ttestb ${1}, %cl\n\tjnz 1f\n\tshrl $6, %ecx\n\tcmpb ${2}, %gs:{3:#x}(%ecx)\n\tjb 1f\n"
        "{4}\tret\n1:\n{4}",
        address, std::bit_ceil(bytes) - 1, needed, kPassAddress, kRestore);
}

}  // namespace

// Each access has a probe of its own, since the next one may evict its line.
std::string Probes::before_cached(std::span<const Line> lines) {
    const Instruction& instruction = *lines[0].as<Instruction>();
    if (instruction.access == Access::kNone || instruction.changes_flow()) {
        return "";
    }
    if (instruction.has_implied_address) {
        return before_fill(instruction.work == Work::kMove,
                           instruction.prefix == Prefix::kRepeat
                               ? fmt::format("(,%rcx,{})", instruction.bytes)
                               : fmt::to_string(instruction.bytes));
    }
    const Line* const store = store_of_copy(lines);
    copies_.insert(store);
    const Operand* place = shared_operand(instruction);
    const bool may_pass = probing_ == Probing::kCached;
    if (const Memory* memory = instruction.memory_operand()->as<Memory>();
        !may_pass && memory->is_based_on(Register::File::kProgramCounter) &&
        memory->displacement.relocation.empty()) {
        place = instruction.memory_operand();
    }
    if (place == nullptr) {
        return "";
    }
    // A constant may fill several fields at once.
    const bool is_of_a_copy =
        store != nullptr || copies_.contains(lines.data()) ||
        (is_plain_move(instruction) && instruction.operands[0].as<Immediate>() != nullptr);
    const bool loads = instruction.access == Access::kRead;
    const Probed kind = instruction.prefix == Prefix::kLock || instruction.work == Work::kExchange
                            ? Probed::kAtomic
                        : !loads                                            ? Probed::kStore
                        : instruction.bytes <= 8 && decides_a_branch(lines) ? Probed::kTest
                                                                            : Probed::kLoad;
    const auto probe = [&](Probed what) {
        return call(
            place->text, fmt::to_string(instruction.bytes),
            static_cast<Probed>(static_cast<unsigned>(what) |
                                (is_of_a_copy ? static_cast<unsigned>(Probed::kOfACopy) : 0)),
            may_pass ? pass_test(place->text, instruction.bytes, loads ? 1 : 2) : "");
    };
    const std::string load =
        !may_pass && kind == Probed::kStore && instruction.access == Access::kUpdate
            ? probe(Probed::kLoad)
            : "";
    return load + probe(kind);
}

std::string Probes::before(std::span<const Line> lines) {
    source_line_ = source_line_after(lines[0], source_line_);
    const Instruction* instruction = lines[0].as<Instruction>();
    if (instruction == nullptr) {
        const bool is_mark = lines[0].text.find(".Lsunfleck_invalidate") != std::string_view::npos;
        return is_mark && probing_ == Probing::kChecked ? call("0", "0", Probed::kInvalidation)
                                                        : "";
    }
    for (const Operand& operand : instruction->operands) {
        if (const Register* used = operand.as<Register>();
            used != nullptr && used->file == Register::File::kVector) {
            vector_registers_ = std::max(vector_registers_, used->number + 1U);
        }
    }
    if (probing_ != Probing::kChecked) {
        return before_cached(lines);
    }
    const std::string frame = std::exchange(has_new_frame_, grows_stack(*instruction))
                                  ? call("0", "0", Probed::kNewFrame)
                                  : "";
    return frame + before_checked(lines);
}

std::string Probes::before_checked(std::span<const Line> lines) {
    const Instruction* instruction = lines[0].as<Instruction>();
    if (instruction->work == Work::kCall) {
        const std::string_view function = instruction->target();
        const bool copies = function == "memcpy" || function == "memmove";
        return copies || function == "memset" ? before_fill(copies, "(%rdx)") : "";
    }
    const bool copies = instruction->work == Work::kMove;
    if (instruction->has_implied_address && (copies || instruction->mnemonic.starts_with("stos"))) {
        return before_fill(copies, instruction->prefix == Prefix::kRepeat
                                       ? fmt::format("(,%rcx,{})", instruction->bytes)
                                       : fmt::to_string(instruction->bytes));
    }
    const Operand* place = shared_operand(*instruction);
    if (place == nullptr || instruction->access == Access::kNone || instruction->changes_flow() ||
        absorbed_.erase(lines.data()) != 0) {
        return "";
    }
    const unsigned bytes = absorb_moves(lines);
    std::string calls;
    if (instruction->access != Access::kWrite) {
        const bool is_source =
            instruction->access == Access::kRead || place != &instruction->operands.back();
        const bool tests = is_source && bytes <= 4 && decides_a_branch(lines);
        calls += call(place->text, fmt::to_string(bytes), tests ? Probed::kTest : Probed::kLoad);
    }
    if (instruction->access != Access::kRead) {
        calls += call(place->text, fmt::to_string(bytes), Probed::kStore);
    }
    return calls;
}

std::string Probes::before_fill(bool copies, const std::string& bytes) {
    // In two steps, because each call takes the next number.
    const std::string load = copies ? call("(%rsi)", bytes, Probed::kLoad) : "";
    return load + call("(%rdi)", bytes, Probed::kStore);
}

unsigned Probes::absorb_moves(std::span<const Line> lines) {
    std::optional<DataMove> all = data_move(lines);
    if (!all) {
        return lines[0].as<Instruction>()->bytes;
    }
    SourceLine source_line = source_line_;
    for (size_t index = 0; index < lines.size() && all->bytes < kMostAbsorbedBytes; ++index) {
        const Line& line = lines[index];
        source_line = source_line_after(line, source_line);
        if (const Label* label = line.as<Label>(); label != nullptr && may_be_jumped_to(*label)) {
            break;
        }
        const Instruction* instruction = line.as<Instruction>();
        if (instruction == nullptr) {
            continue;
        }
        if (!is_plain_move(*instruction)) {
            break;
        }
        const std::optional<DataMove> next = data_move(lines.subspan(index));
        const bool is_on_same_line = next && source_line == source_line_;
        const bool has_same_base = next && next->base.overlaps(all->base);
        if (is_on_same_line && has_same_base && next->loads == all->loads &&
            next->offset == all->offset + all->bytes) {
            all->bytes += next->bytes;
            absorbed_.insert(&line);
        } else if (index != 0 && shared_operand(*instruction) != nullptr &&
                   (!is_on_same_line || has_same_base)) {
            break;  // Only the other half of a copy may be passed: the rest may be a hand-over.
        }
        if (is_register(instruction->operands[1], all->base)) {
            break;
        }
    }
    return all->bytes;
}

std::string Probes::call(std::string_view address, const std::string& bytes, Probed kind,
                         const std::string& shortcut) {
    const unsigned number = count_++;
    thunks_ += fmt::format(
        ".Lprobe{}:\n{}"
        "\tpushq %rdi\n\tpushq %rsi\n\tpushq %rdx\n"
        "\tleaq {}, %rdi\n\tleaq {}, %rsi\n\tmovl ${}, %edx\n"
        "\tjmp .Lprobe\n",
        number, shortcut, address, bytes, static_cast<unsigned>(kind));
    return fmt::format("\tcall .Lprobe{}\n", number);
}

std::string Probes::trailer() const {
    std::string save;
    std::string restore;
    unsigned offset = 0;
    const auto keep = [&](const char* move, const std::string& name, unsigned bytes) {
        save += fmt::format("\t{} {}, {}(%rsp)\n", move, name, offset);
        restore += fmt::format("\t{} {}(%rsp), {}\n", move, offset, name);
        offset += bytes;
    };
    for (unsigned number = 0; number < vector_registers_; ++number) {
        keep("movaps", fmt::format("%xmm{}", number), 16);
    }
    for (const char* name : {"%rax", "%rcx", "%r8", "%r9", "%r10", "%r11"}) {
        keep("movq", name, 8);
    }
    // The flags wait in %ax: lahf takes all but the overflow flag, which adding 127 brings back.
    return fmt::format(
        "\t.section sunfleck_hooks,\"aw\"\n\t.p2align 3\n\t.globl sunfleck_probe\n"
        "sunfleck_probe:\n.Lprobe_hook:\n\t.zero 8\n"
        "{section}{thunks}"
        ".Lprobe:\n\t.cfi_startproc\n\t.cfi_def_cfa_offset 32\n"
        "\tpushq %rax\n\t.cfi_adjust_cfa_offset 8\n\tpushq %rbp\n\t.cfi_adjust_cfa_offset 8\n"
        "\t.cfi_offset %rbp, -48\n\tmovq %rsp, %rbp\n\t.cfi_def_cfa_register %rbp\n"
        "\tlahf\n\tseto %al\n{filter}"
        "\tsubq ${room}, %rsp\n\tandq $-16, %rsp\n{save}"
        "\tmovq 40(%rbp), %rcx\n\tcall *.Lprobe_hook(%rip)\n"
        "{restore}\tmovq %rbp, %rsp\n"
        ".Lprobe_done:\n\taddb $127, %al\n\tsahf\n"
        "\tpopq %rbp\n\tpopq %rax\n\tpopq %rdx\n\tpopq %rsi\n\tpopq %rdi\n\tret\n"
        "\t.cfi_endproc\n",
        fmt::arg("section", kAddedCode), fmt::arg("thunks", thunks_), fmt::arg("room", offset),
        fmt::arg("filter", probing_ == Probing::kChecked
                               ? "\tmovl %edi, %edi\n\tcmpl $0xffffff, %edi\n\tja .Lprobe_done\n"
                               : ""),
        fmt::arg("save", save), fmt::arg("restore", restore));
}

}  // namespace sunfleck::jit
