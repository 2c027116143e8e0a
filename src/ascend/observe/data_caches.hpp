// The scalar units reach GM through data caches, which are coherent neither with each other nor
// with the copies. Here their values go straight to GM, and this follows which lines each cache
// would hold, to report where the card could give another value.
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
    /// Accesses must come in an order that they could have happened in.
    std::optional<report::Finding> check(const GlobalAccess& access, const Follows& follows);

private:
    /// One core's copy of a line. The masks have a bit for each byte.
    struct Copy {
        uint8_t core;
        uint64_t dirty = 0;
        GlobalAccess stored_by{};
        uint64_t outdated = 0;
        GlobalAccess outdated_by{};
        /// If set, the copy is gone, and is remembered only because it wrote the whole line.
        std::optional<GlobalAccess> written_back_by{};
    };
    using Copies = std::vector<Copy>;

    static void clean(Copies& copies, const GlobalAccess& access);
    static std::optional<report::Finding> touch(Copies& copies, const GlobalAccess& access,
                                                uint64_t bytes, const Follows& follows);

    std::map<uintptr_t, Copies> lines_;  // by host address
};

}  // namespace sunfleck::ascend
