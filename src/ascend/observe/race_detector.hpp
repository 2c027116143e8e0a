// Two accesses race if they overlap, one writes, and neither happens before the other. No time
// enters into that, so a race is found however a run happens to fall out.
//
// A core's own memories are checked as each instruction runs. Its accesses to GM are listed, and
// checked when the round ends. Cross-core flags arrive only between rounds, so nothing in a round
// can follow another core's access of that round, and any order of the cores is a possible one.
//
// Two kinds of pair in GM are no race: stores of the same bytes, and the scalar unit's accesses to
// a word that one of them takes past the data cache, which is how cores poll each other.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ascend/chip/arena.hpp"
#include "ascend/observe/data_caches.hpp"
#include "ascend/observe/global_access.hpp"

namespace sunfleck::ascend {

/// Among the pipes of one core, in its own memories.
class LocalRaces {
public:
    void check(const Execution& execution);

private:
    using Log = check::AccessLog<Label>;
    struct Logs {
        std::array<std::array<Log, kPipes>, 2> by_writing;
        std::array<uint8_t, 2> pipes{};  // a bit for each log in use
    };

    void check(const Execution& execution, Space space, const check::Footprint& at,
               bool writes) const;

    std::array<Logs, kSpaces> spaces_;
};

/// Among all pipes of all cores, in GM.
class GlobalRaces {
public:
    explicit GlobalRaces(const GlobalMemory& memory) : memory_(memory), histories_(memory.size()) {}

    /// Accesses must come in an order that they could have happened in.
    std::optional<report::Finding> check(const GlobalAccess& access, const Follows& follows);
    /// The writes so far that overlap `at`, but for those that a later one stands in for.
    std::vector<const GlobalAccess*> writes_to(const Allocation& allocation,
                                               const check::Footprint& at) const;

private:
    /// An allocation is cut into ranges once it is written; until then its reads are only listed.
    struct History {
        using List = std::vector<const GlobalAccess*>;

        List early_reads;
        int64_t range_bytes = 0;
        std::vector<std::array<List, 2>> ranges;  // reads, and writes
    };

    static void enter(History& history, const GlobalAccess* access);

    const GlobalMemory& memory_;
    std::vector<History> histories_;
    Arena accesses_{128 << 10};
};

class RaceDetector final : public Observer {
public:
    /// It checks the data caches even if not `finds_races`.
    RaceDetector(const GlobalMemory& memory, uint32_t blocks, bool finds_races)
        : finds_races_(finds_races),
          cores_(size_t{blocks} * kCoresPerBlock),
          global_(memory),
          caches_([this](const Allocation& allocation, const check::Footprint& at) {
              return global_.writes_to(allocation, at);
          }) {}

    void on_execution(const Execution& execution) override;
    void on_round_end(report::Sink& sink) override;
    void on_launch_end(report::Sink& sink) override;
    bool follows_spans() const override { return false; }

private:
    /// An access to GM, with what it knew to be over.
    struct Pending {
        GlobalAccess access;
        PipeClock clock;
        const CardClock* card_clock;

        bool follows(const GlobalAccess& earlier) const;
    };
    struct alignas(64) OfCore {
        LocalRaces local;
        std::vector<Pending> pending;
    };

    /// Returns false after an error.
    bool check(const Pending& pending, report::Sink& sink);

    const bool finds_races_;
    std::vector<OfCore> cores_;
    GlobalRaces global_;
    DataCaches caches_;
};

}  // namespace sunfleck::ascend
