// x86-64 instructions in AT&T syntax: the sources come first, and the destination last.
#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <unordered_map>

#include "jit/assembly_syntax.hpp"
#include "jit/x86_mnemonics.hpp"

namespace sunfleck::jit::x86 {
namespace {

using namespace syntax;
using File = Register::File;

/// One spelling of a Family.
struct Mnemonic {
    unsigned bytes;
    Access last;
    Work work;
    bool has_implied_address = false;
};

class Mnemonics {
public:
    Mnemonics() {
        for (const Family& family : kScalarFamilies) {
            add("", family.names, {family.bytes, family.last, family.work});
        }
        for (const Family& family : kStringFamilies) {
            add("", family.names, {family.bytes, family.last, family.work, true});
        }
        for (const Family& family : kVectorFamilies) {
            add("", family.names, {family.bytes, family.last, family.work});
            // AVX takes a flag that we do not pass, so no time model was fitted to its forms.
            const bool is_refusable =
                family.work == Work::kFloatDivide || family.work == Work::kSquareRoot;
            add("v", family.names,
                {family.bytes, family.last, is_refusable ? family.work : Work::kOther});
        }
    }

    const Mnemonic* find(Text name) const {
        const auto found = by_name_.find(lower_case(name));
        return found != by_name_.end() ? &found->second : nullptr;
    }

private:
    void add(const std::string& front, Text names, const Mnemonic& mnemonic) {
        while (!names.empty()) {
            add_spellings(front + std::string(take_word(names)), mnemonic);
        }
    }

    void add_spellings(const std::string& name, Mnemonic mnemonic) {
        for (auto [mark, words] : kWildcards) {
            if (const size_t at = name.find(mark); at != Text::npos) {
                while (!words.empty()) {
                    add_spellings(std::string(name).replace(at, 1, take_word(words)), mnemonic);
                }
                return;
            }
        }
        by_name_.insert_or_assign(name, mnemonic);
        if (mnemonic.bytes == kBySuffix) {
            mnemonic.bytes = 1;
            for (const char suffix : {'b', 'w', 'l', 'q'}) {
                by_name_.emplace(name + suffix, mnemonic);  // A name of its own comes first.
                mnemonic.bytes *= 2;
            }
        }
    }

