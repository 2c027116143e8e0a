// The stock writer of a dynamic program. It reports commands of other handlers at once.
#include "komorebi/device/km_messages.hpp"

void kernel_main() {
    km::Writer writer;
    const km::MessageService messages(writer);
    writer.run([&](const km_command_t& command) { return messages.serve(command); });
}
