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
        const auto near = [&](uint32_t other) {
            return takes_part_[other] &&
                   (mode == 0 || other / kCoresPerBlock == core / kCoresPerBlock);
        };
        const auto sends = [&](uint32_t other) {
            return near(other) && is_cube(other) == is_cube(core);
        };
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
            if (near(other) && sends(other) != (mode == 2)) {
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

private:
    uint32_t cores_;
    std::vector<bool> takes_part_;
    std::map<std::tuple<uint32_t, uint8_t, uint16_t>, Fifo<Token>> pending_;
};

}  // namespace sunfleck::ascend
