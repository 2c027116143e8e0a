// Counts of what a process and all that it starts have checked and found.
//
// Whoever wants a verdict makes a Tally, and adds its id to the variable SUNFLECK_CHECK_TALLIES.
// Each process counts in every tally of that list. The counts lie in shared memory, so they need no
// disk and no descriptor, and outlive a process that is killed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sunfleck/export.hpp"

namespace sunfleck::report {

struct Counts {
    int64_t warnings = 0;
    int64_t errors = 0;
    /// Entries that could not be written to a journal.
    int64_t lost = 0;
    /// Programs that were put on a machine.
    int64_t checked = 0;
    int64_t unchecked = 0;
    /// Work that has begun and has not ended.
    int64_t unfinished = 0;

    /// Why a lack of findings would prove nothing, a sentence for each reason.
    SUNFLECK_API std::vector<std::string> gaps() const;
};

/// Adds to one count of each tally.
void tally(int64_t Counts::*count, int64_t change = 1);

/// While it lives, kernels run whose findings may not have been told yet.
class UnfinishedWork {
public:
    UnfinishedWork();
    UnfinishedWork(const UnfinishedWork&) = delete;
    UnfinishedWork& operator=(const UnfinishedWork&) = delete;
    ~UnfinishedWork();

private:
    std::vector<Counts*> tallies_;
};

class SUNFLECK_API Tally {
public:
    /// Throws std::system_error.
    Tally();
    Tally(const Tally&) = delete;
    Tally& operator=(const Tally&) = delete;
    ~Tally();

    Counts counts() const;
    /// The list that this process has, and this tally.
    std::string with_the_others() const;
    /// Makes this process count here from now on, whatever becomes of its variables.
    void join() const;
    /// Whether this process counts in any.
    static bool is_any_kept();

private:
    int id_;
    Counts* counts_;
};

}  // namespace sunfleck::report
