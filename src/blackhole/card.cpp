#include "blackhole/card.hpp"

#include "blackhole/compute/compute_engine.hpp"
#include "blackhole/observe/recorder.hpp"
#include "blackhole/tensix/calls.hpp"

namespace sunfleck::blackhole {
namespace {

using namespace device;

// While the network is quiet, windows grow with the length of the quiet spell: what a polling
// kernel sees is then late by under 1% of the time that it has polled.
constexpr Cycles kQuietCyclesPerHorizon = 1 << 15;
constexpr Cycles kMostHorizonsPerWindow = 64;
constexpr Cycles kRunOnHorizons = 2;
constexpr Cycles kLongRun = 1 << 21;

constexpr int kInnerCache = 3;
constexpr int kOuterCache = 1;

template <int kCache = kInnerCache>
void prefetch(const void* first, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += 64) {
        __builtin_prefetch(static_cast<const std::byte*>(first) + offset, 0, kCache);
    }
}

// The other cores have pushed this one out of the cache since its last step. Asking for its state
// all at once overlaps misses that it would otherwise take one by one.
void prefetch_state(const Tensix& core) {
    constexpr size_t kHotStackBytes = 640;
    prefetch(&core, sizeof core);
    for (size_t index = 0; index < core.cpu_count(); ++index) {
        prefetch(core.cpu_at(index).stack().top() - kHotStackBytes, kHotStackBytes);
    }
}

uint32_t store_arguments(Tensix& core, unsigned list, const std::vector<uint32_t>& words) {
    const uint32_t address = kArgumentsAddress + list * kArgumentListBytes;
    std::copy(words.begin(), words.end(), reinterpret_cast<uint32_t*>(core.l1(address)));
    return core.pointer_to(address);
}

}  // namespace

Card::Card(const CardOptions& options)
    : options_(options),
      memories_(options.grid, options.first_data_address),
      simulation_(
          make_cores(), options.check ? 1 : options.workers,
          [this](size_t core, Cycles end, unsigned worker) { return step(core, end, worker); }),
      outboxes_(simulation_.worker_count()),
      deliveries_(simulation_, options.grid.cores()),
      network_(std::make_unique<Network>(options.grid, memories_, deliveries_)) {
    if (options.check) {
        checker_ = Checker::create(*this, *options.check);
        for (Tensix& core : cores_) {
            core.checker = checker_.get();
        }
    }
}

Card::~Card() { finish_profile(); }

void Card::finish_profile() {
    if (const std::unique_ptr<Recorder> recorder = std::move(recorder_)) {
        recorder->finish();
    }
}

std::vector<engine::Core*> Card::make_cores() {
    std::vector<engine::Core*> cores;
    for (unsigned index = 0; index < options_.grid.cores(); ++index) {
        cores.push_back(&cores_.emplace_back(index, options_.grid, memories_));
    }
    return cores;
}

void Card::unload() {
    finish_profile();
    const ProgramImage nothing;
    for (Tensix& core : cores_) {
        core.reset(nothing);
    }
    if (checker_ != nullptr) {
        checker_->reset();
    }
    shared_libraries_ = {};
    while (!libraries_.empty()) {
        libraries_.pop_back();
    }
    deliveries_.clear();
    network_ = std::make_unique<Network>(options_.grid, memories_, deliveries_);
    cores_with_output_.clear();
    quiet_since_ = 0;
    simulation_.use_one_worker(false);
    simulation_.refresh();
}

void Card::load(const ProgramImage& program) {
    std::optional<profile::Options> profiling = profile::Options::from_environment();
    unload();
    if (std::exchange(firmware_is_dirty_, true)) {
        for (Tensix& core : cores_) {
            std::memset(core.l1(), 0, kFirmwareBytes);
        }
    }
    CoreRange extent{UINT8_MAX, UINT8_MAX};
    for (const CoreImage& image : program.cores) {
        extent.first_column = std::min<unsigned>(extent.first_column, image.core % grid().columns);
        extent.first_row = std::min<unsigned>(extent.first_row, image.core / grid().columns);
    }
    for (const CoreImage& image : program.cores) {
        start_core(program, image, extent);
    }
    if (profiling) {
        recorder_ = std::make_unique<Recorder>(std::move(*profiling), program, cores_);
        network_->report_to(recorder_->traffic());
    }
    simulation_.refresh();
}

// A kernel with globals needs a copy for each CPU; any other is loaded once.
jit::Library& Card::library_for(const jit::Binary& binary, Role role) {
    jit::Library*& shared = shared_libraries_[static_cast<int>(role)];
    if (shared != nullptr) {
        return *shared;
    }
    jit::Library& library = libraries_.emplace_back(binary);
    *library.symbol<jit::MeterHooks>("sunfleck_meter") = meter_hooks();
    *library.symbol<HostCalls>("sunfleck_host") = {engine::running_clock_offset(), &common_calls(),
                                                   &dataflow_calls(), compute_calls()};
    if (checker_ != nullptr) {
        *library.symbol<jit::ProbeHook>("sunfleck_probe") = Checker::probe_hook();
    }
    if (binary.writable_bytes() == 0) {
        shared = &library;
    }
    return library;
}

