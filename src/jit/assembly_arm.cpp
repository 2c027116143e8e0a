// AArch64 instructions: the destination comes first, and memory is named in square brackets.
#include <string>

#include "jit/assembly_syntax.hpp"

namespace sunfleck::jit::arm {
namespace {

using namespace syntax;
using File = Register::File;

struct Family {
    Text names;
    Work work;
    Access access = Access::kNone;
};

// Any other mnemonic is accepted as long as none of its operands is in memory.
// clang-format off
constexpr Family kFamilies[] = {
    {"ldr ldrb ldrh ldrsb ldrsh ldrsw ldur ldurb ldurh ldursb ldursh ldursw ldp ldpsw ldnp ldtr "
     "ldar ldarb ldarh ldapr ldaprb ldaprh ldapur ldapurb ldapurh ldapursb ldapursh ldapursw ldxr "
     "ldxrb ldxrh ldxp ldaxr ldaxrb ldaxrh ldaxp ld1 ld2 ld3 ld4 ld1r ld2r ld3r ld4r",
     Work::kMove, Access::kRead},
    {"str strb strh stur sturb sturh stp stnp sttr stlr stlrb stlrh stlur stlurb stlurh stxr stxrb "
     "stxrh stxp stlxr stlxrb stlxrh stlxp st1 st2 st3 st4", Work::kMove, Access::kWrite},
    {"mov", Work::kMove},
    {"prfm prfum", Work::kOther},
    {"adrp", Work::kAddress},
    {"cmp tst", Work::kCompare},
    {"cmn ccmp fcmp fcmpe", Work::kSetFlags},
    {"mul madd msub smull smull2 smulh umull umull2 umulh pmul pmull pmull2 fmul fmulx fnmul "
     "sqdmulh sqrdmulh sqdmull sqdmull2", Work::kMultiply},
    {"udiv sdiv", Work::kDivide},
    {"fdiv", Work::kFloatDivide},
    {"fsqrt", Work::kSquareRoot},
    {"bl blr", Work::kCall},
    {"b br", Work::kJump},
    {"cbz cbnz tbz tbnz", Work::kBranch},
    {"ret retaa retab", Work::kReturn},
};
// clang-format on

constexpr Text kConditions = "eq ne cs cc hs lo mi pl vs vc hi ls ge lt gt le";
/// Each may be followed by its ordering, and then by its width.
constexpr Text kAtomics =
    "cas casp swp ldadd ldclr ldeor ldset ldsmax ldsmin ldumax ldumin stadd stclr steor stset "
    "stsmax stsmin stumax stumin";

bool is_atomic(Text name) {
    name.remove_suffix(name.ends_with('b') || name.ends_with('h') ? 1 : 0);
    name.remove_suffix(name.ends_with('l') ? 1 : 0);
    name.remove_suffix(name.ends_with('a') ? 1 : 0);
    return is_listed(name, kAtomics);
}

std::optional<Family> family_of(Text name) {
    for (const Family& family : kFamilies) {
        if (is_listed(name, family.names)) {
            return family;
        }
    }
    if (name.starts_with("b.") ||
        (name.starts_with('b') && is_listed(name.substr(1), kConditions))) {
        return Family{name, Work::kBranch};
    }
    return is_atomic(name) ? std::optional(Family{name, Work::kExchange, Access::kUpdate})
                           : std::nullopt;
}

std::optional<Register> parse_register(Text text) {
    // A vector's arrangement and lane follow a dot: v0.4s, v0.s[1].
    const std::string name = lower_case(text.substr(0, text.find('.')));
    if (name == "sp" || name == "wsp") {
        return Register{File::kStackPointer, 31, static_cast<uint8_t>(name == "sp" ? 8 : 4)};
    }
    if (name == "wzr" || name == "xzr") {
        return Register{File::kGeneral, 31, static_cast<uint8_t>(name == "xzr" ? 8 : 4)};
    }
    if (name == "fp" || name == "lr") {
        return Register{File::kGeneral, static_cast<uint8_t>(name == "fp" ? 29 : 30), 8};
    }
    constexpr Text kLetters = "wxbhsdqv";
    constexpr uint8_t kBytes[] = {4, 8, 1, 2, 4, 8, 16, 16};
    const size_t kind = name.empty() ? Text::npos : kLetters.find(name[0]);
    const auto number =
        kind == Text::npos ? std::nullopt : number_after(kLetters.substr(kind, 1), name, 32);
    if (!number) {
        return std::nullopt;
    }
    return Register{kind < 2 ? File::kGeneral : File::kVector, *number, kBytes[kind]};
}

/// The `#` before a constant is optional: g++ mostly leaves it out.
Value parse_constant(Text text) { return parse_value(text.substr(text.starts_with('#') ? 1 : 0)); }

/// `[base]`, `[base, offset]` or `[base, index, extension shift]`, and perhaps `!`.
std::optional<Memory> parse_memory(Text text) {
    Memory memory{.moves_base = text.ends_with('!')};
    text.remove_suffix(memory.moves_base ? 1 : 0);
    if (!text.ends_with(']')) {
        return std::nullopt;
    }
    const std::vector<Text> parts = split_at_commas(text.substr(1, text.size() - 2));
    memory.base = parts.empty() ? std::nullopt : parse_register(parts[0]);
    if (!memory.base || parts.size() > 3) {
        return std::nullopt;
    }
    if (parts.size() > 1 && !(memory.index = parse_register(parts[1]))) {
        memory.displacement = parse_constant(parts[1]);
    }
    if (parts.size() > 2) {
        Text shift = parts[2];
        memory.extension = take_word(shift);
        const std::optional<int64_t> bits = shift.empty() ? 0 : parse_constant(shift).number;
        if (!memory.index || !bits || *bits < 0 || *bits > 4) {
            return std::nullopt;
        }
        memory.scale = static_cast<uint8_t>(1 << *bits);
    }
    return memory;
}

Operand parse_operand(Text text) {
    if (text.starts_with('[')) {
        const std::optional<Memory> memory = parse_memory(text);
        return memory ? Operand{text, *memory} : Operand{text, Unreadable{}};
    }
    if (text.starts_with('{')) {
        return {text, RegisterList{}};
    }
    if (const std::optional<Register> whole = parse_register(text)) {
        return {text, *whole};
    }
    const Value value = parse_constant(text);
    if (text.starts_with('#') || value.number || !value.relocation.empty()) {
        return {text, Immediate{value}};
    }
    return {text, Target{value}};
}

}  // namespace
}  // namespace sunfleck::jit::arm

namespace sunfleck::jit {

Instruction syntax::parse_arm(Text text) {
    Instruction instruction{.mnemonic = take_word(text)};
    bool is_readable = true;
    const std::vector<Text> operands = split_at_commas(text);
    for (const Text& written : operands) {
        Operand& operand = instruction.operands.emplace_back(arm::parse_operand(written));
        is_readable &= operand.as<Unreadable>() == nullptr;
        if (Memory* memory = std::get_if<Memory>(&operand.value)) {
            memory->moves_base |= &written != &operands.back();
        }
    }
    const std::string name = lower_case(instruction.mnemonic);
    if (const std::optional<arm::Family> family = arm::family_of(name); family && is_readable) {
        instruction.known = true;
        instruction.work = family->work;
        // A load may also name a label, for a constant in the code.
        instruction.access =
            instruction.memory_operand() != nullptr ? family->access : Access::kNone;
    }
    return instruction;
}

}  // namespace sunfleck::jit
