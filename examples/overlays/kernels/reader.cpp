#include "steps.h"

// The reader has no part of its own, but it is the one that fetches the writer's.
void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) { km::Overlay(reader, command.a0).load(); });
}
