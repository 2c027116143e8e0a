// What kernels have to tell the host: printed lines, and the rules that they have broken.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "blackhole/chip/costs.hpp"
#include "blackhole/chip/topology.hpp"
#include "report/finding.hpp"

namespace sunfleck::blackhole {

struct PrintedLine {
    Cycles time;
    TileId core;
    const char* cpu;
    std::string text;
};

/// A finding whose sites are still code addresses. Looking lines up takes a process, so it is done
/// for many at once, between rounds, and before their kernels are unloaded.
struct UnlocatedFinding {
    Cycles time = 0;
    report::Finding finding;
    /// One for each of its sites.
    std::vector<sim::Backtrace> backtraces;

    void add_site(std::string actor, const sim::Backtrace& backtrace, std::string action = {});
    void add_site(std::string actor, uintptr_t code, std::string action = {});
};

/// The findings with their lines, in their order, and with identical cores together.
std::vector<report::Finding> locate(std::vector<UnlocatedFinding> findings);

/// Under `sunfleck debug`, stops there and then, while the kernel's frames are on the stack.
void stop_debugger_at(const UnlocatedFinding& found, report::Severity severity,
                      decltype(locate)& look_up = locate);

/// The line that a CPU is printing, and the settings of its DPRINT stream.
struct PrintState {
    std::string line;
    std::string scratch;  ///< For printf.
    int width = 0;
    int precision = 6;
    int base = 10;
    bool fixed = false;
};

/// One tile's, until the host collects it. Only the worker that runs the tile adds to it.
struct KernelOutput {
    /// Something has been added since the system last looked.
    bool is_new = false;
    /// Or one of its CPUs has gone ahead of the card's time.
    bool has_gone_ahead = false;
    std::vector<PrintedLine> lines;
    std::vector<UnlocatedFinding> findings;
    /// Why a CPU has stopped the tile.
    std::optional<UnlocatedFinding> failure;
};

}  // namespace sunfleck::blackhole
