// Built kernels on disk, shared by the processes of one user.
//
// An entry is one file, written under another name and renamed into place, so a reader sees a
// whole entry or none. It starts with a digest of the rest; one that does not match, or that a
// changed input has outdated, counts as missing and is built again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "jit/binary.hpp"
#include "jit/inputs.hpp"

namespace sunfleck::jit {

class Cache {
public:
    /// Entries go in a folder under `root` that only this user can open. Throws CacheError.
    Cache(const std::filesystem::path& root, uint64_t limit_bytes);

    std::optional<Binary> find(const std::string& key) const;
    /// Stores the binary, then drops the least recently used entries above the limit.
    void store(const std::string& key, const Binary& binary,
               const std::vector<Input>& inputs) const;

    /// A new folder for a build's files, removed with this object.
    class Scratch {
    public:
        explicit Scratch(const Cache& cache);
        Scratch(const Scratch&) = delete;
        Scratch& operator=(const Scratch&) = delete;
        ~Scratch();

        std::filesystem::path operator/(const char* name) const { return path_ / name; }
        const std::filesystem::path& path() const { return path_; }
        /// Throws CacheError.
        void write(const char* name, std::string_view bytes) const;

    private:
        std::filesystem::path path_;
    };

private:
    void trim() const;

    std::filesystem::path folder_;
    uint64_t limit_bytes_;
};

}  // namespace sunfleck::jit
