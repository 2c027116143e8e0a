// A thread's functions on its other cores, and on the other clusters of its image.
#pragma once

#include "komorebi/threads/thread_part.hpp"

namespace sunfleck::detail {

class ThreadCores {
public:
    /// What a core is given to do.
    struct Task {
        /// Which arguments the function takes before its own; or that it is the library's.
        enum class Form { kCore, kClusterAndCore, kPull, kRank };

        Form form = Form::kCore;
        Pointer function = 0;
        uint64_t argument = 0;
    };

    explicit ThreadCores(RunningThread& thread) : thread_(thread) {}

    /// All that cores 1 to 3 do.
    void work(X280Cpu& cpu);
    bool is_in_function() const { return is_in_function_; }
    bool has_busy_core(const X280Cpu& cpu) const;
    /// On the first `count` cores, of which none may be busy.
    int run_here(X280Cpu& cpu, const Task& task, unsigned count = blackhole::Cluster::kCores);
    /// For the lead: KMX_OK once `run_everywhere` may be called.
    int await_team(X280Cpu& cpu, const char* call);
    int run_everywhere(X280Cpu& cpu, const Task& task);

    // Calls.

    int parallel(X280Cpu& cpu, Pointer function, Pointer argument);
    int spawn(X280Cpu& cpu, int core, Pointer function, Pointer argument);
    int join(X280Cpu& cpu, int core);
    int parallel_all(X280Cpu& cpu, Pointer function, uint64_t argument);
    int serve_lead(X280Cpu& cpu);

private:
    struct Order {
        Task task;
        Cycles begins_at = kNever;
        Cycles ends_at = 0;
    };

    void hand_to(X280Cpu& cpu, unsigned core, const Task& task);
    int await_core(X280Cpu& cpu, unsigned core);
    void perform(X280Cpu& cpu, const Task& task);
    void obey_lead(X280Cpu& cpu);

    RunningThread& thread_;
    /// By core. That of core 0 comes from the lead, and is for the whole cluster.
    std::array<Order, blackhole::Cluster::kCores> orders_;
    Cycles serves_from_ = kNever;
    bool is_in_function_ = false;
};

}  // namespace sunfleck::detail
