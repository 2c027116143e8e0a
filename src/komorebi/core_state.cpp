#include "komorebi/core_state.hpp"

#include <fmt/format.h>

#include "komorebi/device/km_codes.hpp"

namespace sunfleck::detail {
namespace {

std::string name_in(const std::map<uint32_t, const char*>& names, uint32_t number) {
    const auto found = names.find(number);
    return found != names.end() ? found->second : fmt::to_string(number);
}

std::string code_name(uint32_t code) {
    static const std::map<uint32_t, const char*> kNames{{km::kGaveStop, "stop"},
                                                        {km::kGaveLimit, "limit"},
                                                        {km::kGaveBadItem, "bad_item"},
                                                        {km::kGaveBadBroadcast, "bad_broadcast"},
                                                        {km::kGaveDeadline, "deadline"}};
    return name_in(kNames, code);
}

CoreState::Kernel kernel_state(const km::detail::Control& control, unsigned index) {
    const km::detail::GiveUp& record = control.give_ups[index];
    CoreState::Kernel kernel{.end = control.ends[index]};
    if (record.code != km::kGaveNone) {
        kernel.gave_up = {code_name(record.code), place_name(record.where), record.slot,
                          record.sequence};
    }
    return kernel;
}

TalkState talk_state_of(const km::detail::Talk& talk) {
    TalkState state;
    for (size_t port = 0; port < KM_PORTS; ++port) {
        state.ports[port] = {talk.ports[port].count, talk.ports[port].want};
    }
    for (size_t id = 0; id < KM_BROADCASTS; ++id) {
        const km::detail::BroadcastState& own = talk.broadcasts[id];
        state.broadcasts[id] = {own.last_mark,   std::nullopt, own.blocks,
                                own.wait_cycles, own.done,     std::to_array(own.released)};
        if (const auto& [where, broadcast, block, sequence] = own.gave_up; where != 0) {
            state.broadcasts[id].gave_up = {place_name(where), broadcast, block, sequence};
        }
    }
    const km::detail::MessageState& own = talk.messages;
    state.dynamic = {own.earlier_head + own.head, own.earlier_head,
                     own.earlier_sent + own.counts.sent, own.earlier_consumed + own.counts.consumed,
                     own.counts.quota};
    if (const auto& [where, position, run, seen] = own.gave_up; where != 0) {
        state.dynamic.gave_up = {place_name(where), position, run, seen};
    }
    if (own.counter_run != 0) {
        state.dynamic.counter = {own.counter_run, own.counter_serves};
    }
    return state;
}

/// 0 if it is in none of the runtime's waits.
uint32_t place_of(const blackhole::Processor& cpu) {
    using namespace blackhole;
    if (cpu.state() != sim::Cpu::State::kParked) {
        return 0;
    }
    if (cpu.wait_has_label() || cpu.space_is_labelled()) {
        return cpu.label().place;
    }
    if (cpu.wait().kind == kWaitMailbox) {
        return km::kWhereCMailbox;
    }
    const bool is_for_pages = cpu.wait().kind == kWaitPages || cpu.wait().kind == kWaitSpace;
    return !is_for_pages || !cpu.wait_is_timed() ? 0
           : cpu.role == Role::kUnpack           ? km::kWhereCInput
           : cpu.role == Role::kPack             ? km::kWhereCOutput
                                                 : km::kWhereData;
}

CoreState::Live live_state(const km::detail::Control& control, const blackhole::Processor& cpu) {
    const uint32_t place = place_of(cpu);
    const unsigned part = cpu.number();
    const uint32_t taken =
        part == 0 ? control.accepted : std::max(control.started[part - 1], 1U) - 1;
    // The writer keeps no count of its own, since it need not tell anybody.
    const bool has_left =
        cpu.state() == sim::Cpu::State::kFinished ||
        (part == 1 ? taken == 0 || place == km::kWhereWriter || place == km::kWhereClear
                   : control.finished[std::max(part, 1U) - 1] == taken);
    CoreState::Live live{.finished = taken - (has_left ? 0 : 1)};
    if (place != 0) {
        live.where = place_name(place);
    }
    if (const km_command_t& command = control.ring[(taken - 1) % km::detail::kRingCommands];
        !has_left) {
        live.sequence = command.sequence;
        live.slot = command.hdr >> 16 & 0xFF;
    }
    return live;
}

}  // namespace

std::string place_name(uint32_t where) {
    static const std::map<uint32_t, const char*> kNames{
        {km::kWhereCheckin, "checkin"},
        {km::kWhereToken, "token"},
        {km::kWhereNext, "next"},
        {km::kWhereStall, "stall"},
        {km::kWhereComplete, "complete"},
        {km::kWhereWriter, "writer"},
        {km::kWhereData, "data"},
        {km::kWhereCToken, "ctoken"},
        {km::kWhereCInput, "cinput"},
        {km::kWhereCOutput, "coutput"},
        {km::kWhereCDone, "cdone"},
        {km::kWhereBroadcastBegin, "broadcast_begin"},
        {km::kWhereBroadcastDone, "broadcast_done"},
        {km::kWhereBroadcastValid, "broadcast_valid"},
        {km::kWhereBroadcastFree, "broadcast_free"},
        {km::kWherePort, "port"},
        {km::kWhereEmit, "emit"},
        {km::kWhereMessagesOverflow, "overflow"},
        {km::kWhereMessagesInPage, "in_page"},
        {km::kWhereMessagesBadDest, "bad_dest"},
        {km::kWhereMessagesNext, "next"},
        {km::kWhereMessagesOutPage, "out_page"},
        {km::kWhereMessagesOutbox, "outbox"},
        {km::kWhereMessagesStopped, "stopped"},
        {km::kWhereMessagesCounter, "counter"},
        {km::kWhereMessagesQuota, "quota"},
        {km::kWhereMessagesHandler, "handler"},
        {km::kWhereNocFlush, "nocflush"},
        {km::kWhereCMailbox, "cmailbox"},
        {km::kWhereClear, "clear"},
        {km::kWhereMessagesBody, "body"},
        {km::kWhereMessagesDirect, "direct"},
        {km::kWhereOverlayFind, "overlay_find"},
        {km::kWhereOverlaySlots, "overlay_slots"},
        {km::kWhereOverlayLoad, "overlay_load"},
        {km::kWhereOverlayMeet, "overlay_meet"},
        {km::kWhereProgram, "program"},
        {km::kWhereX280, "x280"},
        {km::kWhereMove, "move"},
        {km::kWhereCopy, "copy"},
        {km::kWhereCollective, "collective"}};
    std::string name = name_in(kNames, where);
    if (name.starts_with("broadcast") && follows_later_release()) {
        std::erase(name, '_');
    }
    return name;
}

CoreState state_of(const blackhole::Tensix& core) {
    using namespace km::detail;
    const Control& own = control_of(core);
    CoreState state{
        core.rank,
        own.magic == kMagic,
        own.accepted,
        own.completed,
        kernel_state(own, km::kStReader),
        kernel_state(own, km::kStWriter),
        kernel_state(own, km::kStCompute),
        {own.torn_commands[kUnpackCpu], own.torn_commands[kMathCpu], own.torn_commands[kPackCpu]},
        talk_state_of(talk_of(core)),
        core.card,
        core.map.index_of(blackhole::TileKind::kTensix, core.id)};
    for (const blackhole::Processor& cpu : core.cpus()) {
        state.live[cpu.number()] = live_state(own, cpu);
    }
    return state;
}

}  // namespace sunfleck::detail

std::string sunfleck::describe_core(const CoreState& state, bool over_islands) {
    std::string text;
    const auto add = [&](const char* role, const CoreState::Kernel& kernel,
                         const CoreState::Live& live) {
        if (live.sequence != 0 && live.where) {
            text += fmt::format(" {} waits in {}", role, *live.where);
        } else if (kernel.gave_up &&
                   (kernel.end != 0 || kernel.gave_up->sequence == live.sequence)) {
            text += fmt::format(" {} gave up ({}) in {}", role, kernel.gave_up->code,
                                kernel.gave_up->where);
        }
    };
    add("reader", state.reader, state.live[0]);
    add("writer", state.writer, state.live[1]);
    return (over_islands ? fmt::format("rank {} (island {}, core {})", state.core, state.island,
                                       state.local_core)
                         : fmt::format("core {}", state.core)) +
           (text.empty() ? " no give-up recorded" : text);
}
