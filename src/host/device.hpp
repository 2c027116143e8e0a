// What a Session, its tensors and its runs share: the card, and the right to use it.
#pragma once

#include <sys/types.h>

#include <mutex>

#include "blackhole/card.hpp"
#include "host/settings.hpp"
#include "report/finding.hpp"
#include "sunfleck/session.hpp"

namespace sunfleck::detail {

class Device {
public:
    explicit Device(SessionOptions session_options);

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

    blackhole::Card& card() { return *card_; }
    bool is_open() const { return card_ != nullptr; }
    bool belongs_to_this_process() const;
    void close();

    /// Throws an Error that names `action` if a run is live.
    void require_idle(const std::string& action) const;
    /// Frees a tensor's memory at the next access. Any thread may call it at any time.
    void release(uint32_t address, bool in_dram);
    void free_released();

    /// Passes what the kernels have printed, and their new warnings, to the log.
    void flush_output();
    /// Logs a warning, unless one with the same rule and lines has been logged.
    void report(check::Finding finding);
    void log(const std::string& line) const;

    /// Notes every core's buffers, and takes the kernels off the card.
    void unload();
    BufferContents read_buffer(uint32_t core, uint32_t index);

    const SessionOptions options;
    const blackhole::Grid grid{};
    const ResolvedSettings settings;
    /// The latest run, while it is live.
    std::shared_ptr<LiveRun> run;

private:
    void note_buffers();

    std::unique_ptr<blackhole::Card> card_;
    const pid_t process_;
    std::atomic<bool> in_use_{false};
    std::mutex released_mutex_;
    std::vector<std::pair<uint32_t, bool>> released_;
    std::vector<check::Finding> warnings_;
    /// By core and index.
    std::map<std::pair<uint32_t, uint32_t>, blackhole::CircularBuffer> buffers_;
};

}  // namespace sunfleck::detail
