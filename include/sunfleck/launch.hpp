// Plain tt-metal kernels, with no km:: in them, run once: see Session::launch.
#pragma once

#include <optional>

#include "sunfleck/program.hpp"

namespace sunfleck {

struct Kernel {
    std::filesystem::path source;
    Words compile_args{};
    std::map<std::string, uint32_t> named_compile_args{};
    /// A core's runtime arguments; null for none.
    std::function<Words(uint32_t core)> args{};
    std::map<std::string, std::string> defines{};
};

struct Launch {
    /// Each is optional. The reader uses NoC 0, the writer NoC 1.
    std::optional<Kernel> reader{};
    std::optional<Kernel> compute{};
    std::optional<Kernel> writer{};
    std::vector<uint32_t> cores{0};
    /// Indices 0 to 63.
    std::vector<Buffer> buffers{};
    /// Initial values, by semaphore id; up to 16.
    Words semaphores{};
    Words common_args{};
    ComputeOptions compute_options{};
    /// Card seconds after which the launch counts as hung.
    double deadline = 1;
};

struct LaunchReport {
    /// From the start until the last kernel has returned.
    uint64_t cycles = 0;
    double microseconds = 0;
};

}  // namespace sunfleck
