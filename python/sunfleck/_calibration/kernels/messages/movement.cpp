// The stock reader and writer, which also add up the time of each part of a hop. They leave the
// sums and their counts at a3.
#include <stdint.h>

#include "messages.h"

static PartTime part_times[kHopParts];

#define SUNFLECK_KM_TIME_HOP_PART(part, time, count) \
    part_times[static_cast<uint32_t>(part)].add(time, count)
#include "komorebi/device/km_messages.hpp"
#include "komorebi/device/km_movement.hpp"

void kernel_main() {
    km::Movement mover;
    const km::MessageService service(mover);
    mover.run([&](const km_command_t& command) {
        const bool served = service.serve(command);
        for (uint32_t part = 0; part < kHopParts; ++part) {
            if (const PartTime time = part_times[part]; time.count != 0) {
                km::l1(command.a3)[2 * part] = time.cycles;
                km::l1(command.a3)[2 * part + 1] = time.count;
            }
        }
        return served;
    });
}
