// Turns a Program into a live run.
#include <cstring>

#include "komorebi/graphs/card_engines.hpp"
#include "komorebi/live_run.hpp"
#include "komorebi/messages/dynamic.hpp"
#include "komorebi/messages/message_runs.hpp"
#include "komorebi/program.hpp"

namespace sunfleck::detail {
namespace {

template <class Value>
Value for_role(const std::map<std::string, Value>& by_role, const std::string& role,
               Value fallback) {
    auto found = by_role.find(role);
    if (found == by_role.end() && role != "compute") {
        found = by_role.find("movement");
    }
    return found != by_role.end() ? found->second : fallback;
}

uint32_t limit_units(double seconds, const char* what) {
    using km::detail::kLimitUnitCycles;
    return std::min<uint64_t>((cycles_of(seconds, what) + kLimitUnitCycles - 1) / kLimitUnitCycles,
                              UINT32_MAX);
}

Words with_start_words(km::StartArgs start, uint32_t core, size_t count, const Words& own) {
    start.me = core;
    Words words(count + own.size());
    std::memcpy(words.data(), &start, count * sizeof(uint32_t));
    std::copy(own.begin(), own.end(), words.begin() + count);
    return words;
}

std::shared_ptr<LiveRun> start_run(const std::shared_ptr<Device>& device, const Program& program,
                                   const LoadOptions& options) {
    device->require_idle("session.load");
    program.validate();
    validate_depth(options.depth.value_or(program.depth));
    const std::array<std::filesystem::path, 3> sources = sources_of(program);
    check_pair_use(program, sources);

    const uint32_t cores = device->topology.grid.cores();
    ImagePlan plan{.name = program.name,
                   .buffers = buffers_of(program),
                   .compute = program.compute,
                   .extra_bytes = uint64_t{options.trace} * sizeof(km::detail::TraceRecord)};
    std::unique_ptr<Allocation> queues;
    if (program.messages) {
        queues = allocate_queues(device, *program.messages, options.depth.value_or(program.depth));
        add_commit_buffer(*program.messages, plan.buffers);
    }
    const km::StartArgs start{.wait_limit = limit_units(options.wait, "wait"),
                              .idle_limit = limit_units(options.idle, "idle"),
                              .cores = cores,
                              .cold_handler_cycles = blackhole::costs::kColdHandler,
                              .traced_sequences = options.trace,
                              .trace_address = end_of_buffers(plan, *device)};
    std::vector<CoreArgs> arguments;
    for (uint32_t core = 0; core < cores; ++core) {
        plan.cores.push_back(core);
        arguments.push_back(program.args ? program.args(core) : CoreArgs{});
        if (program.messages) {
            prepend_message_args(*program.messages, queues->region.address, arguments.back());
        }
    }
    const std::array roles{"reader", "writer", "compute"};
    const std::array lists{&CoreArgs::reader, &CoreArgs::writer, &CoreArgs::compute};
    for (uint32_t index = 0; index < roles.size(); ++index) {
        const bool mover = index < 2;
        const size_t start_words =
            mover ? km::detail::kMoverStartWords : km::detail::kComputeStartWords;
        plan.kernels[index] = {
            .kernel = Kernel{.source = sources[index],
                             .compile_args = for_role(program.compile_args, roles[index], Words{}),
                             .args =
                                 [&, start_words, list = lists[index]](uint32_t core) {
                                     return with_start_words(start, core, start_words,
                                                             arguments[core].*list);
                                 },
                             .defines = program.defines},
            .opt = for_role<std::string>(program.opt, roles[index], mover ? "O2" : "O3"),
            .noc = mover ? for_role(program.noc, roles[index], index) : 0,
            .on_first_cpu = index == 0,
            .first_lines = "#define SUNFLECK_HAS_CONTROL_BLOCK\n"};
    }

    LiveRun::Setup setup{program, options, start.trace_address};
    if (program.messages) {
        setup.agents.push_back(
            std::make_unique<MessageRuns>(device->card(), *program.messages, std::move(queues)));
    }
    setup.agents.push_back(std::make_unique<CardEngines>(cores));
    return LiveRun::start(device, std::move(setup), plan);
}

}  // namespace
}  // namespace sunfleck::detail

sunfleck::Run sunfleck::Session::load(const Program& program, const LoadOptions& options) {
    // Before the access, so that the program's own function may use this session.
    Program resolved = program;
    if (program.args) {
        std::vector<CoreArgs> arguments;
        for (uint32_t core = 0; core < device_->topology.grid.cores(); ++core) {
            arguments.push_back(program.args(core));
        }
        resolved.args = [arguments](uint32_t core) { return arguments[core]; };
    }
    const detail::Device::Access access(*device_);
    return Run(detail::start_run(device_, resolved, options));
}
