// The writer does all the work.
#include "komorebi/device/km_worker.hpp"

void kernel_main() {
    km::Reader().run([](const km_command_t&) {});
}
