#include "steps.h"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        km::Overlay step(writer, command.a0);
        if (!step.load()) {
            return false;
        }
        step.call(Row{km::l1(command.a1), command.a2, command.a3});
        return true;
    });
}
