// One or more cards on one clock: the simulation that runs their tiles, and the observers of it.
//
// A run lasts from the load of a core on an idle system until the last core is halted. It begins at
// time 0. Within it any cores can be loaded and halted, with any programs, while the others go on.
//
// All calls are made by one thread, between rounds. In a round the workers run tiles, each of which
// touches only its own L1, and then that thread passes their requests through each card's network.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "blackhole/bulletin.hpp"
#include "blackhole/card.hpp"
#include "blackhole/kernel_loader.hpp"
#include "blackhole/noc/crossings.hpp"
#include "blackhole/observe/checker.hpp"
#include "blackhole/run_ahead.hpp"
#include "blackhole/x280/cluster.hpp"
#include "report/sink.hpp"
#include "sim/simulation.hpp"

namespace sunfleck::blackhole {

class DataCaches;
class Recorder;
class Shaker;

struct SystemOptions {
    Topology topology;
    uint32_t first_data_address = device::kFirmwareBytes + device::kDefaultKernelBytes;
    unsigned workers = 1;
    /// The device's, pinned. A call reaches them through `KernelCpu::settings`.
    settings::Values settings;
    /// A checked system has one worker, and its kernels must be built with probes.
    std::optional<CheckOptions> check;
};

class System {
public:
    /// Findings go to `sink`, which must outlive it. Throws std::invalid_argument for a topology
    /// that cannot be, and std::runtime_error if the process has no room for it.
    System(const SystemOptions& options, report::Sink& sink);
    ~System();

    /// Starts each image's kernels on its core, which must be halted, and returns when that is:
    /// after the latest round, and after all that halted cores have done. All or none. Tensors keep
    /// their contents.
    Cycles load(std::vector<CoreImage> images);
    /// Abandons these cores' kernels, with their transfers that have not left and what they have
    /// not published. Does nothing to a core that is halted already.
    void halt(std::span<const TileId> cores);
    bool is_idle() const { return loaded_cores_ == 0; }
    /// Makes a built part of an overlay ready for CoreImage::overlays.
    KernelCode load_part(const jit::Binary& binary, unsigned role, unsigned overlay) const {
        return loader_.load_part(binary, role, overlay);
    }
    /// Starts a cluster's program at `time`, during a run. It must be stopped before that ends.
    void start(Cluster& cluster, Cycles time);
    void stop(Cluster& cluster);
    /// After a loaded core has been changed or woken between rounds.
    void refresh(TileId core) { simulation_.refresh(core); }

    /// Must live on the calling thread while rounds run.
    class Running {
    public:
        explicit Running(System& system) : running_(system.simulation_) {}

    private:
        sim::Simulation::Running running_;
    };

    /// The end of the latest round.
    Cycles now() const { return now_; }
    /// When something next happens; kNever if every kernel has ended or waits for ever.
    Cycles next_time() const;
    /// Runs a round from `earliest`, the least of `next_time()` and the caller's own next time. The
    /// round ends within the horizon after `next_outside_event`. No kernel runs ahead past
    /// `next_deadline`, at which the caller may look at the cores. Returns the round's end.
    Cycles run_round(Cycles earliest, Cycles next_outside_event, Cycles next_deadline);

    /// After a round, and after the caller has passed on their mail: runs the clusters' programs.
    /// False if none was due.
    bool run_clusters(Cycles round_end, Cycles next_outside_event);

    /// CPUs that have been in private code, such as a counting loop, for a long time.
    std::vector<Processor*> long_runners();
    /// Runs one of them alone, until it leaves that code or reaches `end`.
    void run_alone(Processor& cpu, Cycles end);
    /// Takes one there without running it.
    void skip_ahead(Processor& cpu, Cycles end);

    /// What the kernels have said, until it is released for `publish`.
    /// These three are as the Bulletin's. The checker's findings are held as long as its warnings,
    /// so that their order does not depend on when the host pauses.
    bool holds_any() const {
        return bulletin_.holds_any() || (checker_ != nullptr && checker_->has_findings());
    }
    void release_before(Cycles time);
    void release_findings();
    /// Whether `publish` has anything to pass on.
    bool has_news() const;
    /// Whether the checker's findings are among that. The next round may add to them.
    bool has_released_checks() const { return has_released_checks_; }
    /// Whether there may be an error, so that no further round may run before it.
    bool has_urgent_news() const;
    /// Gives the released lines to `print`, and then the findings to the sink, each in the order of
    /// time. Of the cores that have failed, it tells of the earliest.
    void publish(const std::function<void(const PrintedLine&)>& print);

    /// Kept only in a checked system. The host tells it of its own allocations and writes.
    BlankTensors& blank_tensors() { return blank_tensors_; }

    const SystemOptions& options() const { return options_; }
    const Topology& topology() const { return options_.topology; }
    Card& card(unsigned number) { return *cards_[number]; }
    Tensix& core(TileId id) { return *cores_[id]; }
    Crossings& crossings() { return crossings_; }

private:
    std::vector<sim::Core*> make_cards();
    void begin_run();
    void settle_packets_of(const std::vector<Tensix*>& halted);
    void end_run();
    /// Tells each card's observers of those of `cores` that are on it.
    void tell(void (Observer::*event)(std::span<Tensix* const>), const std::vector<Tensix*>& cores);
    Cycles run_tiles(Cycles earliest, Cycles next_outside_event);
    Cycles next_time_of_clusters() const;
    Cycles next_time_of_cards() const;
    /// The earliest of a core, or else of a cluster. Null if there is none.
    const sim::Fault* fault() const;
    Cycles step(size_t tile, Cycles end, unsigned worker);
    report::Finding describe(const sim::Fault& fault);

    const SystemOptions options_;
    /// How far apart in time two requests may be and still be answered in the same round.
    const Cycles horizon_;
    report::Sink& sink_;
    std::vector<Tile> tiles_;
    Deliveries deliveries_;
    Crossings crossings_{topology(), tiles_, deliveries_};
    Tensix::Cards card_views_;
    std::vector<std::unique_ptr<Card>> cards_;
    /// By number. The first of `l1_tiles_` are `cores_`.
    std::vector<Tensix*> cores_;
    std::vector<L1Tile*> l1_tiles_;
    sim::Simulation simulation_;
    std::vector<Outbox> outboxes_;
    RunAhead run_ahead_;
    KernelLoader loader_;
    std::vector<Cluster*> clusters_;
    std::unique_ptr<Shaker> shaker_;
    BlankTensors blank_tensors_;
    std::unique_ptr<Bounds> bounds_;
    std::unique_ptr<DataCaches> data_caches_;
    std::unique_ptr<Checker> checker_;
    /// One for each card, during a profiled run.
    std::vector<std::unique_ptr<Recorder>> recorders_;
    Bulletin bulletin_;
    /// When the checker was first seen to hold findings.
    Cycles checks_held_since_ = kNever;
    bool has_released_checks_ = false;
    size_t loaded_cores_ = 0;
    Cycles now_ = 0;
    /// When the last halted kernel had returned, and its packets had landed. A core runs on past
    /// its round, so this may be later than `now_`.
    Cycles halted_at_ = 0;
    Cycles quiet_since_ = 0;
    /// So far that no CPU that runs ahead now can pass it.
    bool deadline_is_far_ = false;
    /// Until then L1 is all zeros, and wiping it would only cost memory.
    bool has_run_ = false;
};

}  // namespace sunfleck::blackhole
