// Looks in the sources for direct cb_* calls on the halves of buffer pairs.
#include <fmt/format.h>

#include "komorebi/abi/constants.hpp"
#include "komorebi/program.hpp"
#include "sunfleck/errors.hpp"

namespace sunfleck::detail {
namespace {

namespace fs = std::filesystem;

struct Uses {
    std::set<fs::path> fillers;
    std::set<fs::path> drainers;
};

void read_constants(const TokenizedSource& source, ConstantScan& scan, std::set<fs::path>& seen) {
    for (const std::string& include : source.includes) {
        std::error_code error;
        const fs::path path = fs::canonical(fs::path(source.path).parent_path() / include, error);
        if (fs::is_regular_file(path, error) && seen.insert(path).second) {
            read_constants(tokenize_file(path), scan, seen);
        }
    }
    scan.read(source);
}

void collect_uses(const fs::path& path, std::map<uint32_t, Uses>& uses) {
    const TokenizedSource source = tokenize_file(path);
    ConstantScan scan{.takes = ConstantScan::Takes::kEverything, .is_lenient = true};
    std::set<fs::path> seen;
    read_constants(source, scan, seen);
    for (size_t index = 0; index < source.tokens.size(); ++index) {
        const std::string& call = source.at(index);
        const bool fills = call == "cb_reserve_back" || call == "cb_push_back";
        if ((!fills && call != "cb_wait_front" && call != "cb_pop_front") ||
            source.tokens[index].uncertain || source.at(index + 3) != ",") {
            continue;
        }
        const std::string& argument = source.at(index + 2);
        const auto constant = scan.known.find(argument);
        if (constant != scan.known.end() || !source.tokens[index + 2].is_name()) {
            Uses& use =
                uses[constant != scan.known.end() ? constant->second
                                                  : std::strtoul(argument.c_str(), nullptr, 0)];
            (fills ? use.fillers : use.drainers).insert(path);
        }
    }
}

void judge(const std::string& half, const Uses& use) {
    const char* rule = "; a half has one filler and one drainer";
    for (const fs::path& filler : use.fillers) {
        if (use.drainers.contains(filler)) {
            throw ProgramError(half + " is both filled and drained by " + filler.string() + rule);
        }
    }
    for (const auto& [users, verb] :
         {std::pair(&use.fillers, "filled"), {&use.drainers, "drained"}}) {
        if (users->size() > 1) {
            throw ProgramError(half + " is " + verb + " by both " + users->begin()->string() +
                               " and " + users->rbegin()->string() + rule);
        }
    }
}

}  // namespace

void check_pair_use(const Program& program, const std::array<fs::path, 3>& sources) {
    std::vector<uint32_t> halves;
    for (const auto& item : program.buffers) {
        if (const auto* pair = std::get_if<BufferPair>(&item)) {
            halves.insert(halves.end(), {pair->mover_a, pair->mover_b});
        }
    }
    if (halves.empty()) {
        return;
    }
    std::map<uint32_t, Uses> uses;
    for (const fs::path& source : sources) {
        collect_uses(source, uses);
    }
    for (const uint32_t half : halves) {
        judge(fmt::format("{}: buffer {}, half of a pair,", program.name, half), uses[half]);
    }
}

}  // namespace sunfleck::detail
