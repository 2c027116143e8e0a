#include "komorebi/installation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "host/internals.hpp"
#include "komorebi/messages/dynamic.hpp"
#include "komorebi/program.hpp"
#include "komorebi/source_scan.hpp"

namespace sunfleck::detail {
namespace {

constexpr std::array kArgumentLists{&CoreArgs::reader, &CoreArgs::writer, &CoreArgs::compute};

uint32_t limit_units(double seconds, const char* what) {
    using km::detail::kLimitUnitCycles;
    return std::min<uint64_t>((cycles_of(seconds, what) + kLimitUnitCycles - 1) / kLimitUnitCycles,
                              UINT32_MAX);
}

uint64_t bytes_of(const std::vector<Buffer>& buffers) {
    uint64_t bytes = 0;
    for (const Buffer& buffer : buffers) {
        bytes += footprint_of(uint64_t{buffer.pages} * buffer.page_bytes);
    }
    return bytes;
}

/// The first below 16, and the first from 16 up. If only one of those is there it stands for both.
std::array<uint32_t, 2> start_up_buffers(const std::vector<Buffer>& buffers) {
    constexpr uint32_t kFirstOutput = 16;
    const auto first_where = [&](bool is_output) {
        const auto found = std::ranges::find_if(buffers, [&](const Buffer& buffer) {
            return (buffer.index >= kFirstOutput) == is_output;
        });
        return found != buffers.end() ? found->index : buffers.empty() ? 0 : buffers[0].index;
    };
    return {first_where(false), first_where(true)};
}

}  // namespace

Installation::Installation(const std::shared_ptr<Device>& device,
                           std::span<const PlacedProgram> placed, const LoadOptions& options,
                           bool recovers)
    : device_(device), recovers_(recovers) {
    place(placed);
    share_buffers();
    for (unsigned island = 0; messages() && island < device->topology.cards; ++island) {
        queues_.push_back(allocate_queues(device, *messages(),
                                          options.depth.value_or(programs_[0].depth), island));
    }
    collect_arguments();
    lay_out_tables();
    build_overlays(device->topology.cards > 1 ? 0 : options.reserve);
    const uint32_t kernel_bytes = device->more_kernel_bytes;
    make_images(options);
    if (device->more_kernel_bytes != kernel_bytes) {
        make_images(options);  // The buffers move up.
    }
    device->may_grow_kernel_bytes = false;
}

void Installation::place(std::span<const PlacedProgram> placed) {
    const uint32_t ranks = device_->topology.ranks();
    const bool has_groups = placed[0].group.has_value();
    const bool needs_runtimes_form = has_groups || placed.size() > 1;
    holdings_ = has_groups ? Holdings(ranks) : Holdings();
    for (const auto& [program, group] : placed) {
        const Sources sources = sources_of(program);
        check_pair_use(program, sources);
        is_in_runtimes_form_ =
            !program.messages && is_in_runtimes_form(program, sources, needs_runtimes_form);
        if (needs_runtimes_form && !is_in_runtimes_form_) {
            throw ProgramError(program.name +
                               ": programs that share a run are in the runtime's form, and not "
                               "dynamic: each source defines km_program in place of kernel_main");
        }
        if (group.has_value() != has_groups) {
            throw std::invalid_argument("either every program of a run has a group, or none has");
        }
        if (group && (group->count == 0 || uint64_t{group->first} + group->count > ranks)) {
            throw std::invalid_argument(fmt::format("{}: group ({}, {}) is not inside {} ranks",
                                                    program.name, group->first, group->count,
                                                    ranks));
        }
        for (uint32_t rank = 0; group && rank < group->count; ++rank) {
            if (const std::optional<uint32_t> other = holdings_.program_of(group->first + rank)) {
                throw std::invalid_argument(fmt::format("the groups of {} and {} overlap",
                                                        programs_[*other].name, program.name));
            }
        }
        group ? holdings_.give(*group, programs_.size())
              : require_same_options(placed[0].program, program);
        for (size_t role = 0; role < sources.size() && device_->topology.cards > 1; ++role) {
            check_own_island_calls(sources[role], *device_);
        }
        Program& kept = programs_.emplace_back(program);
        kept.regions.clear();
        std::ranges::for_each(kept.threads, [](Thread& thread) { thread.regions.clear(); });
        members_.push_back({sources, buffers_of(program)});
    }
}

void Installation::share_buffers() {
    if (messages()) {
        add_commit_buffer(*messages(), members_[0].buffers);
    }
    if (holdings_.can_change()) {
        return;
    }
    std::vector<Buffer> all;
    for (size_t index = 0; index < members_.size(); ++index) {
        for (const Buffer& buffer : members_[index].buffers) {
            const auto same = std::ranges::find(all, buffer.index, &Buffer::index);
            if (same == all.end()) {
                all.push_back(buffer);
            } else if (std::tie(same->format, same->page_bytes, same->pages) !=
                       std::tie(buffer.format, buffer.page_bytes, buffer.pages)) {
                throw L1LayoutError(
                    fmt::format("{}: buffer {} is declared otherwise by an earlier program of the "
                                "run; make them alike, or use another index",
                                programs_[index].name, buffer.index));
            }
        }
    }
    validate_buffers(programs_[0].name, all, km::detail::kCommitBuffer, programs_[0].compute);
    std::ranges::for_each(members_, [&](Member& member) { member.buffers = all; });
}

// Each program's words begin at the same place on every core, so that its code can know that place.
void Installation::collect_arguments() {
    std::array<uint32_t, 3> next{0, 0, is_in_runtimes_form_ ? 1U : 0U};
    for (size_t index = 0; index < members_.size(); ++index) {
        Member& member = members_[index];
        member.first_args = next;
        for (uint32_t rank = 0; rank < device_->topology.ranks(); ++rank) {
            CoreArgs& own = member.arguments.emplace_back(
                programs_[index].args ? programs_[index].args(rank) : CoreArgs{});
            if (messages()) {
                prepend_message_args(*messages(),
                                     queues_[device_->topology.card_of_rank(rank)]->region.address,
                                     own);
            }
            for (size_t role = 0; role < next.size(); ++role) {
                next[role] = std::max<uint32_t>(
                    next[role], member.first_args[role] + (own.*kArgumentLists[role]).size());
            }
        }
    }
}

void Installation::lay_out_tables() {
    using namespace km::detail;
    const blackhole::Topology& topology = device_->topology;
    const auto any = [&](auto has) { return std::ranges::any_of(programs_, has); };
    tables_.end = device_->system().options().first_data_address;
    const auto take = [&](bool is_needed, uint64_t bytes) {
        return is_needed ? std::exchange(tables_.end, tables_.end + footprint_of(bytes)) : 0;
    };
    tables_.overlay_book =
        take(is_in_runtimes_form_ || has_message_parts() || any([](const Program& each) {
                 return !each.overlays.empty() || !each.slots.bytes.empty();
             }),
             kOverlayBookBytes);
    tables_.island_book = take(topology.cards > 1, sizeof(IslandBook));
    tables_.chunks =
        take(topology.cards > 1 || any([](const Program& each) { return !each.threads.empty(); }),
             2 * kCopyChunkBytes);
    if (!messages()) {
        return;
    }
    direct_senders_ =
        direct_senders(*messages(), topology.ranks() - topology.cards * messages()->counters);
    size_t slots = 0;
    for (const std::vector<uint32_t>& senders : direct_senders_) {
        slots = std::max(slots, senders.size());
    }
    tables_.direct_book = take(slots != 0, sizeof(DirectBook) + slots * message_slot_bytes());
    tables_.inbox = take(messages()->x280_ranks != 0,
                         sizeof(Inbox) + uint64_t{Inbox::kMessages} * message_slot_bytes());
}

std::string Installation::macros() const {
    const blackhole::Topology& topology = device_->topology;
    std::string lines = "#define SUNFLECK_HAS_CONTROL_BLOCK\n";
    const auto define = [&](const char* name, bool is_defined, const auto& value) {
        lines += is_defined ? fmt::format("#define SUNFLECK_{} {}\n", name, value) : "";
    };
    define("KOMOREBI_0_6", follows_later_release(), 1);
    define("KM_RECOVERS", recovers_, 1);
    define("KM_SERVES", follows_later_release() || tables_.overlay_book != 0 || tables_.chunks != 0,
           1);
    define("KM_OVERLAY_BOOK", tables_.overlay_book != 0, tables_.overlay_book);
    define("KM_ISLAND_BOOK", tables_.island_book != 0, tables_.island_book);
    define("KM_CHUNKS", tables_.chunks != 0, tables_.chunks);
    define("KM_DIRECT_BOOK", tables_.direct_book != 0, tables_.direct_book);
    define("KM_MESSAGE_PARTS", has_message_parts(), 1);
    if (tables_.inbox != 0) {
        define("KM_INBOX", true, tables_.inbox);
        define("KM_X280_RANKS", true, messages()->x280_ranks);
        define("KM_X280_CLUSTER", true, messages()->x280_cluster);
    }
    Words starts{0}, hops;
    for (unsigned from = 0; from < topology.cards; ++from) {
        starts.push_back(topology.first_rank(from + 1));
        for (unsigned to = 0; to < topology.cards; ++to) {
            hops.push_back(topology.way(from, to).size());
        }
    }
    define("KM_ISLAND_STARTS", topology.cards > 1, fmt::to_string(fmt::join(starts, ",")));
    define("KM_HOPS", topology.cards > 1, fmt::to_string(fmt::join(hops, ",")));
    return lines;
}

KernelPlan Installation::kernel_plan(const Program& program, size_t role,
                                     const std::filesystem::path& source) const {
    const bool mover = role < 2;
    return {.kernel =
                Kernel{.source = source,
                       .compile_args = for_role(program.compile_args, kKernelRoles[role], Words{}),
                       .defines = program.defines},
            .opt = for_role<std::string>(program.opt, kKernelRoles[role], mover ? "O2" : "O3"),
            .noc = mover ? for_role<uint32_t>(program.noc, kKernelRoles[role], role) : 0,
            .on_first_cpu = role == 0,
            .first_lines = macros()};
}

void Installation::check_budget(uint64_t front_bytes, uint64_t trace_bytes) const {
    const Member& largest = *std::ranges::max_element(
        members_, {}, [](const Member& member) { return bytes_of(member.buffers); });
    const uint64_t slots = overlays_ ? overlays_->slot_bytes() : 0;
    try {
        require_free_l1(programs_[&largest - members_.data()].name + ": the buffers" +
                            (slots != 0 ? " and the slots" : "") +
                            (trace_bytes != 0 ? " and the trace" : ""),
                        front_bytes + bytes_of(largest.buffers) + trace_bytes, *device_);
    } catch (L1BudgetError& error) {
        const auto add = [&](const std::string& what, uint64_t bytes) {
            error.table += bytes != 0 ? fmt::format("{:<24}{:>10}\n", what, bytes) : "";
        };
        add("firmware and kernels",
            device_->system().options().first_data_address + device_->more_kernel_bytes);
        add("the runtime's tables", front_bytes - slots - device_->more_kernel_bytes);
        add("overlay slots", slots);
        for (const Buffer& buffer : largest.buffers) {
            add(fmt::format("buffer {}", buffer.index), bytes_of({buffer}));
        }
        add("trace", trace_bytes);
        add("L1 has", device::kL1Bytes);
        throw;
    }
}

void Installation::make_images(const LoadOptions& options) {
    const blackhole::Topology& topology = device_->topology;
    const uint32_t first_data = device_->system().options().first_data_address;
    const uint64_t front_bytes = tables_.end - first_data +
                                 (overlays_ ? overlays_->slot_bytes() : 0) +
                                 device_->more_kernel_bytes;
    const uint64_t trace_bytes = uint64_t{options.trace} * sizeof(km::detail::TraceRecord);
    check_budget(front_bytes, trace_bytes);
    std::vector<std::vector<blackhole::BufferLayout>> buffer_sets;
    Words start_ups;
    trace_ = {0, options.trace};
    for (const Member& member : members_) {
        buffer_sets.push_back(layouts_of(member.buffers, first_data + front_bytes));
        std::ranges::copy(start_up_buffers(member.buffers), std::back_inserter(start_ups));
        trace_.address =
            std::max<uint32_t>(trace_.address, first_data + front_bytes + bytes_of(member.buffers));
    }
    const km::StartArgs start{.wait_limit = limit_units(options.wait, "wait"),
                              .idle_limit = limit_units(options.idle, "idle"),
                              .cores = topology.ranks(),
                              .cold_handler_cycles = blackhole::costs::kColdHandler,
                              .traced_sequences = options.trace,
                              .trace_address = trace_.address,
                              .control = device::kControlAddress};
    const auto arguments_of = [&](size_t role, uint32_t tile) {
        km::StartArgs own = start;
        own.me = topology.rank_of(tile);
        const size_t first =
            role < 2 ? km::detail::kMoverStartWords : km::detail::kComputeStartWords;
        Words words(first);
        std::memcpy(words.data(), &own, first * sizeof(uint32_t));
        if (is_in_runtimes_form_ && role == 2) {
            words.push_back(holdings_.program_of(own.me).value_or(~0U >> 1));
        }
        for (const Member& member : members_) {
            words.resize(first + member.first_args[role]);
            std::ranges::copy(member.arguments[own.me].*kArgumentLists[role],
                              std::back_inserter(words));
        }
        return words;
    };

    // One for each program that some core begins with. Cores with none have the first's options.
    std::map<std::optional<uint32_t>, ImagePlan> plans;
    for (uint32_t rank = 0; rank < topology.ranks(); ++rank) {
        plans[holdings_.program_of(rank)].cores.push_back(topology.tile_of_rank(rank));
    }
    std::vector<ImagePlan> listed;
    for (auto& [held, plan] : plans) {
        const Program& program = programs_[held.value_or(0)];
        plan.name = programs_[0].name;
        plan.buffers = held ? members_[*held].buffers : std::vector<Buffer>();
        plan.compute = program.compute;
        plan.front_bytes = front_bytes;
        for (size_t role = 0; role < plan.kernels.size(); ++role) {
            Program resident;
            resident.opt = program.opt;
            resident.noc = program.noc;
            KernelPlan& kernel = plan.kernels[role] =
                is_in_runtimes_form_ ? kernel_plan(resident, role, stock_kernel("programs"))
                                     : kernel_plan(program, role, members_[0].sources[role]);
            kernel.kernel->args = [&, role](uint32_t tile) { return arguments_of(role, tile); };
            kernel.first_lines +=
                is_in_runtimes_form_
                    ? fmt::format("#define SUNFLECK_KM_START_UPS {}\n", fmt::join(start_ups, ","))
                    : "";
        }
        listed.push_back(std::move(plan));
    }
    images_ = build_images(listed, *device_);
    std::ranges::sort(images_, {}, &blackhole::CoreImage::core);
    for (blackhole::CoreImage& image : images_) {
        image.overlays = overlays_ ? overlays_->code() : nullptr;
        image.runtime_end = front_bytes != 0 ? first_data + front_bytes : image.runtime_end;
        image.runtime_tail = {trace_.address, trace_.address + trace_bytes};
        if (holdings_.can_change()) {
            image.buffer_sets = buffer_sets;
        }
    }
    device_->loaded_l1_end = trace_.address + trace_bytes;
}

void Installation::initialise(const blackhole::Tensix& core) const {
    const uint32_t first = device_->system().options().first_data_address;
    std::memset(core.l1(first), 0, tables_.end - first);
    if (overlays_) {
        overlays_->write_book(core, tables_.overlay_book);
    }
    update_joinings(core);
    if (tables_.direct_book != 0) {
        name_direct_pairs(core);
    }
}

void Installation::update_joinings(const blackhole::Tensix& core) const {
    if (tables_.island_book == 0) {
        return;
    }
    auto& book = *reinterpret_cast<km::detail::IslandBook*>(core.l1(tables_.island_book)) = {};
    for (size_t island = 0; island < queues_.size(); ++island) {
        book.queues[island] = queues_[island]->region.address;
    }
    for (const std::weak_ptr<const Joining>& kept : device_->joinings) {
        const std::shared_ptr<const Joining> joining = kept.lock();
        if (joining == nullptr) {
            continue;
        }
        km::detail::JoinedTensor& entry = book.tensors[joining->index];
        entry = {joining->pages, joining->sample().aligned_page_bytes(), joining->inner,
                 joining->starts.empty() ? 0 : joining->starts.back()};
        std::ranges::copy(joining->starts, entry.starts);
        for (size_t island = 0; island < joining->parts.size(); ++island) {
            entry.addresses[island] =
                joining->parts[island]
                    ? Internals::allocation_of(*joining->parts[island]).region.address
                    : 0;
        }
    }
}

// A run with direct sends begins at core 0, so each core's rank in it is known.
void Installation::name_direct_pairs(const blackhole::Tensix& core) const {
    const uint32_t counters = messages()->counters;
    const uint32_t rank = core.rank - core.card * counters;
    if (core.rank + counters >= device_->topology.first_rank(core.card + 1)) {
        return;
    }
    auto& book = *reinterpret_cast<km::detail::DirectBook*>(core.l1(tables_.direct_book));
    book.slots = direct_senders_[rank].size();
    std::ranges::copy(direct_senders_[rank], book.senders);
    for (size_t receiver = 0; receiver < direct_senders_.size(); ++receiver) {
        const std::vector<uint32_t>& senders = direct_senders_[receiver];
        const auto own = std::ranges::find(senders, rank);
        book.slot_at[receiver] = own != senders.end() ? own - senders.begin() + 1 : 0;
    }
}

void Installation::release() {
    queues_.clear();
    if (overlays_) {
        overlays_->release();
    }
}

}  // namespace sunfleck::detail
