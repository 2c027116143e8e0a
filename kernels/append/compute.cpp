// The movers do all the work.
#include "../common.h"

void kernel_main() {
    km::Compute().run([](const km_command_t&) {});
}
