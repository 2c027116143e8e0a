#include "blackhole/bulletin.hpp"

namespace sunfleck::blackhole {

void Bulletin::collect(KernelOutput& output) {
    for (PrintedLine& line : std::exchange(output.lines, {})) {
        const std::pair key(line.time, line.core);
        held_lines_.emplace(key, std::move(line));
    }
    for (UnlocatedFinding& found : std::exchange(output.findings, {})) {
        const std::pair<Cycles, TileId> key(
            found.time, found.finding.cores.empty() ? 0 : found.finding.cores[0]);
        held_findings_.emplace(key, std::move(found));
    }
}

void Bulletin::release_before(Cycles time) {
    while (!held_lines_.empty() && held_lines_.begin()->first.first < time) {
        lines_.push_back(std::move(held_lines_.extract(held_lines_.begin()).mapped()));
    }
    if (!held_findings_.empty() && held_findings_.begin()->first.first + kBatchCycles < time) {
        release_findings();
    }
}

void Bulletin::release_findings() {
    if (!held_findings_.empty()) {
        std::vector<UnlocatedFinding>& batch = batches_.emplace_back();
        for (auto& entry : std::exchange(held_findings_, {})) {
            batch.push_back(std::move(entry.second));
        }
    }
}

std::vector<report::Finding> Bulletin::take_findings() {
    std::vector<report::Finding> findings;
    for (std::vector<UnlocatedFinding>& batch : std::exchange(batches_, {})) {
        std::ranges::move(locate(std::move(batch)), std::back_inserter(findings));
    }
    return findings;
}

}  // namespace sunfleck::blackhole
