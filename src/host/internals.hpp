// The way from the public handles to what is behind them, for our own layers and bindings.
#pragma once

#include <vector>

#include "report/finding.hpp"
#include "sunfleck/session.hpp"

namespace sunfleck::detail {

struct Internals {
    static Device& device_of(const Session& session) { return *session.device_; }
    static const Allocation& allocation_of(const Tensor& tensor) { return *tensor.allocation_; }
    static const Joining& joining_of(const JoinedTensor& tensor) { return *tensor.joining_; }
    static LiveRun& run_of(const Run& run) { return *run.run_; }
};

/// Every warning of the session so far. It may have been closed.
SUNFLECK_API const std::vector<report::Finding>& warnings_of(const Session& session);

}  // namespace sunfleck::detail
