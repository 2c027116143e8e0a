// Finds the first or the last gap of a given size, in time that does not grow with their number.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

namespace sunfleck::blackhole {

/// A binary tree over the bits of a gap's address. Each node knows the largest gap below it.
class GapIndex {
public:
    /// A size of 0 removes the gap.
    void set(uint32_t address, uint32_t bytes) { set_below(root_, kTopBit, address, bytes); }
    uint32_t largest() const { return largest_in(root_); }

    /// The address of the lowest gap with at least `bytes`, or with `highest` that of the highest.
    std::optional<uint32_t> find(uint64_t bytes, bool highest = false) const {
        if (largest() < bytes) {
            return std::nullopt;
        }
        uint32_t address = 0;
        const Node* node = root_.get();
        for (uint32_t bit = kTopBit; bit != 0; bit >>= 1) {
            const bool is_high = largest_in(node->halves[highest]) >= bytes ? highest : !highest;
            address |= is_high ? bit : 0;
            node = node->halves[is_high].get();
        }
        return address;
    }

private:
    static constexpr uint32_t kTopBit = 1U << 31;

    struct Node {
        uint32_t largest = 0;
        std::unique_ptr<Node> halves[2];
    };

    static uint32_t largest_in(const std::unique_ptr<Node>& node) {
        return node != nullptr ? node->largest : 0;
    }

    static void set_below(std::unique_ptr<Node>& node, uint32_t bit, uint32_t address,
                          uint32_t bytes) {
        if (node == nullptr) {
            node = std::make_unique<Node>();
        }
        if (bit != 0) {
            set_below(node->halves[(address & bit) != 0], bit >> 1, address, bytes);
            bytes = std::max(largest_in(node->halves[0]), largest_in(node->halves[1]));
        }
        node->largest = bytes;
        if (bytes == 0) {
            node.reset();
        }
    }

    std::unique_ptr<Node> root_;
};

}  // namespace sunfleck::blackhole
