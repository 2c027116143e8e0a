// Keeps a kernel inside its core's window of 32-bit addresses: see sim/window.hpp.
//
// The compiler believes in 64-bit pointers. This pass rewrites its assembly so that
// - every pointer that the code makes, to a global, a function or the stack, is a 32-bit address;
// - every load and store adds the window's base to the low 32 bits of its address;
// - a call through a pointer, and a return, can only go to the kernel's own code.
//
// Only the stack pointer and a frame pointer hold true addresses, because the processor and the
// unwinder need them. What the pass adds costs no card time.
//
// The address of a symbol is not known before the load. The pass leaves a blank for it, and lists
// the blanks in the section `sunfleck_blanks`, for `fill_blanks`.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>

#include "jit/assembly.hpp"

namespace sunfleck::jit {

class WindowPass {
public:
    static std::unique_ptr<WindowPass> create(HostIsa isa);
    virtual ~WindowPass() = default;

    /// The text that takes the place of `lines[0]`. Call it for each line in turn.
    std::string rewrite(std::span<const Line> lines);
    /// What the rewritten code refers to. It goes once at the end of the file.
    std::string trailer() const;

protected:
    explicit WindowPass(uint8_t frame_pointer) : frame_pointer_(frame_pointer) {}

    virtual std::string rewrite_instruction(std::span<const Line> lines) = 0;
    virtual std::string routines() const = 0;

    /// A label for the instruction that follows, whose blank stands for `value`. With `page`, for
    /// the start of its 4 KiB.
    std::string blank_for(std::string_view value, bool page = false);
    /// A word of data that holds the symbol's address, in place of the linker's table.
    std::string slot_of(std::string_view symbol);
    std::string new_label();

    /// Whether the register holds a true address in the stack.
    bool is_stack_register(const Register& used) const;
    /// Whether the unwinder is about to rely on what `lines[0]` puts in this register.
    bool becomes_frame_base(std::span<const Line> lines, const Register& result) const;
    /// The line's text, with `replacement` for `part`, which must lie in it.
    static std::string spliced(const Line& line, std::string_view part,
                               std::string_view replacement);

private:
    virtual std::optional<uint8_t> unwinder_register(std::string_view name) const = 0;
    /// The register that a directive makes the base of the frame.
    std::optional<uint8_t> frame_base_of(const Line& line) const;

    const uint8_t frame_pointer_;
    bool has_frame_pointer_ = false;
    unsigned labels_ = 0;
    std::string blanks_;
    std::set<std::string_view> slots_;
};

/// What stands for an address in an x86 instruction until the load.
inline constexpr uint32_t kBlankOnX86 = 0x5F1EC0DE;

/// Makes the code of a linked kernel take `home` for the address at which it begins.
void fill_blanks(std::string& image, uint32_t home, HostIsa isa = kHostIsa);

std::unique_ptr<WindowPass> make_x86_window_pass();
std::unique_ptr<WindowPass> make_arm_window_pass();

}  // namespace sunfleck::jit
