// The host compiler's assembly, parsed. Metering, probing and breakpoints all read it in this form.
//
// A Line holds one statement. Every string_view points into the text that was parsed, and writing
// out each Line's `text` gives the same program again. Parsing refuses nothing: what it does not
// understand is marked, for a pass to refuse if it matters.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

namespace sunfleck::jit {

/// x86-64 is read in AT&T syntax.
enum class HostIsa { kX86, kArm };

#if defined(__x86_64__)
inline constexpr HostIsa kHostIsa = HostIsa::kX86;
#else
inline constexpr HostIsa kHostIsa = HostIsa::kArm;
#endif

struct Register {
    enum class File : uint8_t {
        kGeneral,
        kStackPointer,
        kProgramCounter,
        kVector,
        kX87,
        kOther,  ///< Segments, masks and MMX.
    };

    File file = File::kGeneral;
    uint8_t number = 0;  ///< As the processor encodes it: %rbx is 3, and so are %ebx and %bh.
    uint8_t bytes = 0;

    /// Whether the two name the same register, at whatever widths.
    bool overlaps(const Register& other) const {
        return file == other.file && number == other.number;
    }
};

/// A number, a symbol, or an expression of them: `8`, `table+8`, `f@PLT`, `:lo12:table`.
struct Value {
    std::string_view text;        ///< Empty where an address has no displacement.
    std::string_view symbol;      ///< The first one; empty in a number.
    std::string_view relocation;  ///< "PLT", "lo12".
    std::optional<int64_t> number;
};

/// `segment:displacement(base,index,scale)`, or `[base, displacement]` and `[base, index, lsl n]`.
struct Memory {
    Value displacement;
    std::optional<Register> base;
    std::optional<Register> index;
    uint8_t scale = 1;
    std::string_view segment;    ///< On x86: "fs".
    std::string_view extension;  ///< Of the index, on AArch64: "lsl", "uxtw".
    /// AArch64 can add to the base before or after the access. What it adds afterwards is the
    /// instruction's next operand.
    bool moves_base = false;

    bool is_based_on(Register::File file) const { return base && base->file == file; }
};

struct Immediate : Value {};
/// Where a jump or call goes. On AArch64 also any other bare name: a label, a condition, a shift.
struct Target : Value {};
/// AArch64's `{v0.4s, v1.4s}`.
struct RegisterList {};
struct Unreadable {};

struct Operand {
    std::string_view text;
    std::variant<Unreadable, Register, RegisterList, Immediate, Target, Memory> value;

    /// Null if it is of another kind.
    template <class Kind>
    const Kind* as() const {
        return std::get_if<Kind>(&value);
    }
};

/// What an instruction does, as far as any pass cares.
enum class Work : uint8_t {
    kOther,
    kMove,     ///< Between registers, or between a register and memory.
    kAddress,  ///< Works an address out, and does not use it.
    kNothing,
    kExchange,
    kCompare,    ///< The comparisons that a RISC-V branch makes by itself.
    kSetFlags,   ///< Any other instruction whose only result is in the flags.
    kReadFlags,  ///< Turns a condition into 0 or 1.
    kMultiply,
    kDivide,
    kFloatDivide,
    kSquareRoot,
    // Those that change the flow come last.
    kCall,
    kBranch,
    kJump,
    kReturn,
};

/// What an instruction does to the memory that its operand names.
enum class Access : uint8_t { kNone, kRead, kWrite, kUpdate };

/// The prefixes of x86.
enum class Prefix : uint8_t { kNone, kRepeat, kLock, kOther };

struct Instruction {
    Prefix prefix = Prefix::kNone;
    std::string_view mnemonic;  ///< Empty for a prefix that stands alone.
    std::vector<Operand> operands;

    /// False if the mnemonic is not in its host's table, or an operand is Unreadable. The fields
    /// below then mean nothing.
    bool known = false;
    Work work = Work::kOther;
    Access access = Access::kNone;
    /// The width of that access, on x86.
    unsigned bytes = 0;
    /// It reaches memory other than the stack through registers that it need not name, as x86's
    /// string instructions do.
    bool has_implied_address = false;

    /// The first Memory operand, or null.
    const Operand* memory_operand() const;
    /// Of a direct call, branch or jump; otherwise empty.
    std::string_view target() const;
    bool may_touch_memory() const;
    bool changes_flow() const { return work >= Work::kCall; }
};

struct Label {
    std::string_view name;
};

struct Directive {
    std::string_view name;
    /// Split at spaces and commas. A string keeps its quotes.
    std::vector<std::string_view> arguments;
};

struct Line {
    /// Without the line's end. Statements that shared a line each get their part of it.
    std::string_view text;
    /// std::monostate for a blank or a comment.
    std::variant<std::monostate, Label, Directive, Instruction> statement;

    /// Null if it is of another kind.
    template <class Kind>
    const Kind* as() const {
        return std::get_if<Kind>(&statement);
    }
    /// The directive of that name, if it has at least so many arguments; otherwise null.
    const Directive* directive(std::string_view name, size_t arguments = 0) const;
};

std::vector<Line> parse_assembly(std::string_view text, HostIsa isa);

}  // namespace sunfleck::jit
