#include "jit/breakpoints.hpp"

namespace sunfleck::jit {

std::string with_room_for_breakpoints(std::string_view assembly, HostIsa isa) {
    std::string result;
    std::string_view current_file;
    for (const Line& line : parse_assembly(assembly, isa)) {
        std::string text(line.text);
        if (const Directive* location = line.directive(".loc", 1)) {
            const std::string_view file = location->arguments[0];
            result += current_file.empty() || file == current_file ? "" : "\tnop\n";
            current_file = file;
        } else if (const Directive* section = line.directive(".section", 1);
                   section != nullptr && section->arguments[0].starts_with(".text.unlikely")) {
            // The linker puts a section that it does not know after .text.
            text.replace(text.find(".text"), 5, ".late");
        } else if (line.directive(".cfi_endproc") != nullptr) {
            current_file = {};
        }
        result += text + '\n';
    }
    return result;
}

}  // namespace sunfleck::jit
