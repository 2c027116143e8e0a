// Gives their times to the steps on tapes, with no fiber and no data.
//
// A tape is followed until it needs a stamp that has no time yet, or a barrier has packets that the
// network has not sent. The network takes packets in order of time, and says when each is over.
#pragma once

#include <vector>

#include "blackhole/card.hpp"

namespace sunfleck::blackhole {

class Replay final : public TapedPackets {
public:
    /// Where the replay of one CPU is.
    struct alignas(64) Cursor {
        const Tape::Entry* entries = nullptr;
        Stamp* stamps = nullptr;
        Cycles now = 0;
        Effort effort;
        uint32_t next = 0;
        /// Of the steps that it may take.
        uint32_t end = 0;
        uint32_t serial = 0;
        TileId first_bank = 0;
        TileId tile = 0;
        uint8_t role = 0;
        bool is_at_barrier = false;
        bool is_listed = false;  ///< Among the dry ones.
        Network* network = nullptr;
        Processor* cpu = nullptr;
        std::array<NocCounters, 2> nocs;

        bool is_dry() const { return next == end; }
    };

    /// Gives their CPUs room for tapes. Unless it `is_timed`, packets from tapes take no time.
    Replay(std::span<Tensix* const> cores, bool is_timed);

    Cursor& cursor_of(const Processor& cpu) {
        return cursors_[cpu.tile() * kRoles + static_cast<unsigned>(cpu.role)];
    }
    /// For a CPU that has just opened its tape.
    void begin(Processor& cpu, Network& network);
    /// Lets it take the steps before `end`.
    void extend(Cursor& cursor, uint32_t end);
    /// For a cursor that is dry: hands the CPU its true time.
    void finish(Cursor& cursor);
    void abandon(const Processor& cpu);

    /// Takes those from the list of dry cursors that `is_due` accepts, and forgets those that have
    /// had more steps. The networks stop at the earliest of the rest.
    template <class IsDue>
    std::vector<Cursor*> take_dry(IsDue is_due) {
        std::vector<Cursor*> due;
        stop_at = kNever;
        std::erase_if(dry_, [&](Cursor* cursor) {
            const bool is_dry = cursor->cpu != nullptr && cursor->is_dry();
            cursor->is_listed = is_dry && !is_due(*cursor);
            if (cursor->is_listed) {
                stop_at = std::min(stop_at, cursor->now);
            } else if (is_dry) {
                due.push_back(cursor);
            }
            return !cursor->is_listed;
        });
        return due;
    }
    /// Puts it on that list.
    void note_dry(Cursor& cursor);

private:
    void sent(const Request& request, Cycles left, Cycles over) override;
    /// Follows that tape, and then all of its core that were waiting for it.
    void follow_all(Cursor& first);
    /// Returns a bit for each role that can go on now.
    unsigned follow(Cursor& cursor);
    void send(Cursor& cursor, const Step& step);

    os::Mapping tapes_;
    std::vector<Cursor> cursors_;
    std::vector<Cursor*> dry_;
    const bool is_timed_;
};

}  // namespace sunfleck::blackhole
