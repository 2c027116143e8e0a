// What a Session, its tensors and its runs share: the Blackhole cards, and the right to use them.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <mutex>
#include <set>

#include "blackhole/system.hpp"
#include "host/card_time.hpp"
#include "host/settings.hpp"
#include "report/sink.hpp"
#include "sunfleck/session.hpp"

namespace sunfleck::detail {

/// A programming model's work that stays on some cores between the host's calls. Each way of
/// leaving takes it out of Device::tenants.
class Tenant {
public:
    virtual ~Tenant() = default;
    /// Finishes what it has been given, and lets its kernels return.
    virtual void stop() = 0;
    /// Tells its kernels to leave at once.
    virtual void abort() = 0;
    /// Leaves without running the card any further.
    virtual void drop() = 0;
    /// Whether a new load may end it.
    virtual bool is_forsaken() const { return false; }
    /// Before the host copies so many bytes to or from the card. `is_plain` says that it needs no
    /// core for that: see ChannelError.
    virtual void transfer(uint64_t /*bytes*/, bool /*writes*/, bool /*is_plain*/) {}
    /// Device::joinings has changed.
    virtual void note_joinings() {}
};

class WhatIfRun;

class Device {
public:
    explicit Device(SessionOptions session_options,
                    const std::optional<blackhole::Topology>& cards = {});

    /// Held by every public call. Throws an Error if another thread has it, if this is a forked
    /// child, or, unless `even_if_closed`, if the session is closed.
    class Access {
    public:
        explicit Access(Device& device, bool even_if_closed = false);
        Access(const Access&) = delete;
        Access& operator=(const Access&) = delete;
        ~Access() { device_.in_use_ = false; }

    private:
        Device& device_;
    };

    blackhole::System& system() { return *system_; }
    blackhole::Card& card(unsigned number = 0) { return system_->card(number); }
    bool is_open() const { return system_ != nullptr; }
    bool is_checked() const { return settings.check; }
    bool belongs_to_this_process() const;
    /// Each tenant leaves in this way, and the cards are freed even if that throws.
    void close(void (Tenant::*leave)());

    /// Throws an Error that names `action` if any core is loaded. It may say that Komorebi's later
    /// release allows it.
    void require_idle(const std::string& action, bool works_later = false) const;

    /// The memory of a tensor.
    struct Placement {
        unsigned card;
        uint32_t address;
        bool in_dram;
    };
    /// Frees it at the next access. Any thread may call this at any time.
    void release(const Placement& placement);
    void free_released();

    /// Passes what the kernels have printed to the log, and their findings to the sink.
    void publish();
    /// Throws KernelFailed, with `name` in front, if the sink has errors.
    void throw_errors(const std::string& name);
    /// For an error that the caller throws in its own way.
    void note_error(report::Finding finding);
    void log(const std::string& line) const;

    const SessionOptions options;
    const ResolvedSettings settings;
    const blackhole::Topology topology;
    const blackhole::X280Clock x280_clock;
    report::Sink sink;
    std::vector<std::shared_ptr<Tenant>> tenants;
    bool has_said_untimed = false;
    /// Those that have been logged.
    mutable std::set<std::string> compiler_warnings;
    /// By their places in the kernels' table.
    std::vector<std::weak_ptr<const Joining>> joinings;
    /// What the first load has added to the option `kernel_bytes`, and whether it still may.
    uint32_t more_kernel_bytes = 0;
    bool may_grow_kernel_bytes = options.grows_kernel_bytes;
    /// Where the L1 ends that the loaded programs use.
    uint32_t loaded_l1_end = 0;
    /// While cores are loaded under `sunfleck profile --what-if`.
    std::shared_ptr<WhatIfRun> what_if;

private:
    std::unique_ptr<blackhole::System> system_;
    const pid_t process_;
    std::atomic<bool> in_use_{false};
    std::mutex released_mutex_;
    std::vector<Placement> released_;
};

}  // namespace sunfleck::detail
