// Who hears a cross-core flag, and when. The checks and the time model both use it: a Token is what
// a set carries, and `join` merges those of the sets that are waited for together.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "ascend/chip/fifo.hpp"
#include "ascend/chip/hardware.hpp"

namespace sunfleck::ascend {

template <class Token>
class FlagNetwork {
public:
    /// `takes_part` says for each core whether the launch has it.
    explicit FlagNetwork(std::vector<bool> takes_part)
        : cores_(takes_part.size()), takes_part_(std::move(takes_part)) {}

    /// Once all its senders have set it, calls `deliver(core, token)` for each receiver.
    template <class Deliver>
    [[gnu::noinline]] void set(uint32_t core, uint8_t mode, uint16_t id, const Token& token,
                               Deliver deliver) {
        pending_[{core, mode, id}].push(token);
        const auto sends = [&](uint32_t other) { return sends_with(other, core, mode); };
        for (uint32_t other = 0; other < cores_; ++other) {
            if (sends(other) && pending_[{other, mode, id}].empty()) {
                return;
            }
        }
        Token joined = pending_[{core, mode, id}].front();
        for (uint32_t other = 0; other < cores_; ++other) {
            if (sends(other)) {
                joined.join(pending_[{other, mode, id}].pop());
            }
        }
        for (uint32_t other = 0; other < cores_; ++other) {
            if (hears(other, core, mode)) {
                deliver(other, joined);
            }
        }
    }

    /// Calls `visit(core, id, token)` for each flag that still lacks some of its senders.
    template <class Visit>
    void for_each_incomplete(Visit visit) const {
        for (const auto& [key, tokens] : pending_) {
            if (!tokens.empty()) {
                visit(std::get<0>(key), std::get<2>(key), tokens.front());
            }
        }
    }

    /// The cores that have yet to set a flag which others have already set for `receiver`.
    std::vector<uint32_t> missing_senders(uint32_t receiver, uint16_t id) const {
        std::vector<uint32_t> missing;
        for (const auto& [key, tokens] : pending_) {
            const auto [core, mode, set_id] = key;
            if (tokens.empty() || set_id != id || !hears(receiver, core, mode)) {
                continue;
            }
            for (uint32_t other = 0; other < cores_; ++other) {
                const auto own = pending_.find({other, mode, id});
                if (sends_with(other, core, mode) &&
                    (own == pending_.end() || own->second.empty())) {
                    missing.push_back(other);
                }
            }
            break;
        }
        return missing;
    }

private:
    bool is_near(uint32_t other, uint32_t core, uint8_t mode) const {
        return takes_part_[other] && (mode == 0 || other / kCoresPerBlock == core / kCoresPerBlock);
    }
    bool sends_with(uint32_t other, uint32_t core, uint8_t mode) const {
        return is_near(other, core, mode) && is_cube(other) == is_cube(core);
    }
    bool hears(uint32_t other, uint32_t core, uint8_t mode) const {
        return is_near(other, core, mode) && sends_with(other, core, mode) != (mode == 2);
    }

    uint32_t cores_;
    std::vector<bool> takes_part_;
    std::map<std::tuple<uint32_t, uint8_t, uint16_t>, Fifo<Token>> pending_;
};

}  // namespace sunfleck::ascend
