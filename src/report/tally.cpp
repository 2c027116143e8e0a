#include "report/tally.hpp"

#include <fmt/format.h>
#include <sys/shm.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <sstream>
#include <system_error>

#include "base/settings.hpp"

namespace sunfleck::report {
namespace {

/// Null if it is gone, or is no tally.
Counts* attach(int id) {
    shmid_ds status{};
    if (shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz != sizeof(Counts)) {
        return nullptr;
    }
    void* const memory = shmat(id, nullptr, 0);
    return reinterpret_cast<intptr_t>(memory) == -1 ? nullptr : static_cast<Counts*>(memory);
}

/// The tallies that this process has counted in. A list with no lock, which a fork could inherit.
struct Attached {
    int id;
    Counts* counts;
    Attached* next;
};
std::atomic<Attached*> all_attached{nullptr};
std::atomic<Counts*> joined_tally{nullptr};

Counts* counts_of(int id) {
    for (const Attached* known = all_attached; known != nullptr; known = known->next) {
        if (known->id == id) {
            return known->counts;
        }
    }
    auto* const added = new Attached{id, attach(id), all_attached};
    while (!all_attached.compare_exchange_weak(added->next, added)) {
    }
    return added->counts;
}

std::vector<Counts*> kept_tallies() {
    std::vector<Counts*> tallies;
    const auto keep = [&](Counts* counts) {
        if (counts != nullptr && std::ranges::count(tallies, counts) == 0) {
            tallies.push_back(counts);
        }
    };
    keep(joined_tally);
    if (const auto list = settings::Values().find<"check_tallies">()) {
        std::istringstream ids(*list);
        for (int id = 0; ids >> id;) {
            keep(counts_of(id));
        }
    }
    return tallies;
}

void add_to_each(const std::vector<Counts*>& tallies, int64_t Counts::*count, int64_t change) {
    for (Counts* counts : tallies) {
        std::atomic_ref(counts->*count) += change;
    }
}

}  // namespace

std::vector<std::string> Counts::gaps() const {
    std::vector<std::string> reasons;
    if (unchecked != 0) {
        reasons.push_back(
            fmt::format("{} of {} programs ran unchecked. Leave out Session(check=False), and keep "
                        "SUNFLECK_CHECK in the environment",
                        unchecked, checked + unchecked));
    } else if (checked == 0) {
        reasons.emplace_back(
            "nothing was checked, since no kernel ran. A process that is started with another "
            "environment is not seen");
    }
    if (unfinished != 0) {
        reasons.emplace_back(
            "some kernels were not checked to their end: a process was killed, still runs, or "
            "left commands undone. Stop each run, and wait for each process");
    }
    if (lost != 0) {
        reasons.emplace_back("the check's journal could not be written; is TMPDIR's disk full?");
    }
    return reasons;
}

void tally(int64_t Counts::*count, int64_t change) { add_to_each(kept_tallies(), count, change); }

UnfinishedWork::UnfinishedWork() : tallies_(kept_tallies()) {
    add_to_each(tallies_, &Counts::unfinished, 1);
}

UnfinishedWork::~UnfinishedWork() { add_to_each(tallies_, &Counts::unfinished, -1); }

Tally::Tally() : id_(shmget(IPC_PRIVATE, sizeof(Counts), 0600)), counts_(attach(id_)) {
    const int error = errno;
    // Linux keeps it until the last process has let go, and others can still attach.
    shmctl(id_, IPC_RMID, nullptr);
    if (counts_ == nullptr) {
        throw std::system_error(error, std::generic_category(),
                                "a check needs System V shared memory");
    }
}

Tally::~Tally() { shmdt(counts_); }

Counts Tally::counts() const { return *counts_; }

std::string Tally::with_the_others() const {
    return fmt::format("{} {}", settings::Values().get<"check_tallies">(), id_);
}

void Tally::join() const { joined_tally = counts_of(id_); }

bool Tally::is_any_kept() { return !kept_tallies().empty(); }

}  // namespace sunfleck::report
