#include "komorebi/device/km_messages.hpp"
#include "messages.h"

void kernel_main() {
    km::Compute compute;
    compute.run([&](const km_command_t& command) {
        km::Messages messages(compute, command);
        const bool in_ring = km::handler(command) == kHandlerRing;
        uint32_t message[kMessageWords] = {};
        Tally tally{};
        PartTime visits{};
        const auto send = [&](uint32_t number) {
            message[kHopsLeft] = command.a1;
            message[kState] = first_state(number);
            tally.unsent += messages.send(messages.rank(), message) ? 0 : 1;
        };
        if (messages.seeding() && command.a4 == 0) {
            const km::Partition own = km::partition(command.a0, messages.rank(), messages.count());
            for (uint32_t number = own.start; number < own.start + own.len; ++number) {
                send(number);
            }
        }
        for (uint32_t number = 0; command.a4 != 0 && number < command.a0; ++number) {
            if (const uint32_t party = number % command.a4;
                party * messages.count() / command.a4 == messages.rank()) {
                send(party);
            }
        }
        while (const km::Packet packet = messages.next()) {
            const uint32_t began = command.a3 != 0 ? km::wall() : 0;
            for (uint32_t index = 0; index < packet.count; ++index) {
                const volatile tt_l1_ptr uint32_t* arrived = packet[index];
#pragma GCC unroll 15
                for (uint32_t word = 1; word < kMessageWords; ++word) {
                    message[word] = arrived[word];
                }
                const uint32_t state = message[kState] = next_state(message[kState]);
                ++tally.visits;
                if (message[kHopsLeft]-- != 0) {
                    messages.forward((in_ring ? messages.rank() + 1 : state) % messages.count(),
                                     message);
                } else {
                    ++tally.ended;
                    tally.states += state;
                    messages.consume();
                }
            }
            messages.done(packet);
            if (command.a3 != 0) {
                visits.add(km::wall() - began, packet.count);
            }
        }
        UNPACK(({
            volatile tt_l1_ptr uint32_t* out = km::l1(command.a2);
            out[0] = tally.visits;
            out[1] = tally.ended;
            out[2] = tally.states;
            out[3] = tally.unsent;
            if (command.a3 != 0) {
                km::l1(command.a3)[2 * kHopParts] = visits.cycles;
                km::l1(command.a3)[2 * kHopParts + 1] = visits.count;
            }
        }));
    });
}
