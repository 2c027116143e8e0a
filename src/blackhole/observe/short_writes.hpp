// For a host that places its own tensors, so that nobody knows their pages: finds a page whose
// latest write stopped just short of its end, when the host reads it.
#pragma once

#include <cstdint>
#include <map>

namespace sunfleck::blackhole {

/// Addresses here have their bank above the low 32 bits.
class ShortWrites {
public:
    /// Of a kernel that may be at fault.
    void note_write(uint64_t address, uint32_t bytes);
    /// These bytes are as they should be.
    void forget(uint64_t address, uint32_t bytes);
    void end_run() { ++run_; }

    /// How many bytes from `address` on one run has written, if that is the latest write there.
    uint64_t written_from(uint64_t address) const;

private:
    struct Stretch {
        uint64_t first;
        uint64_t run;
    };

    /// By their ends. None overlap.
    std::map<uint64_t, Stretch> stretches_;
    uint64_t run_ = 0;
};

}  // namespace sunfleck::blackhole
