// Carries messages whose every word, handler and body follow from their number and their hop, and
// notes each visit. The last hop goes home, so that a rank's quota comes back to it.
#include "komorebi/device/km_messages.hpp"

namespace {

constexpr uint32_t kNumber = 2, kHop = 3, kFirstFilled = 4, kMostWords = 64;
constexpr uint32_t kHandlers = 3;
// Each rank's notes: damaged words, refused sends, and from kVisits on a word for each message.
constexpr uint32_t kDamaged = 0, kRefused = 1, kVisits = 2;

uint32_t mix(uint32_t number, uint32_t hop, uint32_t salt) {
    return (number * 7919 + hop * 104729 + salt) * 0x9E3779B1U >> 8;
}

struct Courier {
    km::Messages& messages;
    uint32_t each, hops, notes, body_space, targets, delay;
    uint32_t words, most_body_bytes;
    uint32_t seeded = 0;

    uint32_t body_bytes(uint32_t number, uint32_t hop) const {
        return mix(number, hop, 1) % (most_body_bytes / 4 + 1) * 4;
    }

    void note(uint32_t index, uint32_t amount) const {
        UNPACK(km::l1(notes)[index] = km::l1(notes)[index] + amount);
    }

    bool pass(uint32_t number, uint32_t hop) {
        uint32_t message[kMostWords] = {0, 0, number, hop};
        for (uint32_t word = kFirstFilled; word < words; ++word) {
            message[word] = mix(number, hop, word);
        }
        const km::Body body{body_space, body_bytes(number, hop)};
        for (uint32_t word = 0; word < body.bytes / 4; ++word) {
            UNPACK(km::l1(body_space)[word] = mix(number, hop, 100 + word));
        }
        const uint32_t to = hop == hops ? number / each : mix(number, hop, 0) % targets;
        const uint32_t handler = 1 + mix(number, hop, 2) % kHandlers;
        if (hop == 0) {
            return messages.send(to, message, handler, body);
        }
        messages.forward(to, message, handler, body);
        return true;
    }

    void seed() {
        while (seeded < each && pass(messages.rank() * each + seeded, 0)) {
            ++seeded;
        }
        note(kRefused, seeded < each ? 1 : 0);
    }

    void visit(const km::Packet& packet, uint32_t index) {
        const uint32_t number = packet[index][kNumber];
        const uint32_t hop = packet[index][kHop];
        const km::Body body = packet.body(index);
        bool whole = messages.handler() == 1 + mix(number, hop, 2) % kHandlers &&
                     (packet[index][0] & 0xFFFF) != 0 && body.bytes == body_bytes(number, hop);
        for (uint32_t word = kFirstFilled; word < words; ++word) {
            whole &= packet[index][word] == mix(number, hop, word);
        }
        for (uint32_t word = 0; word < body.bytes / 4; ++word) {
            whole &= body.words()[word] == mix(number, hop, 100 + word);
        }
        note(kDamaged, whole ? 0 : 1);
        note(kVisits + number, mix(number, hop, 3));
        if (hop == hops) {
            messages.consume();
        } else {
            pass(number, hop + 1);
        }
    }
};

}  // namespace

void kernel_main() {
    km::Compute compute;
    compute.run([&](const km_command_t& c) {
        if (km::handler(c) - 1 >= kHandlers) {
            return;
        }
        km::Messages messages(compute, c);
        if (messages.counter()) {
            return;
        }
        Courier courier{messages,
                        c.a0,
                        c.a1,
                        c.a2,
                        c.a3,
                        c.a4,
                        c.a5,
                        compute.arg(km::kMessagesCArgs),
                        compute.arg(km::kMessagesCArgs + 1)};
        courier.seed();
        while (const km::Packet packet = messages.next()) {
            for (uint32_t index = 0; index < packet.count; ++index) {
                courier.visit(packet, index);
            }
            messages.done(packet);
            // With every message handled, only this core knows that more are to come.
            for (volatile uint32_t turn = 0; turn < courier.delay; turn = turn + 1) {
            }
            courier.seed();
        }
    });
}
