// A thread's end of the X280 ports, and the library's own server for a pull.
#pragma once

#include "blackhole/x280/x280.hpp"
#include "komorebi/threads/thread_cores.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::detail {

class ThreadPorts {
public:
    explicit ThreadPorts(RunningThread& thread) : thread_(thread) {}

    /// `owners` has the serving X280 core of each of the island's ranks, or -1.
    void connect(const std::vector<int>& owners, uint32_t noc);
    bool serves(uint32_t core) const { return core < ports_.size() && ports_[core].owner >= 0; }
    /// That core's kernels start afresh.
    void forget(uint32_t core) { ports_[core] = {ports_[core].owner}; }
    void receive(const blackhole::X280::Mail& mail);
    void report_missed_tells(X280Cpu& cpu);

    /// On core 0 of each cluster, and then on each of its cores.
    void prepare_pull(X280Cpu& cpu);
    void serve_pull(X280Cpu& cpu);

    // Calls.

    int run(X280Cpu& cpu, Pointer command, Pointer function, uint64_t argument, Pointer event);
    int run_pull(X280Cpu& cpu, Pointer command, Pointer pull, Pointer event);
    int is_open(X280Cpu& cpu);
    int count(X280Cpu& /*cpu*/) { return static_cast<int>(ports_.size()); }
    int owner(X280Cpu& /*cpu*/, int core) { return serves(core) ? ports_[core].owner : -1; }
    int asked(X280Cpu& cpu, int core, Pointer message);
    int answer(X280Cpu& cpu, int core, uint32_t sequence, uint32_t a, uint32_t b, uint32_t c);
    int told(X280Cpu& cpu, int core, Pointer message);
    int tell(X280Cpu& cpu, int core, uint32_t a, uint32_t b, uint32_t c);

private:
    /// One message, which the next overwrites.
    struct Line {
        kmx_message message{};
        TimedQueue<kmx_message> coming{};
        /// The sequence number that has been answered, or seen.
        uint32_t dealt_with = 0;

        bool has_news(Cycles time);
    };
    struct Port {
        int owner = -1;
        Line ask{}, tell{};
        uint32_t tells_sent = 0;
        /// Where the server last looked for a tell, or 0.
        uintptr_t looked_at = 0;
        // In the present pull.
        uint32_t asks = 0;
        std::vector<uint32_t> replay{};
    };

    Port* own_port(const X280Cpu& cpu, int core);
    bool look(X280Cpu& cpu, Line& line);
    void send(X280Cpu& cpu, int core, uint32_t address, const kmx_message& message);
    int run_with(X280Cpu& cpu, const char* call, Pointer command, const ThreadCores::Task& task,
                 Pointer event);
    Cycles closes_at() const;
    /// A range, and above it its word.
    uint64_t pick(X280Cpu& cpu, uint32_t core);

    RunningThread& thread_;
    /// By core. Empty without ports.
    std::vector<Port> ports_;
    uint32_t noc_ = 0;
    bool is_in_run_ = false;
    kmx_pull pull_{};
    uint32_t handed_out_ = 0;
    uint32_t logged_ = 0;
};

}  // namespace sunfleck::detail
