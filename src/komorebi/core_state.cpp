#include "komorebi/core_state.hpp"

#include "komorebi/device/km_codes.hpp"

namespace sunfleck::detail {

std::string talk_place_name(uint32_t where) {
    static const std::map<uint32_t, const char*> kNames{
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
    const auto found = kNames.find(where);
    return found != kNames.end() ? found->second : std::to_string(where);
}

TalkState talk_state_of(const km::detail::Talk& talk, uint32_t tail) {
    TalkState state;
    for (size_t port = 0; port < KM_PORTS; ++port) {
        state.ports[port] = {talk.ports[port].count, talk.ports[port].want};
    }
    for (size_t id = 0; id < KM_BROADCASTS; ++id) {
        const km::detail::BroadcastState& own = talk.broadcasts[id];
        state.broadcasts[id] = {own.last_mark, std::nullopt, own.blocks, own.wait_cycles, own.done};
        if (const auto& [where, broadcast, block, sequence] = own.gave_up; where != 0) {
            state.broadcasts[id].gave_up = {talk_place_name(where), broadcast, block, sequence};
        }
    }
    const km::detail::MessageState& own = talk.messages;
    state.dynamic = {own.earlier_head + own.head, own.earlier_head + tail,
                     own.earlier_sent + own.counts.sent, own.earlier_consumed + own.counts.consumed,
                     own.counts.quota};
    if (const auto& [where, position, run, seen] = own.gave_up; where != 0) {
        state.dynamic.gave_up = {talk_place_name(where), position, run, seen};
    }
    if (own.counter_run != 0) {
        state.dynamic.counter = {own.counter_run, own.counter_serves};
    }
    return state;
}

}  // namespace sunfleck::detail
