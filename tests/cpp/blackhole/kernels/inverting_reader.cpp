#include "pages.h"

void kernel_main() {
    read_and_change([](uint32_t word) { return ~word; });
}
