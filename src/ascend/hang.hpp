// The findings of a launch in which no core can move, with the root cause first.
//
// Most waiting cores are victims: they wait for a core that itself waits. The cause is a core whose
// sender has ended, or whose own set is stuck in a pipe. Failing that, it is taken to be the one
// that most others wait for.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ascend/chip/flag_network.hpp"
#include "ascend/core.hpp"

namespace sunfleck::ascend {

/// One for each core that has not ended.
std::vector<report::Finding> explain_hang(std::span<const std::unique_ptr<Core>> cores,
                                          const FlagNetwork<Signal>& network);

}  // namespace sunfleck::ascend
