// The description of a Komorebi program. It needs no Session, and can be loaded many times.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "sunfleck/formats.hpp"
#include "sunfleck/talk.hpp"

namespace sunfleck {

using Words = std::vector<uint32_t>;

/// A circular buffer, the same on every core.
struct Buffer {
    uint32_t index = 0;
    DType format = DType::kBfloat16;
    uint32_t page_bytes = 0;
    uint32_t pages = 0;
};

/// Two buffers, one for each mover.
struct SUNFLECK_API BufferPair {
    uint32_t mover_a = 0;
    uint32_t mover_b = 0;
    DType format = DType::kBfloat16;
    uint32_t page_bytes = 0;
    uint32_t pages = 0;    ///< Of each half,
    uint32_t pages_b = 0;  ///< unless this is not 0.

    /// Throws std::invalid_argument for equal indices or an empty half.
    std::pair<Buffer, Buffer> halves() const;
};

/// Which mover, A or B, carries each block of a stream.
class SUNFLECK_API Pattern {
public:
    /// 1 to 24 letters A and B, or else std::invalid_argument.
    explicit Pattern(std::string letters);

    const std::string& letters() const { return letters_; }
    /// What `km::Pattern::of` takes.
    uint32_t word() const;
    char owner(uint64_t block) const { return letters_[block % letters_.size()]; }
    /// How many of the first `count` blocks this mover carries.
    uint64_t blocks(char mover, uint64_t count) const;

    bool operator==(const Pattern&) const = default;

private:
    std::string letters_;
};

enum class Fidelity { kLoFi = 1, kHiFi2, kHiFi3, kHiFi4 };

struct ComputeOptions {
    Fidelity math_fidelity = Fidelity::kHiFi4;
    bool fp32_dest_acc_en = false;
    bool math_approx_mode = false;
    bool dst_full_sync_en = false;
    bool bfp8_pack_precise = false;
    /// The buffers in UnpackToDestFp32 mode.
    std::set<uint32_t> unpack_to_dest;
};

/// One core's runtime arguments.
struct CoreArgs {
    Words reader;
    Words writer;
    Words compute;
};

/// By role: "reader", "compute" and "writer", or "movement" and "compute".
using KernelFiles = std::map<std::string, std::filesystem::path>;

/// A dynamic program's kernels: its own compute, with the stock reader and writer.
SUNFLECK_API KernelFiles message_kernels(const std::filesystem::path& compute);

struct SUNFLECK_API Program {
    std::string name;
    /// A folder with ROLE.cpp for each role, or the files themselves.
    std::variant<std::filesystem::path, KernelFiles> kernels;
    std::vector<std::variant<Buffer, BufferPair>> buffers{};
    std::function<CoreArgs(uint32_t core)> args{};
    /// By role.
    std::map<std::string, Words> compile_args{};
    ComputeOptions compute{};
    std::map<std::string, std::string> defines{};
    /// Commands in flight over the whole grid, 1 to 16.
    uint32_t depth = 4;
    /// Numbers 1 to 239; abi::handlers reads them from a header.
    std::map<std::string, uint32_t> handlers{};
    /// By role: "O0" to "O3", "Os", "Oz" or "Ofast".
    std::map<std::string, std::string> opt{};
    /// For "reader" and "writer": the NoC that it uses.
    std::map<std::string, uint32_t> noc{};
    /// Set by `dynamic`.
    std::optional<Dynamic> messages{};

    /// Makes each command of these handlers, and of those in `options`, a run of routed messages.
    /// Loading then adds buffers 26 to 28, and puts words before each kernel's own `args`.
    Program& dynamic(const std::vector<std::string>& handler_names, Dynamic options = {});

    /// Throws ProgramError or std::invalid_argument for what is wrong before any file is read.
    /// Loading does this too.
    void validate() const;
    /// Throws std::out_of_range for an unknown name.
    uint32_t handler(const std::string& handler_name) const;
};

}  // namespace sunfleck
