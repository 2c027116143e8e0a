// From code addresses to the user's file and line. Slow (it runs addr2line), so only for reports.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/backtrace.hpp"

namespace sunfleck::report {

struct SourceLocation {
    std::string file;  ///< Empty if unknown.
    unsigned line = 0;

    /// "file:line", or "an unknown line".
    std::string text() const;
    auto operator<=>(const SourceLocation&) const = default;
};

/// The lines of a backtrace, inlined calls included, innermost first.
using CallChain = std::vector<SourceLocation>;
/// Code must still be loaded, and built with -g1 or more.
std::vector<CallChain> call_chains(std::span<const sim::Backtrace> backtraces);

/// The line that a report shows: the innermost of the user's. Failing that, the innermost of a
/// kernel library of ours, such as km::, and failing that, of the kernel API.
SourceLocation shown_line(const CallChain& chain);

/// The user's other lines, innermost first. A recursive call is there once.
std::vector<SourceLocation> callers_in(const CallChain& chain);

/// The line to show for each.
std::vector<SourceLocation> locate(std::span<const sim::Backtrace> backtraces);
SourceLocation locate(const sim::Backtrace& backtrace);

/// While it lives, code loaded at `base` is looked up in `image`, an ELF file with no path.
class LoadedImage {
public:
    LoadedImage(uintptr_t base, std::shared_ptr<const std::string> image);
    LoadedImage(const LoadedImage&) = delete;
    LoadedImage& operator=(const LoadedImage&) = delete;
    ~LoadedImage();

private:
    uintptr_t base_;
};

}  // namespace sunfleck::report
