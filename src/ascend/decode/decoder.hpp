// Checks the descriptors that AscendC's functions fill in, and lowers them to Instructions and
// Syncs. It also holds the core's registers, which only change how later descriptors are lowered.
//
// What it emits can be run without further checks: every access lies inside its memory, except a
// copy's read from GM, which is judged by where its bytes go. It emits nothing for an empty extent.
// What the card would fault on, or what is not modelled, ends the kernel.
#pragma once

#include <fmt/format.h>

#include "ascend/chip/findings.hpp"
#include "ascend/chip/instruction.hpp"
#include "ascendc/descriptors.h"

namespace sunfleck::ascend {

namespace op = detail::op;

class Decoder {
public:
    class Output {
    public:
        virtual void submit(const Instruction& instruction) = 0;
        virtual void submit(const Sync& sync) = 0;

    protected:
        ~Output() = default;
    };

    Decoder(const GlobalMemory& memory, bool cube, Output& output, Findings& findings)
        : memory_(memory), cube_(cube), output_(output), findings_(findings) {}

    void decode(const detail::Descriptor& descriptor);
    /// Of the descriptor that is being decoded, or else of the last one.
    const Label& label() const { return label_; }

private:
    using In = const detail::Operand&;

    /// An operand whose memory is known.
    struct Place {
        Space space;
        bool cached;
        const Allocation* allocation;
        int64_t offset;
    };
    struct Fmatrix {
        int64_t positions = 0;
        bool padded = false;
    };

    // One for each descriptor, in scalar.cpp, copies.cpp, cube.cpp and vector.cpp.
#define SUNFLECK_DECLARE_DECODE(Fields, name) void decode(const op::Fields& call);
    SUNFLECK_ASCEND_DESCRIPTORS(SUNFLECK_DECLARE_DECODE)
#undef SUNFLECK_DECLARE_DECODE

    // decoder.cpp
    template <class... Values>
    [[noreturn, gnu::cold]] void refuse(report::Rule rule, fmt::format_string<Values...> format,
                                        Values&&... values) const {
        refuse_with(rule, format.get(), fmt::make_format_args(values...));
    }
    [[noreturn, gnu::cold]] void refuse_with(report::Rule rule, fmt::string_view format,
                                             fmt::format_args values) const;
    [[noreturn]] void refuse_route(In to, In from) const;
    Place place(In operand, const char* role, int64_t alignment = 0) const;
    Access read(const Place& place, const check::Footprint& at) const;
    Access write(const Place& place, const check::Footprint& at) const;
    void expect_space(In operand, const char* role, Space space) const;
    void expect_range(const char* field, int64_t value, int64_t least, int64_t most) const;
    void expect_same_type(In to, In from) const;
    void emit(Instruction& instruction);

    // scalar.cpp
    uint16_t flag_number(AscendC::HardEvent event, int32_t id) const;
    void expect_pipe(pipe_t pipe) const;
    Access element(In operand, bool writing) const;

    // copies.cpp
    /// `rows` counts its offsets from the starts of the two places.
    void emit_rows(pipe_t pipe, const Place& to, const Place& from, CopyRows rows, Cost cost = {});
    void copy_to_table(In to, In from, const AscendC::DataCopyParams& params);

    // cube.cpp
    void expect_unit_flag(uint8_t value) const;
    Access fixpipe_scales(const AscendC::FixpipeParamsV220& params) const;

    // vector.cpp
    /// Applies the call's mask to the registers. No repeats means that nothing is to be done.
    Lanes take_lanes(const op::Vector& call, int64_t lanes_per_repeat);
    Access adjacent_operand(In operand, const char* role, int64_t count) const;
    /// Fills in `strides`.
    Access strided_operand(const op::Vector::Tensor& tensor, const char* role, const Lanes& lanes,
                           Strides& strides) const;

    const GlobalMemory& memory_;
    const bool cube_;
    Output& output_;
    Findings& findings_;
    Label label_;

    // The registers.
    std::array<Fmatrix, 2> fmatrix_;
    detail::Operand scales_;
    op::SetAtomicAdd atomic_{false, Type::kF32};
    LaneMask mask_ = first_lanes(kMaskBits);
    AscendC::MaskMode mask_mode_ = AscendC::MaskMode::NORMAL;
};

/// `bits`, the value of one element, repeated to fill a word.
uint64_t repeated(Type type, uint64_t bits);

}  // namespace sunfleck::ascend
