// What the checker keeps of an access.
#pragma once

#include <array>
#include <bit>

#include "blackhole/chip/core_image.hpp"
#include "check/knowledge.hpp"

namespace sunfleck::blackhole::checker {

using check::Knowledge;

enum class Use : uint8_t {
    kLoad,
    kTest,
    kStore,
    kUnit,  ///< The unpacker's read, or the packer's write.
    // The two ends of a read, and of a write.
    kReadSource,
    kReadTarget,
    kWriteSource,
    kWriteTarget,
};

/// An access: who made it, at which of its steps, and where in its code.
///
/// A core's actors are its five CPUs and three routes: one for the lane of each mover's first
/// signal, and one for all their other lanes. A route takes a step with each signal, and that step
/// is over when the signal lands: with it, the writes that went ahead.
struct Stamp {
    static constexpr int32_t kLastStep = (1 << 28) - 1;
    static constexpr uint32_t kLastSite = (1 << 18) - 1;
    static constexpr uint32_t kFirstListedSite = 1 << 17;
    static constexpr unsigned kSharedRoute = kRoles + 2;
    static constexpr unsigned kMostCores = (1 << 12) / Knowledge::kActorsPerCore;

    uint64_t step : 28 = 0;  ///< 0 for no access. While in flight, the transfer's number.
    uint64_t in_flight : 1 = 0;
    /// Of a write to a buffer: its page has been pushed since.
    uint64_t is_pushed : 1 = 0;
    uint64_t actor : 12 = 0;
    uint64_t use : 3 = 0;
    /// Half the distance from the start of the kernel: no call is shorter than two bytes. From
    /// kFirstListedSite on, a place in RaceChecker::listed_sites_, as for code in an overlay.
    uint64_t site : 18 = 0;
    /// Tells the movers apart on the route that they share.
    uint64_t is_writers : 1 = 0;

    bool operator==(const Stamp& other) const {
        return std::bit_cast<uint64_t>(*this) == std::bit_cast<uint64_t>(other);
    }
    bool is(Use kind) const { return use == static_cast<unsigned>(kind); }
    unsigned core() const { return actor / Knowledge::kActorsPerCore; }
    bool on_route() const { return actor % Knowledge::kActorsPerCore >= kRoles; }
    Role role() const {
        return static_cast<Role>(on_route() ? is_writers : actor % Knowledge::kActorsPerCore);
    }
    bool is_by_cpu_of(Stamp other) const {
        return core() == other.core() && role() == other.role();
    }
    bool is_unknown_to(const Knowledge& knows) const {
        return in_flight != 0 || static_cast<int32_t>(step) > knows.of(actor);
    }
};

/// The latest write of some bytes, and the latest reads since that are not ordered among them.
///
/// Bytes that count as never written have a `write` of step 0. If that `is_pushed`, they are left
/// from an earlier lap of their buffer, and its site is that of the write which fell short of them.
struct Cell {
    Stamp write;
    std::array<Stamp, 3> reads;

    bool operator==(const Cell&) const = default;
};

/// Bytes of a tile's memory.
struct Span {
    TileId tile;
    uint32_t address;
    uint32_t bytes;
};

}  // namespace sunfleck::blackhole::checker
