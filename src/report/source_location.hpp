// From code addresses to the user's file and line. Slow (it runs addr2line), so only for reports.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/backtrace.hpp"

namespace sunfleck::check {

struct SourceLocation {
    std::string file;  ///< Empty if unknown.
    unsigned line = 0;

    /// "file:line", or "an unknown line".
    std::string text() const;
    auto operator<=>(const SourceLocation&) const = default;
};

/// For each backtrace, its innermost line that is not in a system header or under device/; failing
/// that, its innermost line under device/. Code must still be loaded, and built with -g1 or more.
std::vector<SourceLocation> locate(std::span<const engine::Backtrace> backtraces);
SourceLocation locate(const engine::Backtrace& backtrace);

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

}  // namespace sunfleck::check
