// A software Blackhole card: its memories, its cores and the network between them.
#pragma once

#include <deque>
#include <memory>

#include "blackhole/noc/network.hpp"
#include "blackhole/observe/checker.hpp"
#include "blackhole/tensix/tensix.hpp"
#include "jit/library.hpp"

namespace sunfleck::blackhole {

class Recorder;

struct CardOptions {
    Grid grid;
    uint32_t first_data_address = device::kFirmwareBytes + device::kDefaultKernelBytes;
    unsigned workers = 1;
    /// How far apart in time two requests may be and still be answered in the same round.
    Cycles horizon = 256;
    /// A checked card has one worker, and its kernels must be built with probes.
    std::optional<CheckOptions> check;
};

class Card {
public:
    explicit Card(const CardOptions& options);
    ~Card();

    /// Starts a program's kernels at time 0. Tensors keep their contents.
    void load(const ProgramImage& program);
    /// Abandons the kernels and everything in flight.
    void unload();

    /// When something next happens; kNever if every kernel has ended or waits for ever.
    Cycles next_time() const { return std::min(simulation_.next_time(), network_->next_time()); }
    /// Runs a round from `earliest`, the least of `next_time()` and the caller's own next time. The
    /// round ends within the horizon after `next_outside_event`. Returns its end. Needs a live
    /// engine::Simulation::Running.
    Cycles run_round(Cycles earliest, Cycles next_outside_event);

    /// CPUs that have been in private code, such as a counting loop, for a long time.
    std::vector<Processor*> long_runners();
    /// Runs one of them alone, until it leaves that code or reaches `end`.
    void run_ahead(Processor& cpu, Cycles end);

    /// Whether kernels have printed or warned since the last `take_output`, or the checker has
    /// news.
    bool has_output() const {
        return !cores_with_output_.empty() || (checker_ != nullptr && checker_->has_findings());
    }
    /// In the order of time.
    CoreOutput take_output();

    const CardOptions& options() const { return options_; }
    Grid grid() const { return options_.grid; }
    Memories& memories() { return memories_; }
    Tensix& core(unsigned index) { return cores_[index]; }
    /// Null unless the card is checked.
    Checker* checker() { return checker_.get(); }
    Network& network() { return *network_; }
    engine::Simulation& simulation() { return simulation_; }

private:
    std::vector<engine::Core*> make_cores();
    void finish_profile();
    Cycles step(size_t core, Cycles end, unsigned worker);
    void start_core(const ProgramImage& program, const CoreImage& image, const CoreRange& extent);
    jit::Library& library_for(const jit::Binary& binary, Role role);

    const CardOptions options_;
    Memories memories_;
    std::deque<jit::Library> libraries_;
    std::array<jit::Library*, kRoles> shared_libraries_{};
    std::deque<Tensix> cores_;
    engine::Simulation simulation_;
    std::vector<Outbox> outboxes_;
    Deliveries deliveries_;
    std::unique_ptr<Network> network_;
    std::unique_ptr<Recorder> recorder_;
    std::unique_ptr<Checker> checker_;
    std::vector<uint8_t> cores_with_output_;
    Cycles quiet_since_ = 0;
    bool firmware_is_dirty_ = false;
};

}  // namespace sunfleck::blackhole
