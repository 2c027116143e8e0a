// What `sunfleck profile --what-if` changes about a launch's times. Only the replay asks it, so the
// kernel's data stay as they are.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ascend/chip/observer.hpp"

namespace sunfleck::ascend {

/// The time model finds it among the launch's observers.
class Alteration final : public Observer {
public:
    struct Change {
        /// Events that hand a buffer back, such as "V_MTE2". Each such buffer gets another stage.
        std::vector<std::string> staged_events;
        /// The cube's short queues hold no load back, as if loads were issued a turn ahead.
        bool issues_ahead = false;
        /// One of kPipeNames, of the cube cores or else of the vector cores.
        std::string faster_pipe;
        bool is_of_cube = false;
        /// A line whose instructions take no time.
        std::string free_file;
        uint32_t free_line = 0;
    };
    static constexpr double kFaster = 2;

    Alteration(Change change, size_t cores);

    bool follows_spans() const override { return false; }
    bool needs_labels() const { return !change_.staged_events.empty() || change_.free_line != 0; }

    bool issues_ahead() const { return change_.issues_ahead; }
    bool is_staged(uint32_t flag) const { return is_staged_[flag / kFlagsPerEvent]; }
    void set(uint32_t core, uint32_t flag, double time);
    /// When a wait for a staged flag may end. Nothing while that is not known.
    std::optional<double> try_wait(uint32_t core, uint32_t flag, const Site& site);

    /// The share of its time that an instruction of this pipe keeps.
    double share_of(uint32_t core, pipe_t pipe) const {
        return pipe == faster_pipe_ && is_cube(core) == change_.is_of_cube ? 1 / kFaster : 1;
    }
    bool has_free_line() const { return change_.free_line != 0; }
    bool is_free(const Site& site) const {
        return site.line == change_.free_line && change_.free_file == site.file;
    }

    /// A kernel that reads the clock may decide otherwise, now that its times differ.
    bool has_read_clock = false;

private:
    struct Flag {
        std::vector<double> sets;
        size_t waits = 0;
    };
    /// A line that waits for staged flags, and the set that its latest wait was for.
    struct Waiter {
        Site site;
        uint32_t flag;
        size_t set;
    };
    struct Core {
        std::vector<Flag> flags;
        std::vector<Waiter> waiters;
    };

    Flag& flag_of_core(uint32_t core, uint32_t flag);

    const Change change_;
    std::array<bool, kEvents.size()> is_staged_{};
    std::optional<pipe_t> faster_pipe_;
    std::vector<Core> cores_;
};

}  // namespace sunfleck::ascend
