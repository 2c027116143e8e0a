// Loading and halting cores, and passing on what they say. system_rounds.cpp runs them.
#include "blackhole/system.hpp"

#include <numeric>

#include "base/assert.hpp"
#include "base/debugger.hpp"
#include "blackhole/observe/data_caches.hpp"
#include "blackhole/observe/debugger_facts.hpp"
#include "blackhole/observe/recorder.hpp"
#include "blackhole/observe/shaker.hpp"

namespace sunfleck::blackhole {
namespace {

const SystemOptions& validated(const SystemOptions& options) {
    options.topology.validate();
    return options;
}

bool uses_much_of_l1(const CoreImage& image) {
    size_t bytes = 0;
    for (const BufferLayout& buffer : image.buffers) {
        bytes += size_t{buffer.pages} * buffer.page_bytes;
    }
    return bytes >= device::kL1Bytes / 3;
}

}  // namespace

System::System(const SystemOptions& options, report::Sink& sink)
    : options_(validated(options)),
      horizon_(options.settings.get<"horizon">()),
      sink_(sink),
      tiles_(topology().tiles()),
      deliveries_(topology().l1_tiles()),
      simulation_(
          make_cards(), options.check ? 1 : options.workers,
          [this](size_t tile, Cycles end, unsigned worker) { return step(tile, end, worker); }),
      outboxes_(simulation_.worker_count()),
      run_ahead_(cards_, cores_, simulation_, options.settings.get<"timing">() != "off"),
      loader_(options.check.has_value()) {
    deliveries_.wake_tiles_in(simulation_);
    if (options.check) {
        bounds_ = std::make_unique<Bounds>(cores_, options.first_data_address);
        checker_ =
            Checker::create(topology(), cores_, *bounds_, blank_tensors_, options.check->poison);
        if (options.settings.get<"l1_cache">()) {
            data_caches_ = std::make_unique<DataCaches>(cores_.size());
        }
        if (options.check->schedule != 0) {
            shaker_ = std::make_unique<Shaker>(options.check->schedule);
        }
    }
}

System::~System() {
    std::vector<TileId> all(cores_.size());
    std::iota(all.begin(), all.end(), 0);
    halt(all);
}

std::vector<sim::Core*> System::make_cards() {
    const Card::Surroundings surroundings{
        topology(), tiles_, card_views_, deliveries_, sink_.severities(), options_.settings};
    for (unsigned number = 0; number < topology().cards; ++number) {
        cards_.push_back(std::make_unique<Card>(surroundings, number, options_.first_data_address));
    }
    for (unsigned id = 0; id < topology().l1_tiles(); ++id) {
        const auto [kind, number, index] = topology().name_of(id);
        if (kind == TileKind::kTensix) {
            l1_tiles_.push_back(cores_.emplace_back(&card(number).core(index)));
        } else {
            l1_tiles_.push_back(&card(number).ethernet(index));
        }
    }
    return {l1_tiles_.begin(), l1_tiles_.end()};
}

Cycles System::load(std::vector<CoreImage> images) {
    SUNFLECK_ASSERT(!images.empty());
    TileSet taken(cores_.size());
    std::vector<TileId> hungry;
    std::vector<std::array<KernelCode, kRoles>> code(images.size());
    for (size_t index = 0; index < images.size(); ++index) {
        const CoreImage& image = images[index];
        SUNFLECK_ASSERT_THAT(image.core, <, cores_.size());
        SUNFLECK_ASSERT(!core(image.core).is_loaded() && !taken[image.core]);
        taken[image.core] = true;
        for (unsigned role = 0; role < kRoles; ++role) {
            if (image.kernels[role].image != nullptr) {
                code[index][role] = loader_.load(image.kernels[role], role);
            }
        }
        core(image.core).make_room(code[index]);
        if (uses_much_of_l1(image)) {
            hungry.push_back(image.core);
        }
    }
    simulation_.share_out(hungry, [&](TileId id) { core(id).fill_l1(); });
    const bool joins_a_run = !is_idle();
    if (!joins_a_run) {
        begin_run();
    }
    const Cycles start = std::max(now_, halted_at_);
    std::vector<Tensix*> loaded;
    for (size_t index = 0; index < images.size(); ++index) {
        Tensix& tensix = *loaded.emplace_back(cores_[images[index].core]);
        if (joins_a_run) {
            tensix.wipe(true);
        }
        // Observers hear of each event at its time.
        const Observers& observers = card(tiles_[tensix.id].card).observers();
        const bool keeps_in_step =
            !observers.empty() || options_.settings.get<"timing">() == "lockstep";
        tensix.load(std::move(images[index]), std::move(code[index]),
                    {start, observers, keeps_in_step ? nullptr : &deadline_is_far_});
        if (debugger::is_attached()) {
            show_to_debugger(tensix);
        }
    }
    loaded_cores_ += loaded.size();
    quiet_since_ = start;
    tell(&Observer::loaded, loaded);
    simulation_.refresh();
    return start;
}

// Every core is wiped, because a kernel may signal to one that is not loaded.
void System::begin_run() {
    const std::optional<profile::Options> profiling = profile::Options::from_environment();
    std::vector<Observers> by_card;
    for (const std::unique_ptr<Card>& each : cards_) {
        Observers observers;
        if (shaker_ != nullptr) {
            observers.add(*shaker_);
        }
        if (checker_ != nullptr) {
            observers.add(*bounds_);
            observers.add(*checker_);
        }
        if (data_caches_ != nullptr) {
            observers.add(*data_caches_);
        }
        if (profiling) {
            observers.add(*recorders_.emplace_back(
                std::make_unique<Recorder>(*profiling, each->map(), topology())));
        }
        each->restart(by_card.emplace_back(observers));
    }
    crossings_.restart(std::move(by_card));
    for (Tensix* tensix : cores_) {
        tensix->wipe(has_run_);
    }
    has_run_ = true;
}

void System::halt(std::span<const TileId> cores) {
    TileSet is_halted(cores_.size());
    std::vector<Tensix*> halted;
    for (const TileId id : cores) {
        if (core(id).is_loaded() && !is_halted[id]) {
            is_halted[id] = true;
            halted.push_back(cores_[id]);
            run_ahead_.abandon(id);
        }
    }
    if (halted.empty()) {
        return;
    }
    loaded_cores_ -= halted.size();
    if (!is_idle()) {
        settle_packets_of(halted);
    }
    deliveries_.clear();
    tell(&Observer::halting, halted);
    if (debugger::is_attached()) {
        std::ranges::for_each(halted, [](const Tensix* tensix) { hide_from_debugger(*tensix); });
    }
    std::for_each(halted.rbegin(), halted.rend(), [](Tensix* tensix) { tensix->unload(); });
    if (is_idle()) {
        end_run();
    }
    simulation_.refresh();
}

void System::settle_packets_of(const std::vector<Tensix*>& halted) {
    TileSet is_gone(tiles_.size());
    for (const Tensix* tensix : cores_) {
        is_gone[tensix->id] = !tensix->is_loaded();
    }
    for (const Tensix* tensix : halted) {
        is_gone[tensix->id] = true;
        for (const Processor& cpu : tensix->cpus()) {
            if (cpu.state() == sim::Cpu::State::kFinished) {
                halted_at_ = std::max(halted_at_, cpu.effect_time());
            }
        }
    }
    // The tiles take their deliveries a little early, so that each is in one place only.
    for (L1Tile* tile : l1_tiles_) {
        deliveries_.for_each(tile->id, [&](const Delivery& delivery) { tile->receive(delivery); });
        halted_at_ = std::max(halted_at_, tile->settle_packets_of(is_gone));
    }
    for (const std::unique_ptr<Card>& each : cards_) {
        each->network().drop_requests_of(is_gone);
    }
    crossings_.drop_requests_of(is_gone);
}

void System::start(Cluster& cluster, Cycles time) {
    const Observers& observers = card(tiles_[cluster.tile].card).observers();
    cluster.start(time, observers);
    clusters_.push_back(&cluster);
    if (debugger::is_attached()) {
        show_to_debugger(cluster);
    }
    observers.tell(&Observer::started, cluster);
}

void System::stop(Cluster& cluster) {
    if (std::erase(clusters_, &cluster) != 0) {
        card(tiles_[cluster.tile].card).observers().tell(&Observer::stopping, cluster);
        if (debugger::is_attached()) {
            hide_from_debugger(cluster);
        }
        cluster.unload();
    }
}

const sim::Fault* System::fault() const {
    const sim::Fault* found = simulation_.fault();
    for (const Cluster* cluster : clusters_) {
        found = found != nullptr ? found : cluster->fault();
    }
    return found;
}

void System::end_run() {
    SUNFLECK_ASSERT(clusters_.empty());
    crossings_.restart({});
    if (checker_ != nullptr) {
        checker_->run_ended();
    }
    for (const std::unique_ptr<Recorder>& recorder : std::exchange(recorders_, {})) {
        recorder->run_ended();
    }
    for (const std::unique_ptr<Card>& each : cards_) {
        each->restart({});
    }
    bulletin_ = {};
    now_ = halted_at_ = 0;
}

void System::tell(void (Observer::*event)(std::span<Tensix* const>),
                  const std::vector<Tensix*>& cores) {
    for (unsigned number = 0; number < cards_.size(); ++number) {
        std::vector<Tensix*> on_card = cores;
        std::erase_if(on_card,
                      [&](const Tensix* tensix) { return tiles_[tensix->id].card != number; });
        if (!on_card.empty()) {
            card(number).observers().tell(event, on_card);
        }
    }
}

void System::release_before(Cycles time) {
    bulletin_.release_before(time);
    if (checker_ != nullptr && checker_->has_findings()) {
        checks_held_since_ = std::min(checks_held_since_, time);
        has_released_checks_ = time == kNever || time - checks_held_since_ > Bulletin::kBatchCycles;
    }
}

void System::release_findings() {
    bulletin_.release_findings();
    has_released_checks_ = checker_ != nullptr && checker_->has_findings();
}

bool System::has_news() const {
    return bulletin_.has_news() || fault() != nullptr || has_released_checks_;
}

bool System::has_urgent_news() const {
    return fault() != nullptr || (checker_ != nullptr && checker_->has_errors(sink_));
}

void System::publish(const std::function<void(const PrintedLine&)>& print) {
    std::ranges::for_each(bulletin_.take_lines(), print);
    // The rules of the calls say more exactly what is wrong, so they come before the races.
    for (report::Finding& finding : bulletin_.take_findings()) {
        sink_.add(std::move(finding));
    }
    if (std::exchange(has_released_checks_, false)) {
        checks_held_since_ = kNever;
        checker_->publish(sink_);
    }
    if (const sim::Fault* found = fault()) {
        sink_.add_fatal(describe(*found));
    }
}

report::Finding System::describe(const sim::Fault& fault) {
    const auto& cpu = *static_cast<const KernelCpu*>(fault.cpu);
    if (fault.kind == sim::Fault::Kind::kStopped) {
        return locate({cpu.output().failure.value()}).front();
    }
    report::Finding finding = report::finding_of(fault, cpu.rank());
    if (cpu.kind() != TileKind::kTensix) {
        finding.cores.clear();
    }
    finding.sites.front().actor = cpu.title();
    return finding;
}

}  // namespace sunfleck::blackhole
