#include "base/os/process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "base/os/files.hpp"

namespace sunfleck::os {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (const std::string& text : texts) {
        pointers.push_back(const_cast<char*>(text.c_str()));
    }
    return pointers;
}

bool is_executable(const std::filesystem::path& path) {
    std::error_code ignored;
    return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, ignored);
}

/// The CPUs that this process's container may use. It is read once, since matmul asks on every
/// call.
long cpu_quota() {
    // Not a guarded static, whose lock a forked child could inherit.
    static std::atomic<long> cpus{0};
    if (cpus.load(std::memory_order_relaxed) == 0) {
        std::istringstream limit(read_file("/sys/fs/cgroup/cpu.max").value_or(""));
        long quota = 0;
        long period = 0;
        const bool is_limited = limit >> quota >> period && quota > 0 && period > 0;
        cpus.store(is_limited ? (quota + period - 1) / period : CPU_SETSIZE,
                   std::memory_order_relaxed);
    }
    return cpus.load(std::memory_order_relaxed);
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::vector<std::string>& environment) {
    std::vector<char*> argv = pointers_to(arguments);
    argv.push_back(nullptr);
    std::vector<char*> envp = pointers_to(environment);
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const std::string_view name = text.substr(0, text.find('=') + 1);
        if (std::none_of(environment.begin(), environment.end(),
                         [&](const std::string& own) { return own.starts_with(name); })) {
            envp.push_back(*entry);
        }
    }
    envp.push_back(nullptr);

    const MemoryFile output;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child = 0;
    const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), envp.data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot run " + arguments[0]);
    }
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(child, &status, 0)) < 0 && errno == EINTR) {
    }
    std::string said = read_file(output.path()).value_or("");
    // A process that ignores SIGCHLD gets no status, and has only the child's words to go by.
    const bool succeeded = ended < 0 ? said.find("error") == std::string::npos
                                     : WIFEXITED(status) && WEXITSTATUS(status) == 0;
    return {succeeded, std::move(said)};
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
    const std::vector<std::filesystem::path> found = find_programs(name);
    return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<std::filesystem::path> find_programs(const std::string& name) {
    const char* search = std::getenv("PATH");
    std::istringstream folders(name.find('/') != std::string::npos ? ":"
                               : search != nullptr                 ? search
                                                                   : "/usr/bin:/bin");
    std::vector<std::filesystem::path> found;
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (const auto path = std::filesystem::path(folder) / name; is_executable(path)) {
            found.push_back(std::filesystem::absolute(path));
        }
    }
    return found;
}

std::string foreign_variable(const char* name) {
    const char* text = std::getenv(name);
    return text != nullptr ? text : "";
}

unsigned available_cpus() {
    cpu_set_t allowed;
    const long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    return static_cast<unsigned>(std::clamp(count, 1L, cpu_quota()));
}

bool is_being_debugged() {
    const std::string status = read_file("/proc/self/status").value_or("");
    return status.find("\nTracerPid:") != std::string::npos &&
           status.find("\nTracerPid:\t0\n") == std::string::npos;
}

}  // namespace sunfleck::os
