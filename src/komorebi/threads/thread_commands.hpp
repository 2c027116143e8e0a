// A thread's end of its rings to the dispatcher: commands from it, and commands to it.
#pragma once

#include <map>

#include "komorebi/job.hpp"
#include "komorebi/threads/thread_part.hpp"

namespace sunfleck::detail {

class ThreadCommands {
public:
    /// A command, as the thread has written it.
    struct Request {
        uint32_t handler = 0;
        uint32_t flags = 0;
        layout::Group group;
        std::array<uint32_t, KM_COMMAND_ARGS> args{};
        uint32_t program = 0;
        /// The library tries again while the dispatcher is busy, and may use the runtime's
        /// handlers.
        bool is_the_librarys = false;
        bool is_retried = is_the_librarys;
        uint32_t handle = 0;
    };
    struct Reply {
        kmx_event event;
        /// For a timeout: which cores were where.
        std::exception_ptr failure{};
    };
    /// What `kmx_program` has returned, for the command with that sequence number.
    struct Answer {
        uint32_t sequence;
        uint32_t word;
    };
    static constexpr size_t kRingCommands = 16;
    static constexpr size_t kRingEvents = 64;

    explicit ThreadCommands(RunningThread& thread) : thread_(thread) {}

    // For the dispatcher. Each time is that of the write.

    void reply(Cycles time, Reply reply);
    void command(Cycles time, const km_command_t& command);
    void withdraw(uint32_t sequence);
    size_t waiting_replies() const { return replies_.size(); }
    TimedQueue<Request> requests;
    TimedQueue<Answer> answers;

    // For the rest of the library.

    void answer_until_stop(X280Cpu& cpu, Pointer program);
    Request read(X280Cpu& cpu, Pointer command);
    int post(X280Cpu& cpu, Request request, Pointer handle);
    uint32_t latest_handle() const { return handles_; }
    /// When the event of the latest command is there.
    Cycles latest_ends_at() const { return latest_ends_at_; }
    /// Waits for that event. KMX_BAD if it is a rejection, or unless `may_be_late` a timeout.
    int finish_latest(X280Cpu& cpu, uint64_t deadline, Pointer event, bool may_be_late = false);

    // Calls.

    void fill(X280Cpu& cpu, Pointer command, uint32_t program, uint32_t handler, uint32_t first,
              uint32_t count);
    int attach_block(X280Cpu& cpu, Pointer command, int id, uint64_t offset, uint32_t bytes);
    int submit(X280Cpu& cpu, Pointer command, Pointer handle);
    int wait(X280Cpu& cpu, uint32_t handle, uint64_t deadline, Pointer event);
    int poll(X280Cpu& cpu, Pointer event);
    int load(X280Cpu& cpu, uint32_t program, uint32_t first, uint32_t count, uint64_t deadline,
             Pointer event);

private:
    /// The first of the ring, which must be there.
    kmx_event take_reply(X280Cpu& cpu);
    int take(X280Cpu& cpu, uint32_t handle, uint64_t deadline, kmx_event& event);
    void hand_over(X280Cpu& cpu, const kmx_event& event, Pointer to);
    Cycles latency() const;

    RunningThread& thread_;
    TimedQueue<Reply> replies_;
    TimedQueue<km_command_t> commands_;
    std::deque<kmx_event> kept_;
    /// By handle, until the thread has the event.
    std::map<uint32_t, std::string> why_late_;
    uint32_t handles_ = 0;
    Cycles latest_ends_at_ = 0;
};

}  // namespace sunfleck::detail
