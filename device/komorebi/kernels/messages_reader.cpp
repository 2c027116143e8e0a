// The stock reader of a dynamic program. It ignores commands of other handlers.
#include "komorebi/device/km_messages.hpp"

void kernel_main() {
    km::Reader reader;
    const km::MessageService messages(reader);
    reader.run([&](const km_command_t& command) { messages.serve(command); });
}
