#include "jit/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <tuple>

#include "base/os/files.hpp"
#include "jit/digest.hpp"
#include "jit/errors.hpp"

namespace sunfleck::jit {
namespace fs = std::filesystem;
namespace {

// The entry format's version. A new one gets a new folder, and kernels are simply built again.
constexpr const char* kFolderPrefix = "kernels-v2-";
constexpr std::chrono::hours kAbandonedScratchAge{24};

[[noreturn]] void refuse(const fs::path& folder, const std::string& cause) {
    throw CacheError(
        fmt::format("the kernel cache {} cannot be used: {}. Set SUNFLECK_CACHE to a folder of "
                    "your own with free space",
                    folder.string(), cause));
}

[[noreturn]] void refuse_by_errno(const fs::path& folder) {
    refuse(folder, std::generic_category().message(errno));
}

void make_private_folders(const fs::path& folder) {
    if (struct stat status; stat(folder.c_str(), &status) == 0) {
        return;
    }
    make_private_folders(folder.parent_path());
    if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
        refuse_by_errno(folder);
    }
}

}  // namespace

Cache::Cache(const fs::path& root, uint64_t limit_bytes)
    : folder_(fs::absolute(root) / fmt::format("{}{}", kFolderPrefix, geteuid())),
      limit_bytes_(limit_bytes) {
    make_private_folders(folder_);
    struct stat status {};
    if (lstat(folder_.c_str(), &status) != 0) {
        refuse_by_errno(folder_);
    }
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid()) {
        refuse(folder_, "it is not a folder that belongs to you");
    }
    if ((status.st_mode & 077) != 0 && chmod(folder_.c_str(), status.st_mode & 0700) != 0) {
        refuse_by_errno(folder_);
    }
}

// After the digest: "INSTRUCTIONS INPUTS WARNINGS\n", then "KIND STATE STAMP PATH\0" for each
// input, a line for each warning, and the image.
std::optional<Binary> Cache::find(const std::string& key) const {
    const fs::path path = folder_ / key;
    const std::optional<std::string> entry = os::read_file(path);
    if (!entry || entry->size() < Digest::kHexDigits ||
        !entry->starts_with(
            Digest().add(key).add(std::string_view(*entry).substr(Digest::kHexDigits)).hex())) {
        return std::nullopt;
    }
    std::istringstream fields(entry->substr(Digest::kHexDigits));
    Binary binary{.from_cache = true};
    size_t inputs = 0;
    size_t warnings = 0;
    (fields >> binary.instructions >> inputs >> warnings).ignore();
    for (std::string name; inputs > 0; --inputs) {
        Input input{.kind = static_cast<Input::Kind>(fields.get())};
        std::getline((fields >> input.state >> input.stamp).ignore(), name, '\0');
        input.path = name;
        if (!input.is_unchanged()) {
            return std::nullopt;
        }
    }
    for (; warnings > 0; --warnings) {
        std::getline(fields, binary.warnings.emplace_back());
    }
    binary.image =
        std::make_shared<const std::string>(entry->substr(Digest::kHexDigits + fields.tellg()));
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    return binary;
}

void Cache::store(const std::string& key, const Binary& binary,
                  const std::vector<Input>& inputs) const {
    std::string body =
        fmt::format("{} {} {}\n", binary.instructions, inputs.size(), binary.warnings.size());
    for (const auto& [kind, path, state, stamp] : inputs) {
        body += fmt::format("{} {} {} {}", static_cast<char>(kind), state, stamp, path.native());
        body += '\0';
    }
    for (const std::string& warning : binary.warnings) {
        body += warning + '\n';
    }
    body += *binary.image;
    const Scratch scratch(*this);
    scratch.write("entry", Digest().add(key).add(body).hex() + body);
    std::error_code error;
    if (fs::is_directory(folder_ / key, error)) {
        fs::remove_all(folder_ / key, error);
    }
    if (rename((scratch / "entry").c_str(), (folder_ / key).c_str()) != 0) {
        refuse_by_errno(folder_);
    }
    trim();
}

// Other processes may be trimming too, so a file that has gone is no error.
void Cache::trim() const {
    std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
    uint64_t total = 0;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, error)) {
        const fs::file_time_type used = entry.last_write_time(error);
        if (error) {
            continue;
        }
        if (const uint64_t bytes = entry.file_size(error); !error) {
            entries.emplace_back(used, bytes, entry.path());
            total += bytes;
        } else if (used < fs::file_time_type::clock::now() - kAbandonedScratchAge) {
            fs::remove_all(entry.path(), error);
        }
    }
    std::sort(entries.begin(), entries.end());
    for (const auto& [used, bytes, path] : entries) {
        if (total > limit_bytes_) {
            fs::remove(path, error);
            total -= bytes;
        }
    }
}

Cache::Scratch::Scratch(const Cache& cache) {
    std::string name = cache.folder_ / "build-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        refuse_by_errno(cache.folder_);
    }
    path_ = name;
}

Cache::Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

void Cache::Scratch::write(const char* name, std::string_view bytes) const {
    try {
        os::write_file(path_ / name, bytes);
    } catch (const std::system_error& error) {
        refuse(path_.parent_path(), error.code().message());
    }
}

}  // namespace sunfleck::jit
