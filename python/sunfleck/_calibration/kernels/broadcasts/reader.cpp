#include "broadcast.h"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        km::Broadcast row(reader, command, 0);
        if (row.ok() && row.included()) {
            spread(row, command.a0, get_absolute_logical_y() * command.a3 * row.pages(),
                   command.a3);
        }
    });
}
