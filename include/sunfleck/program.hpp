// The description of a Komorebi program. It needs no Session, and can be loaded many times.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "sunfleck/formats.hpp"
#include "sunfleck/talk.hpp"
#include "sunfleck/thread.hpp"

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

/// Code that is kept in DRAM, and brought into a slot of L1 on demand. See docs/overlays.md.
struct Overlay {
    std::string name;
    /// A folder with any of reader.cpp, writer.cpp and compute.cpp, or the files themselves.
    std::variant<std::filesystem::path, KernelFiles> parts;
    /// 1 to 62.
    uint32_t number = 0;
    std::map<std::string, std::string> defines{};
};

/// By role. A kernel that is not named has a slot for each of its parts, as large as the largest.
struct Slots {
    std::map<std::string, uint32_t> count{};
    std::map<std::string, uint32_t> bytes{};
    /// Sets one more of the reader's aside for the runtime.
    bool service = false;
};

struct SUNFLECK_API Program {
    std::string name;
    /// A folder with ROLE.cpp for each role, or the files themselves. No files, if the handlers of
    /// `messages` are parts.
    std::variant<std::filesystem::path, KernelFiles> kernels;
    std::vector<std::variant<Buffer, BufferPair>> buffers{};
    std::function<CoreArgs(uint32_t core)> args{};
    /// By role.
    std::map<std::string, Words> compile_args{};
    ComputeOptions compute{};
    std::map<std::string, std::string> defines{};
    /// Commands in flight over the whole grid, 1 to 64.
    uint32_t depth = 4;
    /// Numbers 1 to 239; abi::handlers reads them from a header.
    std::map<std::string, uint32_t> handlers{};
    /// By role: "O0" to "O3", "Os", "Oz" or "Ofast".
    std::map<std::string, std::string> opt{};
    /// For "reader" and "writer": the NoC that it uses.
    std::map<std::string, uint32_t> noc{};
    /// Set by `dynamic`.
    std::optional<Dynamic> messages{};
    std::vector<Overlay> overlays{};
    Slots slots{};
    std::vector<Thread> threads{};
    /// For threads to share.
    std::vector<Region> regions{};
    std::optional<Ports> ports{};
    /// Without it, a late command is never given up.
    bool guard = true;

    /// Makes each command of these handlers, and of those in `options`, a run of routed messages.
    /// Loading then adds buffers 26 to 28, and puts words before each kernel's own `args`.
    Program& dynamic(const std::vector<std::string>& handler_names, Dynamic options = {});

    /// Throws ProgramError or std::invalid_argument for what is wrong before any file is read.
    /// Loading does this too.
    void validate() const;
    /// Throws std::out_of_range for an unknown name.
    uint32_t handler(const std::string& handler_name) const;
};

/// One of several programs of a run. Either all have a group, or all are on every core.
struct PlacedProgram {
    Program program;
    std::optional<layout::Group> group{};
};

/// What a load has made of a program. Sizes are estimates of the card's, and err low.
struct BuiltProgram {
    /// Of the reader's code, the writer's, and that of unpack, math and pack.
    std::array<uint32_t, 5> text{};
    uint32_t total = 0;
    uint32_t limit = 0;
    /// By overlay, and by part in the order of `text`: what DRAM holds.
    std::map<std::pair<uint32_t, uint32_t>, std::vector<std::byte>> images{};
    /// By part: how many, and their size.
    std::array<std::pair<uint32_t, uint32_t>, 5> slots{};
};

}  // namespace sunfleck
