// A core's unpacker, matrix and vector units, Dst registers and packer.
#pragma once

#include "blackhole/program_image.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

class ComputeEngine {
public:
    /// Forgets the last program.
    void reset(const ProgramImage& program) { config_ = program.compute; }

private:
    ComputeConfig config_;
};

/// What compute kernels call.
inline const device::ComputeCalls* compute_calls() { return nullptr; }

}  // namespace sunfleck::blackhole
