// The command behind `sunfleck c++`.
#include <fmt/format.h>

#include <cstdio>

#include "base/os/files.hpp"
#include "jit/compiler.hpp"
#include "language/invocation.hpp"
#include "sunfleck/settings.hpp"

namespace sunfleck {

std::vector<std::string> compiler_command(const std::vector<std::string>& arguments) {
    const language::Invocation invocation(arguments);
    language::Words command;
    const auto add = [&](const language::Words& words) {
        command.insert(command.end(), words.begin(), words.end());
    };
    if (invocation.needs_driver()) {
        add({os::installation_prefix() / "bin" / "sunfleck-ascendc"});
        add(arguments);
        return command;
    }
    const jit::Compiler compiler = jit::Compiler::find();
    // The compiler takes this process's place, so nothing could be said after its errors.
    if (const std::string shortcoming = compiler.shortcoming(); !shortcoming.empty()) {
        fmt::print(stderr, "sunfleck: warning: {}\n", shortcoming);
    }
    add(compiler.command());
    add({"-std=c++20"});
    add(language::kDefaultFlags);
    add(arguments);
    add(invocation.own_includes());
    if (invocation.goal == language::Invocation::Goal::kLink) {
        add(language::Invocation::own_link_words());
    }
    return command;
}

}  // namespace sunfleck
