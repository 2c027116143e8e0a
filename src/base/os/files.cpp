#include "base/os/files.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <system_error>

namespace sunfleck::os {
namespace {

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) {
            return false;
        }
        bytes.remove_prefix(written < 0 ? 0 : written);
    }
    return true;
}

std::filesystem::path own_binary() {
    Dl_info info{};
    link_map* module = nullptr;
    dladdr1(reinterpret_cast<void*>(&own_binary), &info, reinterpret_cast<void**>(&module),
            RTLD_DL_LINKMAP);
    return module != nullptr && *module->l_name != '\0' ? module->l_name : "/proc/self/exe";
}

}  // namespace

std::optional<std::string> read_file(const std::filesystem::path& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return std::nullopt;
    }
    std::string bytes;
    char chunk[1 << 14];
    ssize_t count = 0;
    while ((count = read(descriptor, chunk, sizeof chunk)) > 0 || (count < 0 && errno == EINTR)) {
        bytes.append(chunk, count < 0 ? 0 : count);
    }
    close(descriptor);
    return count == 0 ? std::optional(std::move(bytes)) : std::nullopt;
}

std::optional<FileStatus> status_of(const std::filesystem::path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) {
        return std::nullopt;
    }
    const std::chrono::sys_time<std::chrono::nanoseconds> changed(
        std::chrono::seconds(status.st_ctim.tv_sec) +
        std::chrono::nanoseconds(status.st_ctim.tv_nsec));
    return FileStatus{S_ISDIR(status.st_mode), std::chrono::file_clock::from_sys(changed),
                      fmt::format("{:x}.{:x}.{:x}.{:x}.{:x}", status.st_ino, status.st_size,
                                  status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                                  changed.time_since_epoch().count())};
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int error = descriptor >= 0 && write_all(descriptor, bytes) ? 0 : errno;
    if (descriptor >= 0 && close(descriptor) != 0 && error == 0) {
        error = errno;
    }
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
    }
}

MemoryFile::MemoryFile(std::string_view bytes)
    : descriptor_(memfd_create("sunfleck", MFD_CLOEXEC)) {
    if (descriptor_ < 0 || !write_all(descriptor_, bytes)) {
        const int error = errno;
        close(descriptor_);
        throw std::system_error(error, std::generic_category(), "cannot make a file in memory");
    }
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const {
    return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_);
}

const std::filesystem::path& installation_prefix() {
    static const auto prefix = std::filesystem::canonical(own_binary()).parent_path().parent_path();
    return prefix;
}

}  // namespace sunfleck::os
