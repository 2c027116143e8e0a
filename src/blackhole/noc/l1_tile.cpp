#include "blackhole/noc/l1_tile.hpp"

#include <cstring>

#include "base/assert.hpp"

namespace sunfleck::blackhole {

void L1Tile::receive(const Delivery& delivery) {
    if (!delivery.lands()) {
        return take_answer(delivery);
    }
    size_t place = landings_.size();
    landings_.emplace_back();
    for (; place > next_landing_ && landings_[place - 1].time > delivery.time; --place) {
        landings_[place] = landings_[place - 1];
    }
    landings_[place] = delivery;
    event_at_ = std::min(event_at_, delivery.time);
}

void L1Tile::take_answer(const Delivery& /*delivery*/) {
    SUNFLECK_ASSERT(!"a tile with no CPU asks for nothing");
}

sim::Core::Changed L1Tile::handle_event() {
    SUNFLECK_DEBUG_ASSERT_THAT(next_landing_, <, landings_.size());
    const Changed changed = land(landings_[next_landing_++]);
    if (next_landing_ == landings_.size()) {
        landings_.clear();
        next_landing_ = 0;
        event_at_ = kNever;
        return changed;
    }
    constexpr size_t kWorthCompacting = 64;
    if (next_landing_ >= kWorthCompacting && 2 * next_landing_ >= landings_.size()) {
        landings_.erase(landings_.begin(), landings_.begin() + next_landing_);
        next_landing_ = 0;
    }
    event_at_ = landings_[next_landing_].time;
    return changed;
}

inline sim::Core::Changed L1Tile::land(const Delivery& delivery) {
    observers_.tell(&Observer::landing, id, delivery);
    const Changed changed{l1(delivery.address), std::max<size_t>(delivery.bytes, sizeof(uint32_t))};
    if (delivery.is_answer()) {
        take_answer(delivery);
        return changed;
    }
    if (delivery.kind == Delivery::Kind::kWriteData) {
        std::memcpy(l1(delivery.address), delivery.data, delivery.bytes);
    } else if (delivery.kind == Delivery::Kind::kWriteWord) {
        word(delivery.address) = delivery.word;
    } else {
        const uint32_t old_value = word(delivery.address);
        word(delivery.address) = old_value + delivery.word;
        if (delivery.old_value_address != 0) {
            send({.time = delivery.time,
                  .remote = delivery.old_value_address,
                  .word = old_value,
                  .serial = replies_++,
                  .target = delivery.sender,
                  .kind = Request::Kind::kOldValue,
                  .cpu = delivery.cpu,
                  .flags = delivery.flags});
        }
    }
    note_landing(changed, delivery.time);
    return changed;
}

Cycles L1Tile::settle_packets_of(const TileSet& halted) {
    Cycles last = 0;
    std::vector<Delivery> kept;
    for (Delivery& delivery : std::span(landings_).subspan(std::exchange(next_landing_, 0))) {
        const bool is_theirs = !delivery.is_answer() && halted[delivery.sender];
        if (is_theirs) {
            delivery.old_value_address = 0;
            last = delivery.time;
        }
        if (halted[id] && is_theirs) {
            land(delivery);
        } else if (!halted[id] || !delivery.is_answer()) {
            kept.push_back(delivery);
        }
    }
    landings_ = std::move(kept);
    event_at_ = landings_.empty() ? kNever : landings_.front().time;
    return last;
}

void L1Tile::restart(const Observers& observers) {
    landings_.clear();
    next_landing_ = replies_ = 0;
    event_at_ = kNever;
    observers_ = observers;
}

}  // namespace sunfleck::blackhole
