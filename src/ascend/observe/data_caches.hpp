// The scalar units reach GM through data caches, which are coherent neither with each other nor
// with the copies. Here their values go straight to GM, and this follows which lines each cache
// would hold, to report where the card could give another value:
//
// - a store is read from GM before its line is written back;
// - a line is read from the cache after GM has changed;
// - a line is written back, all 64 bytes of it, over what another has stored there.
//
// The card's compiler writes all lines back at the end of a kernel. Lines are never evicted here.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ascend/observe/global_access.hpp"

namespace sunfleck::ascend {

class DataCaches {
public:
    /// The writes so far that overlap a part of an allocation.
    using WritesTo =
        std::function<std::vector<const GlobalAccess*>(const Allocation&, const check::Footprint&)>;

    explicit DataCaches(WritesTo writes_to) : writes_to_(std::move(writes_to)) {}

    /// Accesses must come in an order that they could have happened in. One that `is_race` has been
    /// reported already.
    void check(const GlobalAccess& access, const Follows& follows, bool is_race);
    /// At the end of the launch.
    void write_all_back();
    void hand_over(report::Sink& sink);

private:
    /// One block's copy of a line. The masks have a bit for each byte.
    struct Copy {
        uint8_t core;
        uint32_t block;
        uint64_t dirty = 0;
        GlobalAccess stored_by{};
        uint64_t outdated = 0;
        GlobalAccess outdated_by{};
        /// A read of the dirty bytes from GM. What to advise depends on whether a clean is to come.
        std::optional<GlobalAccess> missed_by{};
        /// If so, that read did not count on the store, and a later clean is in time for it.
        bool is_only_polled = false;
        /// Whether a finding says already that its line has another writer.
        bool is_disputed = false;
        /// If set, the copy is gone, and is remembered only because it wrote the whole line.
        std::optional<GlobalAccess> written_back_by{};
    };
    using Copies = std::vector<Copy>;

    /// An access, as far as it concerns one line.
    struct Touch {
        const GlobalAccess& access;
        const Follows& follows;
        bool is_race;
        int64_t line;  ///< an offset into the allocation
        uint64_t bytes;
    };

    void clean(Copies& copies, const GlobalAccess& access);
    /// `clean` is null at the end of the copy's kernel.
    void write_back(const Copy& copy, const GlobalAccess* clean);
    void touch_line(Copies& copies, const Touch& touch);
    Copy fetch(const Copies& others, const Touch& touch) const;
    void use_own(Copy& own, const Touch& touch);
    void note_other_store(Copy& copy, const Touch& touch);
    void note_other_read(Copy& copy, const Touch& touch);

    void report_missed_store(const GlobalAccess& store, const GlobalAccess& read,
                             const GlobalAccess* late_clean);
    void report_lost_store(const GlobalAccess& cached, const GlobalAccess& lost);

    WritesTo writes_to_;
    std::map<uintptr_t, Copies> lines_;            // by host address
    std::map<uint8_t, GlobalAccess> last_cleans_;  // by core
    std::vector<report::Finding> findings_;
};

}  // namespace sunfleck::ascend