    std::unordered_map<std::string, Mnemonic> by_name_;
};

/// Built when first needed, without the lock of a guarded static, which a forked child could
/// inherit.
const Mnemonics& mnemonics() {
    static std::atomic<const Mnemonics*> shared{nullptr};
    const Mnemonics* table = shared.load();
    if (table == nullptr) {
        auto own = std::make_unique<const Mnemonics>();
        if (shared.compare_exchange_strong(table, own.get())) {
            table = own.release();
        }
    }
    return *table;
}

/// The first eight general registers, by number and then by width.
constexpr std::array<Text, 4> kNamedRegisters[] = {
    {"al", "ax", "eax", "rax"},  {"cl", "cx", "ecx", "rcx"},  {"dl", "dx", "edx", "rdx"},
    {"bl", "bx", "ebx", "rbx"},  {"spl", "sp", "esp", "rsp"}, {"bpl", "bp", "ebp", "rbp"},
    {"sil", "si", "esi", "rsi"}, {"dil", "di", "edi", "rdi"}};
constexpr uint8_t kStackPointerNumber = 4;

std::optional<Register> general_register(Text name) {
    for (uint8_t number = 0; number < uint8_t{std::size(kNamedRegisters)}; ++number) {
        for (unsigned width = 0; width < 4; ++width) {
            if (name == kNamedRegisters[number][width]) {
                return Register{
                    number == kStackPointerNumber ? File::kStackPointer : File::kGeneral, number,
                    static_cast<uint8_t>(1 << width)};
            }
        }
    }
    if (is_listed(name, "ah ch dh bh")) {
        return Register{File::kGeneral, static_cast<uint8_t>(Text("acdb").find(name[0])), 1};
    }
    const size_t width = std::min<size_t>(Text("bwd").find(name.back()), 3);
    if (const auto number = number_after("r", name.substr(0, name.size() - (width < 3)), 32)) {
        return Register{File::kGeneral, *number, static_cast<uint8_t>(1 << width)};
    }
    return std::nullopt;
}

std::optional<Register> parse_register(Text text) {
    if (text.size() < 2 || text[0] != '%') {
        return std::nullopt;
    }
    const std::string lowered = lower_case(text.substr(1));
    const Text name = lowered;
    if (const std::optional<Register> general = general_register(name)) {
        return general;
    }
    uint8_t bytes = 16;
    for (const Text family : {"xmm", "ymm", "zmm"}) {
        if (const auto number = number_after(family, name, 32)) {
            return Register{File::kVector, *number, bytes};
        }
        bytes *= 2;
    }
    if (name == "rip" || name == "eip") {
        return Register{File::kProgramCounter, 0, static_cast<uint8_t>(name == "rip" ? 8 : 4)};
    }
    if (name == "st") {
        return Register{File::kX87, 0, 10};
    }
    if (const auto number = number_after("st(", name.substr(0, name.size() - 1), 8)) {
        return Register{File::kX87, *number, 10};
    }
    if (number_after("mm", name, 8) || number_after("k", name, 8) ||
        is_listed(name, "cs ds es fs gs ss")) {
        return Register{File::kOther, 0, 8};
    }
    return std::nullopt;
}

/// Reads the `base,index,scale` between an address's brackets. Any of the three may be missing.
bool read_registers(Text text, Memory& memory) {
    const std::vector<Text> parts = split_at_commas(text);
    memory.base = parse_register(parts[0]);
    memory.index = parts.size() > 1 ? parse_register(parts[1]) : std::nullopt;
    const auto scale = parts.size() > 2 ? number_after("", parts[2], 9) : uint8_t{1};
    memory.scale = scale.value_or(0);
    return parts.size() <= 3 && (memory.base || parts[0].empty()) &&
           (memory.index || parts.size() == 1) && scale;
}

std::optional<Memory> parse_memory(Text text) {
    Memory memory;
    if (const size_t colon = text.find(':'); text.starts_with('%') && colon != Text::npos) {
        memory.segment = text.substr(1, colon - 1);
        text = trimmed(text.substr(colon + 1));
    }
    // A displacement may have brackets too, but no register.
    const size_t open = text.rfind('(');
    if (text.ends_with(')') && open != Text::npos && text.find('%', open) != Text::npos) {
        if (!read_registers(text.substr(open + 1, text.size() - open - 2), memory)) {
            return std::nullopt;
        }
        text = trimmed(text.substr(0, open));
    }
    if (text.find_first_of("%[") != Text::npos) {
        return std::nullopt;
    }
    memory.displacement = parse_value(text);
    return memory;
}

/// `goes` is true for a call, branch or jump, whose bare operand is a place in the code.
Operand parse_operand(Text text, bool goes) {
    const bool is_indirect = text.starts_with('*');
    text.remove_prefix(is_indirect ? 1 : 0);
    if (text.starts_with('$')) {
        return {text, Immediate{parse_value(text.substr(1))}};
    }
    if (text.starts_with('{')) {  // A rounding mode of AVX-512.
        return {text, Immediate{{.text = text}}};
    }
    text = trimmed(text.substr(0, text.find('{')));  // Its masks and broadcasts.
    if (const std::optional<Register> whole = parse_register(text)) {
        return {text, *whole};
    }
    const std::optional<Memory> memory = text.empty() ? std::nullopt : parse_memory(text);
    if (!memory) {
        return {text, Unreadable{}};
    }
    if (goes && !is_indirect && !memory->base && !memory->index) {
        return {text, Target{memory->displacement}};
    }
    return {text, *memory};
}

Prefix prefix_named(Text word) {
    const std::string name = lower_case(word);
    if (is_listed(name, "rep repe repz repne repnz")) {
        return Prefix::kRepeat;
    }
    if (name == "lock") {
        return Prefix::kLock;
    }
    return is_listed(name, "data16 addr32 rex64 notrack bnd xacquire xrelease cs ds {vex} {evex}")
               ? Prefix::kOther
               : Prefix::kNone;
}

unsigned bytes_accessed(const Instruction& instruction, unsigned rule) {
    if (rule < kBySuffix) {
        return rule;
    }
    unsigned general = 4;  // What the assembler assumes when nothing says.
    unsigned vector = 8;   // MMX.
    for (const Operand& operand : instruction.operands) {
        if (const Register* used = operand.as<Register>(); used && used->file == File::kVector) {
            vector = std::max<unsigned>(vector, used->bytes);
        } else if (used != nullptr) {
            general = used->bytes;
        }
    }
    return rule == kBySuffix ? general : vector / (rule - kBySuffix);
}

Access access_of(const Instruction& instruction, const Mnemonic& mnemonic) {
    const Operand* memory = instruction.memory_operand();
    if (memory == nullptr) {
        return Access::kNone;
    }
    const bool is_source = memory != &instruction.operands.back() &&
                           mnemonic.last != Access::kNone && mnemonic.work != Work::kExchange;
    return is_source ? Access::kRead : mnemonic.last;
}

}  // namespace
}  // namespace sunfleck::jit::x86

namespace sunfleck::jit {

Instruction syntax::parse_x86(Text text) {
    Instruction instruction{.mnemonic = take_word(text)};
    for (Prefix prefix{}; (prefix = x86::prefix_named(instruction.mnemonic)) != Prefix::kNone;) {
        if (instruction.prefix == Prefix::kNone || prefix != Prefix::kOther) {
            instruction.prefix = prefix;
        }
        instruction.mnemonic = take_word(text);
    }
    const x86::Mnemonic* mnemonic = x86::mnemonics().find(instruction.mnemonic);
    const Work work = mnemonic != nullptr ? mnemonic->work : Work::kOther;
    bool is_readable = true;
    for (const Text operand : split_at_commas(text)) {
        instruction.operands.push_back(x86::parse_operand(operand, work >= Work::kCall));
        is_readable &= instruction.operands.back().as<Unreadable>() == nullptr;
    }
    if (mnemonic != nullptr && is_readable) {
        instruction.known = true;
        instruction.work = work;
        instruction.access = x86::access_of(instruction, *mnemonic);
        instruction.bytes = x86::bytes_accessed(instruction, mnemonic->bytes);
        instruction.has_implied_address = mnemonic->has_implied_address;
    }
    return instruction;
}

}  // namespace sunfleck::jit
