// Causal attention, softmax(Q K^T / sqrt(width)) V for each head, with an online softmax.
//
// A job is 32 queries of one head. It goes through the keys a chunk at a time, and keeps only each
// query's largest score so far and its sums weighted by exp(score - largest). When the largest
// grows, the sums are scaled down to match. So the scores never exist as a whole.
//
// The queries are the last positions. If they are too few to occupy the cores, their keys are cut
// into parts, each of them a job. Such a job's output has one more tile, with the logarithm of the
// sum of exp(score), by which kernels/attention_merge weighs the parts.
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
// Hugely negative where a key comes after a query. The diagonal may run on into a second tile.
constexpr uint32_t kMaskTiles = 2;
constexpr uint32_t kConstantTiles = 4;

/// Every kernel's arguments.
struct Plan {
    uint32_t rows;  // Of Q.
    uint32_t heads;
    uint32_t width;  // Of a head.
    uint32_t scale;  // The float bits of 1 / sqrt(a head's width in numbers).
    uint32_t key_rows;
    uint32_t earlier_keys;  // How many keys, not tiles, come before the first query's own.
    uint32_t parts;         // At most the rows of keys that the first query sees.
};

struct Job {
    Job(const Plan& plan, uint32_t number)
        : row(plan.rows - 1 - number / plan.parts / plan.heads),
          head(number / plan.parts % plan.heads),
          part(number % plan.parts),
          diagonal(row + plan.earlier_keys / 32) {
        const uint32_t seen = smaller(row + 1 + (plan.earlier_keys + 31) / 32, plan.key_rows);
        const km::Partition keys = km::partition(seen, part, plan.parts);
        first_key = keys.start;
        end_key = keys.start + keys.len;
    }

    uint32_t row;
    uint32_t head;
    uint32_t part;
    uint32_t diagonal;  // The first row of keys that needs a mask.
    uint32_t first_key;
    uint32_t end_key;
};

/// Calls `work(job)` for each of this core's jobs until it returns false. Later rows take longer,
/// so they are dealt first, to and fro across the cores.
template <class Role, class Work>
bool for_each_job(Role& role, const km_command_t& command, const Plan& plan, Work work) {
    const uint32_t cores = km::count(command);
    const uint32_t rank = role.me() - km::first(command);
    for (uint32_t round = 0;; ++round) {
        const uint32_t job = round * cores + (round % 2 == 0 ? rank : cores - 1 - rank);
        if (job >= plan.rows * plan.heads * plan.parts) {
            return true;
        }
        if (!work(Job(plan, job))) {
            return false;
        }
    }
}
