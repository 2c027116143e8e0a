#include "jit/probes.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <vector>

#include "jit/assembly_text.hpp"

namespace sunfleck::jit {
namespace {

using std::to_string;
using Text = std::string_view;

/// The checker takes no longer access for a flag's.
constexpr unsigned kMostAbsorbedBytes = 64;

/// One line of assembly. The name is empty for a label, a directive or a comment.
struct Line {
    explicit Line(Text text) {
        text = text.substr(0, text.find('#'));
        const auto take_word = [&] {
            text.remove_prefix(std::min(text.find_first_not_of(" \t;"), text.size()));
            const Text word = text.substr(0, text.find_first_of(" \t;"));
            text.remove_prefix(word.size());
            return word;
        };
        name = take_word();
        repeats = name.starts_with("rep");
        if (repeats || name == "lock") {
            name = take_word();
        }
        if (name.starts_with('.') || name.ends_with(':')) {
            if (name == ".loc") {
                source_line = {take_word(), take_word()};
            }
            // g++'s blocks are .L7, and its scopes .LBB7; clang's blocks are .LBB0_7.
            may_be_jumped_to =
                name.ends_with(':') &&
                (!starts_with_any(name, {".LVL", ".LB", ".Ltmp"}) || name.find('_') != Text::npos);
            name = {};
            return;
        }
        // Compilers put a space after the commas between operands, and none inside an operand.
        for (Text word = take_word(); !word.empty(); word = take_word()) {
            operands.push_back(word.ends_with(',') ? word.substr(0, word.size() - 1) : word);
        }
    }

    bool only_compares() const {
        return starts_with_any(name, {"test", "ucomi", "comi"}) || name == "bt" || name == "btl" ||
               name == "btq" || (name.starts_with("cmp") && !name.starts_with("cmpxchg"));
    }

