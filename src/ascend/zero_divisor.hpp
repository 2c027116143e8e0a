// The card does not trap on an integer division by zero, and kernels exist that rely on that by
// computing a remainder that they never use. x86 does trap.
#pragma once

namespace sunfleck::ascend {

/// While it lives, a kernel's division by zero is skipped, and noted on its core. It must be made
/// and destroyed inside an engine::Simulation::Running, whose handler it comes before.
class ZeroDivisorGuard {
public:
    ZeroDivisorGuard();
    ZeroDivisorGuard(const ZeroDivisorGuard&) = delete;
    ZeroDivisorGuard& operator=(const ZeroDivisorGuard&) = delete;
    ~ZeroDivisorGuard();
};

}  // namespace sunfleck::ascend
