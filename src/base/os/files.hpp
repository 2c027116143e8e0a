#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace sunfleck::os {

/// The file's bytes, or nothing if it cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

/// Writes a file that only its owner can read. Throws std::system_error, naming the path.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A file that exists only in memory, with a path that other processes can open.
class MemoryFile {
public:
    explicit MemoryFile(std::string_view bytes = {});
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile();

    int descriptor() const { return descriptor_; }
    std::string path() const;

private:
    int descriptor_;
};

/// The folder that holds lib/, include/ and device/.
const std::filesystem::path& installation_prefix();

}  // namespace sunfleck::os
