#include "jit/window_pass.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/assert.hpp"
#include "jit/elf.hpp"
#include "jit/gates.hpp"

namespace sunfleck::jit {
namespace {

/// A row of the section `sunfleck_blanks`, with addresses as the linker gave them.
struct Blank {
    uint64_t instruction;
    uint64_t value;
    uint64_t mask;
};

}  // namespace

std::unique_ptr<WindowPass> WindowPass::create(HostIsa isa) {
    return isa == HostIsa::kX86 ? make_x86_window_pass() : make_arm_window_pass();
}

std::string WindowPass::rewrite(std::span<const Line> lines) {
    const Line& line = lines[0];
    if (line.as<Instruction>() != nullptr) {
        return rewrite_instruction(lines);
    }
    if (line.directive(".cfi_startproc") != nullptr) {
        has_frame_pointer_ = false;
    }
    has_frame_pointer_ |= frame_base_of(line) == frame_pointer_;
    return std::string(line.text);
}

std::optional<uint8_t> WindowPass::frame_base_of(const Line& line) const {
    for (const char* name : {".cfi_def_cfa", ".cfi_def_cfa_register"}) {
        if (const Directive* rule = line.directive(name, 1)) {
            return unwinder_register(rule->arguments[0]);
        }
    }
    // g++ describes a realigned frame with expressions, which start from the frame pointer.
    return line.directive(".cfi_escape") != nullptr && line.as<Directive>()->arguments.size() > 2
               ? std::optional(frame_pointer_)
               : std::nullopt;
}

bool WindowPass::is_stack_register(const Register& used) const {
    return used.file == Register::File::kStackPointer ||
           (has_frame_pointer_ && used.file == Register::File::kGeneral &&
            used.number == frame_pointer_);
}

bool WindowPass::becomes_frame_base(std::span<const Line> lines, const Register& result) const {
    // A compiler may save several registers before it describes the frame.
    constexpr unsigned kMostInstructionsBetween = 12;
    unsigned between = 0;
    for (const Line& line : lines.subspan(1)) {
        if (const std::optional<uint8_t> base = frame_base_of(line)) {
            return *base == result.number;
        }
        const Instruction* instruction = line.as<Instruction>();
        if (instruction != nullptr &&
            (instruction->changes_flow() || ++between > kMostInstructionsBetween)) {
            break;
        }
    }
    return false;
}

std::string WindowPass::spliced(const Line& line, std::string_view part,
                                std::string_view replacement) {
    return std::string(line.text).replace(part.data() - line.text.data(), part.size(), replacement);
}

std::string WindowPass::new_label() { return fmt::format(".Lwindow{}", labels_++); }

std::string WindowPass::blank_for(std::string_view value, bool page) {
    const std::string label = new_label();
    blanks_ += fmt::format("\t.quad {}, {}, {}\n", label, value, page ? -4096 : -1);
    return label + ":\n";
}

std::string WindowPass::slot_of(std::string_view symbol) {
    slots_.insert(symbol);
    return fmt::format(".Lslot_{}", symbol);
}

std::string WindowPass::trailer() const {
    std::string text = std::string(kAddedCode) + routines();
    text += "\t.section .data.rel.ro,\"aw\"\n\t.p2align 3\n";
    for (const std::string_view symbol : slots_) {
        text += fmt::format(".Lslot_{0}:\n\t.quad {0}\n", symbol);
    }
    // This section is not loaded, so the linker works its addresses out and leaves no relocation.
    return text + "\t.section sunfleck_blanks,\"\"\n" + blanks_;
}

void fill_blanks(std::string& image, uint32_t home, HostIsa isa) {
    const Elf elf(image);
    for (const Blank& blank : elf.rows<Blank>("sunfleck_blanks")) {
        // A weak symbol that nobody defines stays null.
        const auto address =
            static_cast<uint32_t>(blank.value == 0 ? 0 : (home + blank.value) & blank.mask);
        const size_t start = elf.offset_of(blank.instruction);
        if (isa == HostIsa::kX86) {
            const size_t field =
                image.find(reinterpret_cast<const char*>(&kBlankOnX86), start, sizeof address);
            SUNFLECK_ASSERT_THAT(field - start, <, size_t{15});
            std::memcpy(&image[field], &address, sizeof address);
        } else {  // A movz and a movk, each with 16 bits from its bit 5 on.
            uint32_t pair[2];
            std::memcpy(pair, &image[start], sizeof pair);
            pair[0] |= (address & 0xFFFF) << 5;
            pair[1] |= address >> 16 << 5;
            std::memcpy(&image[start], pair, sizeof pair);
        }
    }
}

}  // namespace sunfleck::jit
