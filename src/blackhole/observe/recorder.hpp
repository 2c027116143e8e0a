// Records where a loaded program's time goes. It exists only while SUNFLECK_PROFILE is set, and
// only looks: no result or time depends on it.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "blackhole/observe/traffic.hpp"
#include "blackhole/tensix/tensix.hpp"
#include "report/profile_record.hpp"

namespace sunfleck::blackhole {

class Recorder;

/// One CPU's waits and zones. The rest of its time, it or its unit is busy.
class Tape {
public:
    Tape(Recorder& recorder, Processor& cpu, size_t& room);

    /// `what` is the label of a wait that has one.
    void add_wait(const engine::Wait& wait, const char* what, Cycles start, Cycles end);
    /// Opens a zone, or with null closes the innermost.
    void add_zone(const char* name);

private:
    friend class Recorder;

    /// What tells one cause from another.
    struct Key {
        uintptr_t site;
        const char* text;
        uint16_t kind;
        uint32_t object;

        bool operator==(const Key&) const = default;
    };

    uint32_t total_for(const Key& key);
    void add(uint32_t total, Cycles start, Cycles end);
    /// Ends what is open, and returns the track.
    profile::Track finish(Cycles end);

    Recorder& recorder_;
    Processor& cpu_;
    size_t& room_;
    profile::Track track_;
    std::vector<Key> keys_;  ///< For each of the track's totals.
    uint32_t latest_total_ = 0;
    Cycles latest_end_ = kNever;
    std::vector<std::pair<uint32_t, Cycles>> open_zones_;
};

class Recorder {
public:
    /// Attaches a tape to each CPU that has been started.
    Recorder(profile::Options options, const ProgramImage& program, std::deque<Tensix>& cores);

    Traffic& traffic() { return traffic_; }
    /// Appends the run to the profile. The kernels must still be loaded.
    void finish();

private:
    friend class Tape;

    struct Source {
        Role role;
        uintptr_t offset;  ///< Of the call, in its kernel.
        /// The end of a buffer at which the other side works.
        const CircularBuffer::End* other_end;
        engine::Backtrace backtrace;
    };

    /// Any worker may call it.
    uint32_t cause_for(Processor& cpu, const Tape::Key& key);
    void locate_causes();

    const profile::Options options_;
    const Cycles from_;
    const int process_;
    std::array<size_t, kRoles> kernel_hashes_{};
    profile::Record record_;
    std::deque<size_t> rooms_;
    std::deque<Tape> tapes_;
    Traffic traffic_;
    std::mutex mutex_;
    std::map<std::tuple<Role, uintptr_t, std::string>, uint32_t> cause_numbers_;
    std::vector<Source> sources_;  ///< For each cause.
};

}  // namespace sunfleck::blackhole
