// Makes plain C++ cost modelled time, and lets it be interrupted.
//
// -fsanitize-coverage=trace-pc puts a call at the head of every basic block, and so leaves the
// scratch registers free there. We replace each call in the assembly with a few instructions that
// add the block's cost to the running sim::Clock and call out only past its limit. That is
// several times faster than the call, and a long block costs more than a short one.
//
// The same pass finds four kinds of block:
// - one that touches only the stack and globals may run far ahead, since nobody can observe it;
// - a loop that only loads and compares cannot end until memory changes, so it is parked;
// - one that changes only registers and the stack may be part of a longer such loop;
// - a loop with nothing in it, which g++ gives no call, is parked for good.
//
// A function that holds a label beginning `.Lsunfleck_unmetered` is not charged at all.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "jit/assembly.hpp"
#include "jit/cpu_model.hpp"
#include "jit/gates.hpp"
#include "jit/probes.hpp"

namespace sunfleck::jit {

struct MeteredAssembly {
    std::string text;
    size_t instructions = 0;
};

/// Constructors of globals are moved from .init_array to the section `sunfleck_init`, for the
/// kernel's entry point to run on its own CPU. Throws InstructionError for what `cpu` lacks, and
/// BuildError for what belongs to the host, and for an unknown instruction that may touch memory.
/// The result keeps to a window (window_pass.hpp), and leaves it only by its gates (gates.hpp).
MeteredAssembly meter(std::string_view assembly, const CpuModel& cpu, HostIsa isa = kHostIsa,
                      Probing probing = Probing::kNone, std::span<const Import> imports = {});

}  // namespace sunfleck::jit
