#include "jit/breakpoints.hpp"

#include <sstream>

namespace sunfleck::jit {

std::string with_room_for_breakpoints(std::string_view assembly) {
    std::istringstream lines{std::string(assembly)};
    std::string result;
    std::string current_file;
    for (std::string line; std::getline(lines, line); result += line + '\n') {
        std::string directive;
        std::string operand;
        std::istringstream(line) >> directive >> operand;
        if (directive == ".loc") {
            result += current_file.empty() || operand == current_file ? "" : "\tnop\n";
            current_file = operand;
        } else if (directive == ".section" && operand.starts_with(".text.unlikely")) {
            // The linker puts a section that it does not know after .text.
            line.replace(line.find(".text"), 5, ".late");
        } else if (directive == ".cfi_endproc") {
            current_file.clear();
        }
    }
    return result;
}

}  // namespace sunfleck::jit