void Card::start_core(const ProgramImage& program, const CoreImage& image,
                      const CoreRange& extent) {
    Tensix& core = cores_[image.core];
    core.reset(program);
    for (size_t id = 0; id < program.semaphores.size(); ++id) {
        core.word(kSemaphoreAddress + id * kSemaphoreBytes) = program.semaphores[id];
    }
    for (unsigned index = 0; index < kRoles; ++index) {
        const jit::Binary& binary = program.kernels[index];
        if (binary.image == nullptr) {
            continue;
        }
        Processor& cpu = core.cpu(static_cast<Role>(index));
        const unsigned list = std::min(index, 2U);
        cpu.own_view = {
            .l1 = core.pointer_to(0),
            .arguments = store_arguments(core, list, image.arguments[list]),
            .argument_count = static_cast<uint32_t>(image.arguments[list].size()),
            .common_arguments = store_arguments(core, 3, program.common_arguments),
            .common_argument_count = static_cast<uint32_t>(program.common_arguments.size()),
            .core = static_cast<uint16_t>(image.core),
            .column = static_cast<uint8_t>(image.core % grid().columns),
            .row = static_cast<uint8_t>(image.core / grid().columns),
            .first_column = extent.first_column,
            .first_row = extent.first_row};
        const jit::Library& library = library_for(binary, cpu.role);
        cpu.image_start = library.base();
        cpu.image_bytes = binary.image->size() + binary.writable_bytes();
        cpu.start(
            [&cpu, main = library.symbol<bool()>("sunfleck_main")] {
                if (!main()) {
                    cpu.fail("no-entry-point", "the source defines no void kernel_main()");
                }
                cpu.finish();
            },
            checker_ != nullptr ? checker_->delay() : 0);
    }
}

Cycles Card::step(size_t index, Cycles end, unsigned worker) {
    Tensix& core = cores_[index];
    if (std::exchange(outboxes_[worker].round_end, end) != end && worker != 0) {
        deliveries_.prefetch();
    }
    prefetch_state(core);
    deliveries_.for_each(index, [&](const Delivery& delivery) { core.receive(delivery); });
    // A core that is awake anyway runs on past the round's end, which saves fetching its state
    // again for every step of a tile. Its requests still wait their turn, and a parked CPU still
    // wakes at the time of what it waits for.
    const std::vector<Request>& requests = outboxes_[worker].requests;
    const size_t earlier_requests = requests.size();
    const Cycles next =
        core.step(end + kRunOnHorizons * options_.horizon, outboxes_[worker], simulation_, worker);
    // The host fetches the DRAM that these will copy while the card is busy sending them.
    for (const Request& request : std::span(requests).subspan(earlier_requests)) {
        if (request.target == Request::Target::kBank) {
            prefetch<kOuterCache>(memories_.bank(request.index) + request.remote, request.bytes);
        }
    }
    return next;
}

Cycles Card::run_round(Cycles earliest, Cycles next_outside_event) {
    const Cycles horizon = options_.horizon;
    if (!deliveries_.empty() || network_->next_time() != kNever) {
        quiet_since_ = earliest;
    }
    const Cycles quiet = earliest - std::min(earliest, quiet_since_);
    const Cycles extra =
        std::min({quiet / kQuietCyclesPerHorizon * horizon, kMostHorizonsPerWindow * horizon,
                  next_outside_event - earliest});
    const Cycles end = simulation_.run_round(earliest + horizon + extra);

    deliveries_.clear();
    for (const Outbox& outbox : std::span(outboxes_).subspan(1)) {
        prefetch(outbox.requests.data(), outbox.requests.size() * sizeof(Request));
    }
    for (Outbox& outbox : outboxes_) {
        for (const Request& request : outbox.requests) {
            network_->accept(request);
        }
        outbox.requests.clear();
        if (!outbox.cores_with_output.empty()) {
            cores_with_output_.insert(cores_with_output_.end(), outbox.cores_with_output.begin(),
                                      outbox.cores_with_output.end());
            outbox.cores_with_output.clear();
        }
    }
    network_->resolve(end, horizon);
    return end;
}

std::vector<Processor*> Card::long_runners() {
    std::vector<Processor*> runners;
    for (Tensix& core : cores_) {
        for (unsigned role = 0; role < kRoles; ++role) {
            if (Processor& cpu = core.cpu(static_cast<Role>(role));
                cpu.private_streak() >= kLongRun) {
                runners.push_back(&cpu);
            }
        }
    }
    return runners;
}

void Card::run_ahead(Processor& cpu, Cycles end) {
    cpu.tensix.run_private_code(cpu, end);
    simulation_.refresh();
}

CoreOutput Card::take_output() {
    std::sort(cores_with_output_.begin(), cores_with_output_.end());
    CoreOutput all;
    for (const unsigned core : std::exchange(cores_with_output_, {})) {
        CoreOutput output = cores_[core].take_output();
        std::move(output.lines.begin(), output.lines.end(), std::back_inserter(all.lines));
        std::move(output.warnings.begin(), output.warnings.end(), std::back_inserter(all.warnings));
    }
    const auto earlier = [](const auto& a, const auto& b) { return a.time < b.time; };
    std::stable_sort(all.lines.begin(), all.lines.end(), earlier);
    std::stable_sort(all.warnings.begin(), all.warnings.end(), earlier);
    return all;
}

}  // namespace sunfleck::blackhole
