#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace sunfleck::os {

/// The file's bytes, or nothing if it cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

struct FileStatus {
    bool is_folder = false;
    /// When it was last written, renamed or given another time.
    std::filesystem::file_time_type changed;
    /// One word, which is another after any such change.
    std::string stamp;
};

/// Of what the path leads to; nothing if that is not there.
std::optional<FileStatus> status_of(const std::filesystem::path& path);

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
