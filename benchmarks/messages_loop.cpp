// The baseline of bench_messages.py: the visits of examples/messages, as a plain loop over one
// queue for each rank. Prints its best time in seconds, and a checksum.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <vector>

#include "../examples/messages/kernels/messages.h"

namespace {

using Message = std::array<uint32_t, kMessageWords>;

uint32_t walk(uint32_t messages, uint32_t forwards, uint32_t ranks) {
    std::vector<std::deque<Message>> queues(ranks);
    for (uint32_t number = 0; number < messages; ++number) {
        Message& message = queues[uint64_t{number} * ranks / messages].emplace_back();
        message[kHopsLeft] = forwards;
        message[kState] = first_state(number);
    }
    uint32_t states = 0;
    for (uint32_t alive = messages; alive != 0;) {
        for (std::deque<Message>& queue : queues) {
            while (!queue.empty()) {
                Message message = queue.front();
                queue.pop_front();
                const uint32_t state = message[kState] = next_state(message[kState]);
                if (message[kHopsLeft]-- != 0) {
                    queues[state % ranks].push_back(message);
                } else {
                    states += state;
                    --alive;
                }
            }
        }
    }
    return states;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 4) {
        std::fputs("usage: messages_loop MESSAGES FORWARDS RANKS\n", stderr);
        return 2;
    }
    std::chrono::duration<double> best{1e9};
    uint32_t states = 0;
    for (int round = 0; round < 3; ++round) {
        const auto began = std::chrono::steady_clock::now();
        states = walk(std::atoi(argv[1]), std::atoi(argv[2]), std::atoi(argv[3]));
        best =
            std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - began);
    }
    std::printf("%.9f %u\n", best.count(), states);
}
