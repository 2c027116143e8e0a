// A thread's cores as ranks of routed messages.
#pragma once

#include "blackhole/x280/x280.hpp"
#include "komorebi/threads/thread_part.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::detail {

class ThreadRanks {
public:
    explicit ThreadRanks(RunningThread& thread) : thread_(thread) {}

    void receive(const blackhole::X280::Mail& mail);
    /// One rank's part in a run: the function, and then what it has left.
    void serve(X280Cpu& cpu, Pointer function, Pointer argument);

    // Calls.

    int count(X280Cpu& cpu);
    int run(X280Cpu& cpu, Pointer function, Pointer argument, uint64_t deadline);
    Pointer next(X280Cpu& cpu, Pointer messages);
    int forward(X280Cpu& cpu, Pointer messages, uint32_t rank, Pointer message, uint32_t handler);
    int send(X280Cpu& cpu, Pointer messages, uint32_t rank, Pointer message, uint32_t handler);
    void consume(X280Cpu& cpu, Pointer messages);

private:
    using Message = std::array<uint32_t, km::detail::kMostMessageBytes / 4>;
    struct Rank {
        TimedQueue<Message> queue;
        /// What the thread sees a copy of.
        kmx_messages shown{};
        uint32_t forwarded = 0;
        uint32_t handled = 0;
    };

    /// Fails unless `messages` is this core's.
    Rank& own_rank(X280Cpu& cpu, Pointer messages);
    void show(X280Cpu& cpu);
    int post(X280Cpu& cpu, uint32_t rank, Pointer message, uint32_t handler);
    int give_up(X280Cpu& cpu, uint32_t code, const char* text);
    void report(X280Cpu& cpu, bool is_idle);
    Cycles ends_at() const;

    RunningThread& thread_;
    std::array<Rank, blackhole::Cluster::kCores> ranks_;
    /// The number of the latest run that it has taken part in.
    uint32_t run_ = 0;
    /// By core: how many messages its inbox has been sent.
    std::map<uint32_t, uint32_t> tails_;
};

}  // namespace sunfleck::detail
