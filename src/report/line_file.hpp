// A file of lines to which several processes append at once, as the journal and a profile are.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sunfleck::report {

/// Holds the file's lock while it lives. Every failure throws std::system_error.
class LineFile {
public:
    /// Creates the file if need be.
    explicit LineFile(const std::string& path);
    LineFile(const LineFile&) = delete;
    LineFile& operator=(const LineFile&) = delete;
    ~LineFile();

    /// In bytes; 0 for a pipe or a terminal.
    uint64_t size() const;
    /// `line` includes its newline.
    void append(std::string_view line) const;

private:
    int descriptor_;
};

}  // namespace sunfleck::report
