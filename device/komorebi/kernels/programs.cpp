// The resident kernel, on all five CPUs, of programs in the runtime's form. Each is an overlay.
// tidy: -DSUNFLECK_KM_SERVES -DSUNFLECK_KM_START_UPS=0,16 -DSUNFLECK_KM_OVERLAY_BOOK=0x20000
#include "komorebi/device/km_program.hpp"

void kernel_main() {
#if defined(COMPILE_FOR_TRISC)
    km::Compute kernel;
    km::detail::start_up_compute(kernel.arg(0));
#elif defined(COMPILE_FOR_BRISC)
    km::Reader kernel;
#else
    km::Writer kernel;
#endif
    kernel.run([&](const km_command_t& command) {
        uint32_t is_done = 1;
        return km::handler(command) == KM_HANDLER_NOP ||
               (km::detail::run_overlay(kernel,
                                        km::detail::overlay_of_program(km::program(command)),
                                        command, is_done) &&
                is_done != 0);
    });
}
