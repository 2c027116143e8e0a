// Causal attention, softmax(Q K^T / sqrt(width)) V for each head, with an online softmax.
//
// A job is 32 queries of one head. It goes through the keys a chunk at a time, and keeps only each
// query's largest score so far and its sums weighted by exp(score - largest). When the largest
// grows, the sums are scaled down to match. So the scores never exist as a whole.
//
// Command words: a0 to a4 are the addresses of Q, K, V, the constants and the output.
#pragma once

#include "../common.h"

constexpr uint32_t kQueries = 0;
constexpr uint32_t kKeys = 1;
constexpr uint32_t kValues = 2;
constexpr uint32_t kConstants = 3;
constexpr uint32_t kOutput = 16;
constexpr uint32_t kScores = 24;
constexpr uint32_t kWeights = 25;
constexpr uint32_t kLargest = 26;
constexpr uint32_t kDecay = 27;
constexpr uint32_t kSums = 28;

constexpr uint32_t kChunk = 8;  // Rows of tiles of K and of V.

// The tiles of kConstants.
constexpr uint32_t kScalerTile = 0;
constexpr uint32_t kOnesTile = 1;
constexpr uint32_t kMaskTile = 2;  // Hugely negative above the diagonal.
constexpr uint32_t kConstantTiles = 3;

/// Every kernel's arguments.
struct Plan {
    uint32_t rows;
    uint32_t heads;
    uint32_t width;  // Of a head.
    uint32_t scale;  // The float bits of 1 / sqrt(a head's width in numbers).
};

struct Job {
    uint32_t row;
    uint32_t first_column;
};

/// Calls `work(job)` for each of this core's jobs until it returns false. Later rows take longer,
/// so they are dealt first, to and fro across the cores.
template <class Role, class Work>
bool for_each_job(Role& role, const km_command_t& command, const Plan& plan, Work work) {
    const uint32_t cores = km::count(command);
    const uint32_t rank = role.me() - km::first(command);
    for (uint32_t round = 0;; ++round) {
        const uint32_t job = round * cores + (round % 2 == 0 ? rank : cores - 1 - rank);
        if (job >= plan.rows * plan.heads) {
            return true;
        }
        if (!work(Job{plan.rows - 1 - job / plan.heads, job % plan.heads * plan.width})) {
            return false;
        }
    }
}
