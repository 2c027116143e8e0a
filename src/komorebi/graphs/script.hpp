// A graph or a stream as it is run. A stream is one cpu node with a few more operations.
#pragma once

#include "komorebi/abi/km_abi.h"
#include "sunfleck/engines.hpp"

namespace sunfleck::engines::detail {

constexpr uint32_t kRandomRegister = kRegisters - 1;
constexpr uint32_t kNoRegister = 0xFF;
constexpr uint32_t kMostNodes = 256;
constexpr uint32_t kMostPredecessors = 4;
constexpr uint32_t kMostGraphOperations = 4096;
constexpr uint32_t kMostGraphTemplates = 64;
constexpr uint32_t kMostStreamOperations = 65535;
constexpr uint32_t kMostRegisterArgs = 4;
constexpr uint32_t kMostNameBytes = 255;

/// The numbers are those of the first encoding.
enum class Opcode : uint8_t {
    kSet = 1,
    kMov,
    kAdd,
    kSub,
    kMul,
    kAnd,
    kMod,
    kAddi,
    kShr,
    kRand,
    kJmp,
    kJlt,
    kJeq,
    kJnz,
    // Only in a stream.
    kSubmit,
    kWait,
    kResult,
    kEvent,
    kTime,
    kHalt,
};

constexpr bool is_jump(Opcode opcode) { return opcode >= Opcode::kJmp && opcode <= Opcode::kJnz; }

struct Operation {
    Opcode opcode;
    uint8_t a = 0, b = 0, c = 0;
    /// A constant, a jump's target or a template's index.
    uint32_t value = 0;
};

/// A command with registers in place of some words.
struct Template {
    static constexpr uint32_t kFirst = 0, kCount = 1, kArgs = 2;

    uint32_t handler = 0;
    uint32_t flags = 0;
    /// A bit for each of `words` that names a register.
    uint32_t registers = 0;
    std::vector<uint32_t> words;

    auto operator<=>(const Template&) const = default;
};

struct ScriptNode {
    enum class Kind : uint8_t { kCpu, kCommand, kJoin };

    Kind kind = Kind::kCpu;
    uint32_t skip_if_zero = kNoRegister;
    uint32_t result = kNoRegister;
    uint32_t command = 0;  ///< A template's index.
    /// Earlier nodes.
    std::vector<uint32_t> after;
    std::vector<Operation> code;
};

struct Script {
    bool is_graph = false;
    bool keep = false;
    uint32_t req = 0;
    uint32_t deadline_microseconds = 0;
    uint32_t max_runs = 1;
    uint32_t max_steps = 0;
    uint32_t again = kNoRegister;
    uint32_t registers_made = 0;
    /// A bit for each register that holds a constant.
    uint32_t constants = 0;
    Registers initial{};
    /// The register of each name.
    std::map<std::string, uint32_t> bindings;
    std::vector<Template> templates;
    std::vector<ScriptNode> nodes;
};

/// Bytes that are not a whole, valid graph or stream.
struct Malformed : std::invalid_argument {
    Malformed(Reason why, const std::string& text, uint32_t at = kNoNode)
        : std::invalid_argument(text), reason(why), place(at) {}
    Reason reason;
    uint32_t place;
};
/// Throws Malformed unless it holds.
void require_valid(bool holds, Reason reason, const char* what, uint32_t place = kNoNode);

/// Komorebi's format. `with_notes` adds, in its padding, what that has no place for.
Bytes encode(const Script& script, bool with_notes);
/// Throws Malformed. Whatever it returns is safe to run.
Script decode(std::span<const std::byte> bytes);
/// What can be read of the header of any bytes: whether they are meant as a graph, and their `req`.
std::pair<bool, uint32_t> kind_and_req_of(std::span<const std::byte> bytes);
bool is_in_first_encoding(std::span<const std::byte> bytes);
Script decode_first_encoding(std::span<const std::byte> bytes);

/// The registers at the start. Throws std::invalid_argument unless `given` covers every binding.
Registers first_registers(const Script& script, std::span<const uint32_t> given);

}  // namespace sunfleck::engines::detail
