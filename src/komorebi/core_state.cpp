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
        {km::kWhereMessagesBody, "body"}};
    return name_in(kNames, where);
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
        state.broadcasts[id] = {own.last_mark, std::nullopt, own.blocks, own.wait_cycles, own.done};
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

}  // namespace

CoreState state_of(blackhole::Card& card, unsigned core) {
    using namespace km::detail;
    const Control& own = control_of(card, core);
    return {
        core,
        own.magic == kMagic,
        own.accepted,
        own.completed,
        kernel_state(own, km::kStReader),
        kernel_state(own, km::kStWriter),
        kernel_state(own, km::kStCompute),
        {own.torn_commands[kUnpackCpu], own.torn_commands[kMathCpu], own.torn_commands[kPackCpu]},
        talk_state_of(talk_of(card, core))};
}

}  // namespace sunfleck::detail
