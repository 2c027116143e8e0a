#include "report/line_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace sunfleck::report {

LineFile::LineFile(const std::string& path)
    : descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) {
        throw std::system_error(errno, std::generic_category());
    }
    flock(descriptor_, LOCK_EX);
}

LineFile::~LineFile() {
    // Closing alone would leave the lock with any child that another thread has forked meanwhile.
    flock(descriptor_, LOCK_UN);
    close(descriptor_);
}

uint64_t LineFile::size() const { return std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0); }

void LineFile::append(std::string_view line) const {
    while (!line.empty()) {
        const ssize_t written = write(descriptor_, line.data(), line.size());
        if (written < 0 && errno != EINTR) {
            throw std::system_error(errno, std::generic_category());
        }
        line.remove_prefix(std::max<ssize_t>(written, 0));
    }
}

}  // namespace sunfleck::report
