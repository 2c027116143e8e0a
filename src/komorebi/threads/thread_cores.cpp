#include "komorebi/threads/running_thread.hpp"

namespace sunfleck::detail {
namespace {

using blackhole::Observer;

// The checker's channels of a cluster.
constexpr unsigned way_to(unsigned core) { return 1 + core; }
constexpr unsigned way_from(unsigned core) { return 1 + blackhole::Cluster::kCores + core; }

}  // namespace

void ThreadCores::work(X280Cpu& cpu) {
    for (Order& order = orders_[cpu.number()];;) {
        thread_.sleep(cpu, {.text = "a function", .is_idle = true},
                      [&] { return order.begins_at; });
        order.begins_at = kNever;
        cpu.tell(&Observer::took_from, thread_.tile, way_to(cpu.number()));
        perform(cpu, order.task);
        cpu.spend(thread_.clock(blackhole::x280_costs::kHandOver));
        cpu.tell(&Observer::gave_to, thread_.tile, way_from(cpu.number()));
        order.ends_at = cpu.now;
        thread_.cpu(0).wake(cpu.now);
    }
}

void ThreadCores::perform(X280Cpu& cpu, const Task& task) {
    switch (task.form) {
        case Task::Form::kCore:
            cpu.call(task.function, cpu.number(), task.argument);
            break;
        case Task::Form::kClusterAndCore:
            cpu.call(task.function, thread_.cluster, cpu.number(), task.argument);
            break;
        case Task::Form::kPull:
            thread_.ports.serve_pull(cpu);
            break;
        case Task::Form::kRank:
            thread_.ranks.serve(cpu, task.function, task.argument);
    }
}

bool ThreadCores::has_busy_core(const X280Cpu& cpu) const {
    return std::any_of(orders_.begin() + 1, orders_.end(),
                       [&](const Order& order) { return order.ends_at > cpu.now; });
}

void ThreadCores::hand_to(X280Cpu& cpu, unsigned core, const Task& task) {
    cpu.tell(&Observer::gave_to, thread_.tile, way_to(core));
    orders_[core] = {task, cpu.now, kNever};
    thread_.cpu(core).wake(cpu.now);
}

int ThreadCores::await_core(X280Cpu& cpu, unsigned core) {
    const int status = thread_.await(cpu, {"core {} to return from its function", core},
                                     [&] { return orders_[core].ends_at; });
    cpu.tell(&Observer::took_from, thread_.tile, way_from(core));
    return status;
}

int ThreadCores::run_here(X280Cpu& cpu, const Task& task, unsigned count) {
    const Cycles hand_over = thread_.clock(blackhole::x280_costs::kHandOver);
    if (task.form == Task::Form::kPull) {
        thread_.ports.prepare_pull(cpu);
    }
    cpu.spend(hand_over);
    for (unsigned core = 1; core < count; ++core) {
        hand_to(cpu, core, task);
    }
    is_in_function_ = true;
    perform(cpu, task);
    is_in_function_ = false;
    int status = KMX_OK;
    for (unsigned core = 1; core < count && status == KMX_OK; ++core) {
        status = await_core(cpu, core);
    }
    cpu.spend(hand_over);
    return status;
}

int ThreadCores::parallel(X280Cpu& cpu, Pointer function, Pointer argument) {
    if (!thread_.may_call(cpu, "kmx_parallel")) {
        return KMX_STOPPED;
    }
    return has_busy_core(cpu) ? KMX_FULL : run_here(cpu, {Task::Form::kCore, function, argument});
}

int ThreadCores::spawn(X280Cpu& cpu, int core, Pointer function, Pointer argument) {
    if (!thread_.may_call(cpu, "kmx_spawn")) {
        return KMX_STOPPED;
    }
    if (core < 1 || core > 3 || orders_[core].ends_at > cpu.now) {
        return core < 1 || core > 3 ? KMX_BAD : KMX_FULL;
    }
    cpu.spend(thread_.clock(blackhole::x280_costs::kHandOver));
    hand_to(cpu, core, {Task::Form::kCore, function, argument});
    return KMX_OK;
}

int ThreadCores::join(X280Cpu& cpu, int core) {
    if (!thread_.may_call(cpu, "kmx_join")) {
        return KMX_STOPPED;
    }
    return core < 1 || core > 3 ? KMX_BAD : await_core(cpu, core);
}

int ThreadCores::await_team(X280Cpu& cpu, const char* call) {
    if (!thread_.may_call(cpu, call)) {
        return KMX_STOPPED;
    }
    if (&thread_.lead() != &thread_ || has_busy_core(cpu)) {
        return &thread_.lead() != &thread_ ? KMX_BAD : KMX_FULL;
    }
    for (const RunningThread* other : std::span(thread_.team()).subspan(1)) {
        const int status = thread_.await(cpu, {"cluster {} to call kmx_serve", other->cluster},
                                         [&] { return other->cores.serves_from_; });
        if (status != KMX_OK) {
            cpu.report("not-serving", {}, "{} waits in vain for cluster {} to call kmx_serve", call,
                       other->cluster);
            return status;
        }
    }
    return KMX_OK;
}

int ThreadCores::run_everywhere(X280Cpu& cpu, const Task& task) {
    const std::span others = std::span(thread_.team()).subspan(1);
    for (RunningThread* other : others) {
        cpu.spend(thread_.clock(blackhole::x280_costs::kNocWrite));
        cpu.tell(&Observer::gave_to, other->tile, way_to(0));
        other->cores.orders_[0] = {
            task, cpu.now + thread_.clock(blackhole::x280_costs::kMailboxLook), kNever};
        other->wake(other->cores.orders_[0].begins_at);
        thread_.keep_pace(cpu);
    }
    int status = run_here(cpu, task);
    for (const RunningThread* other : others) {
        if (status == KMX_OK) {
            status = thread_.await(cpu, {"cluster {} to return from its function", other->cluster},
                                   [&] { return other->cores.orders_[0].ends_at; });
            cpu.tell(&Observer::took_from, other->tile, way_from(0));
        }
    }
    return status;
}

int ThreadCores::parallel_all(X280Cpu& cpu, Pointer function, uint64_t argument) {
    const int status = await_team(cpu, "kmx_parallel_all");
    return status != KMX_OK
               ? status
               : run_everywhere(cpu, {Task::Form::kClusterAndCore, function, argument});
}

void ThreadCores::obey_lead(X280Cpu& cpu) {
    Order& order = orders_[0];
    order.begins_at = kNever;
    cpu.tell(&Observer::took_from, thread_.tile, way_to(0));
    run_here(cpu, order.task);
    cpu.spend(thread_.clock(blackhole::x280_costs::kNocWrite));
    cpu.tell(&Observer::gave_to, thread_.tile, way_from(0));
    order.ends_at = cpu.now + thread_.clock(blackhole::x280_costs::kMailboxLook);
    thread_.lead().wake(order.ends_at);
    thread_.keep_pace(cpu);
}

int ThreadCores::serve_lead(X280Cpu& cpu) {
    if (!thread_.may_call(cpu, "kmx_serve")) {
        return KMX_STOPPED;
    }
    RunningThread& lead = thread_.lead();
    if (&lead == &thread_ || has_busy_core(cpu)) {
        return &lead == &thread_ ? KMX_NONE : KMX_FULL;
    }
    serves_from_ = cpu.now;
    lead.wake(cpu.now);
    thread_.keep_pace(cpu);
    const device::WaitLabel what{"the lead's next call"};
    int status = KMX_OK;
    while (status == KMX_OK && lead.ended_at() > cpu.now) {
        // While the lead answers commands, only its end ends this.
        status =
            lead.returned_at() > cpu.now
                ? thread_.await(cpu, what,
                                [&] { return std::min(orders_[0].begins_at, lead.returned_at()); })
                : thread_.sleep(cpu, what,
                                [&] { return std::min(orders_[0].begins_at, lead.ended_at()); });
        if (orders_[0].begins_at <= cpu.now) {
            obey_lead(cpu);
        }
    }
    serves_from_ = kNever;
    return status;
}

}  // namespace sunfleck::detail
