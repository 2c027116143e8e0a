// Plain tt-metal kernels, with no km:: in them, run once: see Session::launch.
#pragma once

#include <optional>

#include "sunfleck/program.hpp"
#include "sunfleck/tensor.hpp"

namespace sunfleck {

/// What a kernel knows by name, in the namespaces that tt-metal's host generates.
struct KernelNames {
    /// `args::`, where `named_compile_args` are too. They come before the plain lists, whose words
    /// are then `get_vararg` and `get_common_vararg`.
    std::map<std::string, std::function<uint32_t(uint32_t core)>> args{};
    std::map<std::string, uint32_t> common_args{};
    /// `dfb::` and `sem::`, with their numbers.
    std::map<std::string, uint32_t> buffers{};
    std::map<std::string, uint32_t> semaphores{};
    /// `tensor::`
    std::map<std::string, Tensor> tensors{};
    /// `scratch::`, with the bytes of L1 that each takes.
    std::map<std::string, uint32_t> scratch{};
};

struct Kernel {
    std::filesystem::path source;
    Words compile_args{};
    std::map<std::string, uint32_t> named_compile_args{};
    /// A core's runtime arguments; null for none.
    std::function<Words(uint32_t core)> args{};
    std::map<std::string, std::string> defines{};

    // Each of these four, if it is given, takes the place of the launch's.
    std::optional<std::vector<uint32_t>> cores{};
    std::optional<Words> common_args{};
    std::optional<ComputeOptions> compute_options{};
    std::optional<uint32_t> noc{};

    std::vector<std::filesystem::path> include_paths{};
    std::optional<KernelNames> names{};
};

/// A circular buffer that is not simply the same on every core.
struct PlacedBuffer {
    Buffer buffer;
    /// By default, the launch's. It has one address on all of them.
    std::optional<std::vector<uint32_t>> cores{};
    uint32_t tile_rows = 32;
    uint32_t tile_columns = 32;
    /// It takes no L1 of its own if it lies over the earlier buffer of that number, or over each
    /// core's part of that tensor.
    std::variant<std::monostate, uint32_t, Tensor> over{};
};

struct Launch {
    /// Each is optional. The reader runs on RISCV_1 and uses NoC 0, the writer RISCV_0 and NoC 1.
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

    /// More kernels. No core may get two of one kind.
    std::vector<Kernel> readers{};
    std::vector<Kernel> computes{};
    std::vector<Kernel> writers{};
    /// They follow `buffers` in L1.
    std::vector<PlacedBuffer> placed_buffers{};
    /// What `sunfleck.ttnn.kernel_root()` gives, to build with the ttnn wheel's kernel library and
    /// its functions for the vector unit.
    std::filesystem::path ttnn_root{};
    /// What a profile calls it. By default, the names of the kernels' files.
    std::string name{};
};

struct LaunchReport {
    /// From the start until the last kernel has returned.
    uint64_t cycles = 0;
    double microseconds = 0;
};

}  // namespace sunfleck
