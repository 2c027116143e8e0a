// What an Installation builds as overlays: programs in the runtime's form, message handlers, the
// programs' own overlays, and those that are added later.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>

#include "base/spelling.hpp"
#include "host/format_conversions.hpp"
#include "komorebi/core_state.hpp"
#include "komorebi/installation.hpp"
#include "komorebi/messages/dynamic.hpp"
#include "komorebi/program.hpp"
#include "komorebi/source_scan.hpp"

namespace sunfleck::detail {

void Installation::add_parts(std::vector<OverlayStore::Part>& parts, uint32_t program,
                             const Overlay& overlay, const Sources& sources, const char* function,
                             const std::map<std::string, Words>* compile_args) const {
    const Member& member = members_[program];
    BufferFacts buffers;
    for (const Buffer& buffer : member.buffers) {
        buffers.formats[buffer.index] = static_cast<uint8_t>(format_of(buffer.format));
    }
    for (unsigned role = 0; role < blackhole::kRoles; ++role) {
        const size_t kernel = std::min(role, 2U);
        if (sources[kernel].empty()) {
            continue;
        }
        if (std::error_code error; !is_regular_file(sources[kernel], error)) {
            throw SourceNotFound(fmt::format("{}: no source '{}'{}", programs_[program].name,
                                             sources[kernel].string(),
                                             advice_on_missing(sources[kernel])));
        }
        if (device_->topology.cards > 1) {
            check_own_island_calls(sources[kernel], *device_);
        }
        KernelPlan plan = kernel_plan(programs_[program], kernel, sources[kernel]);
        for (const auto& [name, value] : overlay.defines) {
            plan.kernel->defines[name] = value;
        }
        if (compile_args != nullptr) {
            plan.kernel->compile_args =
                for_role(*compile_args, kKernelRoles[kernel], plan.kernel->compile_args);
        }
        plan.first_lines +=
            fmt::format("#define KM_OVERLAY_PART 1\n#define SUNFLECK_KM_FIRST_ARGS {}\n",
                        fmt::join(member.first_args, ","));
        if (programs_.size() > 1) {
            plan.first_lines +=
                fmt::format("#define SUNFLECK_KM_OWN_OVERLAYS {},{},{}\n", member.overlay_shift,
                            member.own_overlays, all_overlays_);
        }
        // A program's writer that returns nothing has done its part.
        plan.closing_lines = fmt::format(
            "#define SUNFLECK_KM_PART {}\n#define SUNFLECK_KM_RESULT_OF_VOID {}\n"
            "#include \"komorebi/device/detail/km_part_entry.hpp\"\n",
            function, int{function == std::string_view("km_program")});
        parts.push_back({overlay.name, overlay.number, blackhole::Role(role),
                         recipe_of(plan, blackhole::Role(role), buffers, programs_[program].compute,
                                   *device_)});
    }
}

void Installation::build_overlays(uint32_t reserve) {
    if (tables_.overlay_book == 0) {
        return;
    }
    std::vector<OverlayStore::Part> parts;
    Slots slots;
    uint32_t last = 0;
    for (uint32_t index = 0; index < programs_.size(); ++index) {
        Member& member = members_[index];
        member.overlay_shift = last;
        for (const Overlay& overlay : programs_[index].overlays) {
            last = std::max(last, member.overlay_shift + overlay.number);
            member.own_overlays |= uint64_t{1} << overlay.number;
        }
        all_overlays_ |= member.own_overlays << member.overlay_shift % km::detail::kOverlays;
        member.last_overlay = last;
    }
    for (uint32_t index = 0; index < programs_.size(); ++index) {
        const Program& program = programs_[index];
        for (Overlay overlay : program.overlays) {
            overlay.number += members_[index].overlay_shift;

            overlay_names_.insert(overlay.name);
            add_parts(parts, index, overlay, sources_of(overlay), "km_overlay");
        }

        if (is_in_runtimes_form_) {
            add_parts(parts, index,
                      {.name = program.name, .number = km::detail::overlay_of_program(index)},
                      members_[index].sources, "km_program");
        }
        for (const auto field : {&Slots::count, &Slots::bytes}) {
            for (const auto& [role, value] : program.slots.*field) {
                (slots.*field)[role] = std::max((slots.*field)[role], value);
            }
        }
        slots.service |= program.slots.service;
    }
    if (last + (is_in_runtimes_form_ ? programs_.size() : 0) > km::detail::kLastOverlay) {
        throw ProgramError(fmt::format(
            "{} programs and their overlays, numbered up to {}, exceed the 62 overlays of a run",
            programs_.size(), last));
    }
    for (uint32_t index = 0; has_message_parts() && index < messages()->parts.size(); ++index) {
        const std::filesystem::path& source = messages()->parts[index];
        overlay_names_.insert(source.stem());
        add_parts(parts, 0, {.name = source.stem(), .number = index + 1}, {"", "", source},
                  "km_message");
    }
    OverlayStore::build(parts, *device_);
    overlays_.emplace(device_, parts, slots, tables_.end, reserve);
    for (uint32_t index = 0; has_message_parts() && index < messages()->parts.size(); ++index) {
        overlays_->name_handler(messages()->handlers[index], km::detail::kForMessages + index + 1);
    }
}

uint32_t Installation::number_for(const Addon& addon) const {
    const auto is_free = [&](uint32_t number) {
        const auto has_handler = [&](const Program& program) {
            return std::ranges::any_of(program.handlers,
                                       [&](const auto& entry) { return entry.second == number; });
        };
        // Some program would take that number for one of its own.
        const auto has_overlay = [&](const Member& member) {
            return (member.own_overlays >> number & 1) != 0;
        };
        return !overlays_->has(number) && std::ranges::none_of(members_, has_overlay) &&
               (!(addon.handler || addon.message) || !overlays_->names_handler(number)) &&
               (!addon.handler || std::ranges::none_of(programs_, has_handler));
    };
    const uint32_t last = addon.message ? kMostMessageParts : km::detail::kLastOverlay;
    uint32_t number = std::max(addon.overlay.number, 1U);
    while (addon.overlay.number == 0 && number <= last && !is_free(number)) {
        ++number;
    }
    if (number > last || !is_free(number)) {
        throw ProgramError(fmt::format(
            "overlay {}: number {} is taken by an overlay or a handler, or is not in 1..{}",
            addon.overlay.name, number, last));
    }
    return number;
}

Added Installation::add(const Addon& addon) {
    const std::string& name = addon.overlay.name;
    if (std::ranges::all_of(programs_,
                            [](const Program& program) { return program.slots.bytes.empty(); })) {
        throw ProgramError(fmt::format(
            "overlay {} has no slot: call program.slots(bytes=...) before the load", name));
    }
    if (overlay_names_.contains(name)) {
        throw ProgramError(fmt::format("the run has an overlay {} already", name));
    }
    if (addon.message && (addon.handler || !has_message_parts())) {
        throw ProgramError(
            fmt::format("overlay {}: message=True is for a run with dynamic(parts=...), and not "
                        "with handler=True",
                        name));
    }
    Overlay overlay = addon.overlay;
    overlay.number = number_for(addon);
    validate_overlay(overlay);
    Sources sources = sources_of(overlay);
    if (addon.message && (!sources[0].empty() || !sources[1].empty())) {
        throw ProgramError(
            fmt::format("overlay {}: a message handler has only a compute part", name));
    }
    const auto began = std::chrono::steady_clock::now();
    std::vector<OverlayStore::Part> parts;
    add_parts(parts, 0, overlay, sources, addon.message ? "km_message" : "km_overlay",
              &addon.compile_args);
    OverlayStore::build(parts, *device_);
    Added added{
        .number = overlay.number,
        .cached = std::ranges::all_of(
            parts, [](const OverlayStore::Part& part) { return part.binary.from_cache; }),
        .build_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count()};
    overlays_->add(parts);

    overlay_names_.insert(name);
    if (addon.handler || addon.message) {
        overlays_->name_handler(overlay.number,
                                overlay.number + (addon.message ? km::detail::kForMessages : 0));
    }
    for (uint32_t rank = 0; rank < device_->topology.ranks(); ++rank) {
        overlays_->update_book(core_of(*device_, rank), tables_.overlay_book);
    }
    double bytes = 0;
    for (const OverlayStore::Part& part : parts) {
        bytes += device::kDramBanks * part.bytes();
    }
    added.write_s =
        1e-6 *
        microseconds_of(blackhole::costs::kChannelCall +
                        static_cast<Cycles>(bytes / blackhole::costs::kChannelWriteBytesPerCycle));
    return added;
}

BuiltProgram Installation::built(uint32_t program) const {
    const Member& member = members_.at(program);
    BuiltProgram built{.limit = device_->options.kernel_bytes + device_->more_kernel_bytes};
    for (unsigned role = 0; role < blackhole::kRoles; ++role) {
        built.total += built.text[role] = least_bytes_of(images_[0].kernels[role]);
    }
    if (overlays_) {
        overlays_->describe(built, member.overlay_shift + 1,
                            programs_.size() == 1 ? km::detail::kLastOverlay : member.last_overlay,
                            member.overlay_shift);
    }
    if (const uint32_t own = km::detail::overlay_of_program(program); is_in_runtimes_form_) {
        overlays_->describe(built, own, own, 0);
    }
    return built;
}

}  // namespace sunfleck::detail
