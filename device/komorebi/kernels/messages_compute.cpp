// The stock compute kernel of a dynamic program whose handlers are overlays.
#include "komorebi/device/km_messages.hpp"

void kernel_main() {
    km::Compute compute;
    const km::detail::MessageArgs args = km::detail::message_args(compute);
    compute.run([&](const km_command_t& command) {
        if (args.starts_run(km::handler(command))) {
            km::Messages(compute, command).run_parts();
        }
    });
}