    Text name;
    bool repeats = false;
    bool may_be_jumped_to = false;
    std::vector<Text> operands;
    /// Of a `.loc`: the file and the line.
    std::optional<std::pair<Text, Text>> source_line;
};

unsigned bytes_of_suffix(char suffix) {
    return suffix == 'b' ? 1 : suffix == 'w' ? 2 : suffix == 'q' ? 8 : 4;
}

unsigned bytes_accessed(const Line& line) {
    const Text name = line.name;
    const auto uses = [&](Text prefix) {
        return std::any_of(line.operands.begin(), line.operands.end(),
                           [&](Text operand) { return operand.starts_with(prefix); });
    };
    if (name.starts_with("cvtsi2")) {
        return bytes_of_suffix(name.back());
    }
    if (starts_with_any(name, {"cvtss", "cvttss", "cvtsd", "cvttsd"})) {
        return name.find("sd2") != Text::npos ? 8 : 4;
    }
    if (uses("%xmm")) {
        if (starts_with_any(name, {"pinsrw", "pextrw"})) {
            return 2;
        }
        if (name == "movd" || name.ends_with("ss")) {
            return 4;
        }
        const bool half = name == "movq" || starts_with_any(name, {"movlp", "movhp"});
        return half || name.ends_with("sd") ? 8 : 16;
    }
    if (name.starts_with("set")) {
        return 1;
    }
    if (name.starts_with("cmov")) {
        return uses("%r") && !line.operands.back().ends_with('d') ? 8 : 4;
    }
    const bool extends = name.size() == 6 && starts_with_any(name, {"movz", "movs"});
    return bytes_of_suffix(extends ? name[4] : name.back());
}

/// The same text for all widths of a register; empty for any other operand.
std::string register_of(Text operand) {
    if (!operand.starts_with('%') || operand.size() < 3) {
        return "";
    }
    if (std::isdigit(static_cast<unsigned char>(operand[2])) != 0) {
        return std::string(operand.substr(0, operand.find_first_of("dwb")));
    }
    for (const Text pair : {"si", "di", "bp"}) {
        if (operand.find(pair) != Text::npos) {
            return std::string(pair);
        }
    }
    return operand.starts_with("%xmm") ? std::string(operand)
                                       : std::string(1, operand[operand.size() - 2]);
}

/// Follows the value that `lines[0]` loads through registers, up to the next branch.
bool decides_a_branch(std::span<const Text> lines) {
    std::set<std::string> holders;
    bool in_flags = false;
    for (size_t index = 0; index < lines.size(); ++index) {
        const Line line(lines[index]);
        if (starts_with_any(line.name, {"jmp", "call", "ret"})) {
            return false;
        }
        if (line.name.starts_with('j') || (in_flags && line.name.starts_with("set"))) {
            return in_flags;
        }
        if (line.operands.empty()) {
            continue;
        }
        const bool moves = starts_with_any(line.name, {"mov", "lea"});
        const bool uses_it =
            index == 0 ||
            std::any_of(line.operands.begin(), line.operands.end() - (moves ? 1 : 0),
                        [&](Text operand) { return holders.contains(register_of(operand)); });
        in_flags = moves ? in_flags : uses_it;
        if (const std::string target = register_of(line.operands.back());
            !target.empty() && !line.only_compares()) {
            if (uses_it) {
                holders.insert(target);
            } else {
                holders.erase(target);
            }
        }
    }
    return false;
}

bool may_be_shared(Text operand) {
    return operand.ends_with(')') && !operand.starts_with('%') &&
           operand.find("(%rsp") == Text::npos && operand.find("(%rip") == Text::npos;
}

/// A move between a register and `offset(%base)` that is too plain or too wide to be a flag's.
struct DataMove {
    Text base;
    int offset = 0;
    unsigned bytes = 0;
    bool loads = false;
};

std::optional<DataMove> data_move(std::span<const Text> lines) {
    const Line line(lines[0]);
    if (!line.name.starts_with("mov") || line.operands.size() != 2) {
        return std::nullopt;
    }
    DataMove move{.bytes = bytes_accessed(line), .loads = may_be_shared(line.operands[0])};
    const Text place = line.operands[move.loads ? 0 : 1];
    const size_t open =
        std::from_chars(place.data(), place.data() + place.size(), move.offset).ptr - place.data();
    if (!may_be_shared(place) || place[open] != '(' || place.find(',') != Text::npos ||
        (move.bytes <= 4 && (!move.loads || decides_a_branch(lines)))) {
        return std::nullopt;
    }
    move.base = place.substr(open + 1, place.size() - open - 2);
    return move;
}

std::string push(Text name) {
    return "\tpushq %" + std::string(name) + "\n\t.cfi_adjust_cfa_offset 8\n";
}

}  // namespace

std::string Probes::before(std::span<const Text> lines) {
    const Line line(lines[0]);
    source_line_ = line.source_line.value_or(source_line_);
    for (const Text operand : line.operands) {
        if (operand.starts_with("%xmm")) {
            const auto number = static_cast<unsigned>(std::strtoul(&operand[4], nullptr, 10));
            vector_registers_ = std::max(vector_registers_, number + 1);
        }
    }
    // The order of evaluation matters: each call takes the next number.
    const auto copy = [&](bool reads, const std::string& bytes) {
        const std::string load = reads ? call("(%rsi)", bytes, Probed::kLoad) : "";
        return load + call("(%rdi)", bytes, Probed::kStore);
    };
    if (line.name.starts_with("call")) {
        const bool copies = starts_with_any(line.operands[0], {"memcpy@", "memmove@"});
        return copies || line.operands[0].starts_with("memset@") ? copy(copies, "(%rdx)") : "";
    }
    if (line.name.size() == 5 && starts_with_any(line.name, {"movs", "stos"}) &&
        (line.repeats || line.operands.empty())) {
        const std::string unit = to_string(bytes_of_suffix(line.name.back()));
        return copy(line.name[0] == 'm', line.repeats ? "(,%rcx," + unit + ")" : unit);
    }
    const auto place = std::find_if(line.operands.begin(), line.operands.end(), may_be_shared);
    if (place == line.operands.end() || absorbed_.erase(lines[0].data()) != 0 ||
        starts_with_any(line.name, {"lea", "nop", "j", "prefetch"})) {
        return "";
    }
    const unsigned bytes = absorb_moves(lines);
    const bool is_source = place + 1 != line.operands.end() || line.only_compares() ||
                           starts_with_any(line.name, {"push", "div", "idiv", "mul", "imul"});
    if (is_source) {
        const bool tests = bytes <= 4 && decides_a_branch(lines);
        return call(*place, to_string(bytes), tests ? Probed::kTest : Probed::kLoad);
    }
    const bool updates = !starts_with_any(line.name, {"mov", "set", "pextr"});
    const std::string load = updates ? call(*place, to_string(bytes), Probed::kLoad) : "";
    return load + call(*place, to_string(bytes), Probed::kStore);
}

unsigned Probes::absorb_moves(std::span<const Text> lines) {
    std::optional<DataMove> all = data_move(lines);
    if (!all) {
        return bytes_accessed(Line(lines[0]));
    }
    auto source_line = source_line_;
    for (size_t index = 0; index < lines.size() && all->bytes < kMostAbsorbedBytes; ++index) {
        const Line line(lines[index]);
        source_line = line.source_line.value_or(source_line);
        if (line.name.empty() && !line.may_be_jumped_to) {
            continue;
        }
        if (!line.name.starts_with("mov") || line.operands.size() != 2) {
            break;
        }
        const std::optional<DataMove> next = data_move(lines.subspan(index));
        if (next && source_line == source_line_ && next->base == all->base &&
            next->loads == all->loads && next->offset == all->offset + int(all->bytes)) {
            all->bytes += next->bytes;
            absorbed_.insert(lines[index].data());
        } else if (index != 0 &&
                   std::any_of(line.operands.begin(), line.operands.end(), may_be_shared) &&
                   (!next || source_line != source_line_ || next->base == all->base)) {
            break;  // Only the other half of a copy may be passed: the rest may be a hand-over.
        }
        if (register_of(line.operands[1]) == register_of(all->base)) {
            break;
        }
    }
    return all->bytes;
}

std::string Probes::call(Text address, const std::string& bytes, Probed kind) {
    const std::string label = ".Lprobe" + to_string(count_++);
    thunks_ += label + ":\n\tpushq %rdi\n\tpushq %rsi\n\tpushq %rdx\n\tleaq " +
               std::string(address) + ", %rdi\n\tleaq " + bytes + ", %rsi\n\tmovl $" +
               to_string(static_cast<unsigned>(kind)) + ", %edx\n\tjmp .Lprobe\n";
    return "\tcall " + label + "\n";
}

std::string Probes::trailer() const {
    std::string save;
    std::string restore;
    unsigned offset = 0;
    const auto keep = [&](const char* move, const std::string& name, unsigned bytes) {
        const std::string slot = to_string(offset) + "(%rsp)";
        save += move + name + ", " + slot + "\n";
        restore += move + slot + ", " + name + "\n";
        offset += bytes;
    };
    for (unsigned number = 0; number < vector_registers_; ++number) {
        keep("\tmovaps ", "%xmm" + to_string(number), 16);
    }
    for (const char* name : {"%rax", "%rcx", "%r8", "%r9", "%r10", "%r11"}) {
        keep("\tmovq ", name, 8);
    }
    // The flags wait in %ax: lahf takes all but the overflow flag, which adding 127 brings back.
    return "\t.section sunfleck_hooks,\"aw\"\n\t.p2align 3\n\t.globl sunfleck_probe\n"
           "sunfleck_probe:\n.Lprobe_hook:\n\t.zero 8\n\t.text\n" +
           thunks_ + ".Lprobe:\n\t.cfi_startproc\n\t.cfi_def_cfa_offset 32\n" + push("rax") +
           push("rbp") +
           "\t.cfi_offset %rbp, -48\n\tmovq %rsp, %rbp\n\t.cfi_def_cfa_register %rbp\n"
           "\tlahf\n\tseto %al\n\tcmpq $0x7fffffff, %rdi\n\tja .Lprobe_done\n"
           "\tsubq $" +
           to_string(offset) + ", %rsp\n\tandq $-16, %rsp\n" + save +
           "\tmovq 40(%rbp), %rcx\n\tcall *.Lprobe_hook(%rip)\n" + restore +
           "\tmovq %rbp, %rsp\n.Lprobe_done:\n\taddb $127, %al\n\tsahf\n"
           "\tpopq %rbp\n\tpopq %rax\n\tpopq %rdx\n\tpopq %rsi\n\tpopq %rdi\n\tret\n"
           "\t.cfi_endproc\n";
}

}  // namespace sunfleck::jit
