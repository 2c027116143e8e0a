#include "jit/breakpoints.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace sunfleck::jit {
namespace {

/// g++ marks a block's beginning, its end and a variable's move with labels that no code jumps to.
size_t opening_after(const Label& label, size_t opening, size_t here) {
    if (label.name.starts_with(".LBB") || label.name.starts_with(".LBI")) {
        return std::min(opening, here);
    }
    const bool is_mark = label.name.starts_with(".LBE") || label.name.starts_with(".LVL");
    return is_mark ? opening : std::string::npos;
}

}  // namespace

std::string with_room_for_breakpoints(std::string_view assembly, HostIsa isa) {
    std::string result;
    std::string_view current_file;
    std::string_view current_line;
    // Where the labels begin that open an inlined call. A stop after them is inside that call.
    size_t opening = std::string::npos;
    // gdb stops at only one place of a line in each block. So if the compiler has copied a line,
    // the later copies keep their stops inside their calls, each of which is a block.
    std::set<std::pair<std::string_view, std::string_view>> places_seen;
    bool counts_from_stack_pointer = false;
    bool is_resolving = false;
    for (const Line& line : parse_assembly(assembly, isa)) {
        std::string text(line.text);
        if (const Label* label = line.as<Label>()) {
            opening = opening_after(*label, opening, result.size());
        } else if (const Directive* location = line.directive(".loc", 2)) {
            const std::string_view file = location->arguments[0];
            if (!current_file.empty() && file != current_file) {
                const bool is_copy = !places_seen.emplace(current_file, current_line).second;
                result.insert(is_copy ? result.size() : std::min(opening, result.size()),
                              "\tnop\n");
            }
            current_file = file;
            current_line = location->arguments[1];
        } else if (const Directive* section = line.directive(".section", 1);
                   section != nullptr && section->arguments[0].starts_with(".text.unlikely")) {
            // The linker puts a section that it does not know after .text.
            text.replace(text.find(".text"), 5, ".late");
        } else if (line.directive(".cfi_startproc") != nullptr) {
            counts_from_stack_pointer = true;
        } else if (line.directive(".cfi_def_cfa_register") != nullptr) {
            counts_from_stack_pointer = false;
        } else if (counts_from_stack_pointer && text.ends_with("call .Lresolve")) {
            // A call through a pointer has a word on the stack for two instructions: see
            // window_pass_x86.cpp. Unless the unwinder knows, `next` loses its frame.
            text.insert(0, "\t.cfi_adjust_cfa_offset 8\n");
            is_resolving = true;
        } else if (std::exchange(is_resolving, false)) {
            text += "\n\t.cfi_adjust_cfa_offset -8";
        } else if (line.directive(".cfi_endproc") != nullptr) {
            counts_from_stack_pointer = false;
            current_file = {};
            places_seen.clear();
        }
        opening = line.as<Label>() != nullptr ? opening : std::string::npos;
        result += text + '\n';
    }
    return result;
}

}  // namespace sunfleck::jit
