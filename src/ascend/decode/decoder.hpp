// Checks the descriptors that AscendC's functions fill in, and lowers them to Instructions and
// Syncs. It also holds the core's registers, which only change how later descriptors are lowered.
//
// What it emits can be run without further checks: every access lies inside its memory, except a
// copy's read from GM, which is judged by where its bytes go. It emits nothing for an empty extent.
// What the card would fault on, or what is not modelled, ends the kernel. Work for the other kind
// of core is dropped, as the vendor's library drops it.
#pragma once

#include <fmt/format.h>

#include <optional>

#include "ascend/chip/findings.hpp"
#include "ascend/chip/instruction.hpp"
#include "ascend/compute/vector_table.hpp"
#include "ascendc/descriptors.h"

namespace sunfleck::ascend {

namespace op = detail::op;

class Decoder {
public:
    class Output {
    public:
        virtual void submit(const Instruction& instruction) = 0;
        virtual void submit(const Sync& sync) = 0;
        /// `mailbox` is a host address.
        virtual void mail(op::Mail::What what, uintptr_t mailbox) = 0;
        /// Each of these two makes what the kernel's call returns.
        virtual void read_register(op::ReadRegister::Which which) = 0;
        virtual void give(uint64_t value) = 0;
        virtual void print(const std::string& text) = 0;
        /// The bytes as they are, with no check.
        virtual const std::byte* peek(const Access& access) = 0;

    protected:
        ~Output() = default;
    };

    /// What it means if a core is given work for the other kind.
    enum class OtherKind : uint8_t {
        kRuns,                ///< nothing: a core of that kind runs the same code
        kMissing,             ///< the work is lost
        kMissingAsOnTheCard,  ///< likewise, which is only worth a warning
    };

    Decoder(const GlobalMemory& memory, bool cube, OtherKind other_kind, Output& output,
            Findings& findings)
        : memory_(memory),
          cube_(cube),
          other_kind_(other_kind),
          output_(output),
          findings_(findings) {}

    /// At the end of a kernel: checks that it leaves no mode on, and resets the registers. The card
    /// keeps them for the next kernel.
    void finish();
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
        Extent tensor{};
        uint16_t lease = 0;
    };
    struct Fmatrix {
        int32_t height = 0;
        int32_t width = 0;
        std::array<uint8_t, 4> pads{};  ///< left, right, top, bottom
    };
    struct Registers {
        std::array<Fmatrix, 2> fmatrix;
        detail::Operand scales;
        op::SetAtomic atomic{"", op::SetAtomic::How::kOff, Type::kF32};
        Site atomic_site;
        /// The calls that last set the mask's mode and saturation.
        Site mask_mode_site;
        Site saturation_site;
        LaneMask mask = first_lanes(kMaskBits);
        AscendC::MaskMode mask_mode = AscendC::MaskMode::NORMAL;
        std::optional<uint64_t> copy_padding;
        uint64_t load_padding = 0;
        std::optional<uint64_t> dequant_scale;
        uint64_t fixpipe_scale = 0;
        uint64_t fixpipe_matrices = 0;
        bool saturates = false;
    };

    // One for each descriptor, in the file of its unit.
#define SUNFLECK_DECLARE_DECODE(Fields, name, core) void decode(const op::Fields& call);
    SUNFLECK_ASCEND_DESCRIPTORS(SUNFLECK_DECLARE_DECODE)
#undef SUNFLECK_DECLARE_DECODE

    // decoder.cpp
    template <class... Values>
    [[noreturn, gnu::cold, gnu::noinline]] void refuse(report::Rule rule,
                                                       fmt::format_string<Values...> format,
                                                       Values&&... values) const {
        refuse_with(rule, format.get(), fmt::make_format_args(values...));
    }
    [[noreturn, gnu::cold, gnu::noinline]] void refuse_with(report::Rule rule,
                                                            fmt::string_view format,
                                                            fmt::format_args values) const;
    /// For a rule after which a kernel can go on.
    template <class... Values>
    [[gnu::cold, gnu::noinline]] void complain(report::Rule rule,
                                               fmt::format_string<Values...> format,
                                               Values&&... values) const {
        findings_.raise(
            refusal_of(label_, rule, fmt::vformat(format.get(), fmt::make_format_args(values...))));
    }
    bool lacks(Space space) const {
        return space != Space::kGm && space != Space::kNone && cube_ == (space == Space::kUb);
    }
    /// Whether the call is for the other kind of core, because it uses this memory.
    bool is_dropped(Space space) const {
        if (lacks(space)) [[unlikely]] {
            drop(facts(space).name);
        }
        return lacks(space);
    }
    /// No core has both UB and a cube's memory, so the one with the source refuses such a copy.
    bool is_dropped(In to, In from) const {
        if (!is_any(from.space, Space::kGm, Space::kNone) && !lacks(from.space) && lacks(to.space))
            [[unlikely]] {
            refuse_route(to, from);
        }
        return is_dropped(to.space) || is_dropped(from.space);
    }
    void drop(std::string_view lacking) const;
    [[noreturn]] void refuse_route(In to, In from) const;
    Place place(In operand, const char* role, int64_t alignment = 0) const;
    Access access_to(const Place& place, const check::Footprint& at) const;
    /// `granule` is the least that the instruction can take, if that is not its memory's usual.
    Access read(const Place& place, const check::Footprint& at, int64_t granule = 0) const;
    Access write(const Place& place, const check::Footprint& at) const;
    [[gnu::cold, gnu::noinline]] void complain_of(const Place& place, const check::Footprint& at,
                                                  bool writes) const;
    void expect_space(In operand, const char* role, Space space) const;
    void expect_range(const char* field, int64_t value, int64_t least, int64_t most) const;
    void expect_same_type(In to, In from) const;
    void emit(Instruction& instruction);

    // scalar.cpp
    void submit_flag(Sync::What what, AscendC::HardEvent event, int32_t id);
    void expect_pipe(pipe_t pipe) const;
    /// Absent if it is dropped, or just past the end of its allocation.
    Access element(In operand, bool writing) const;

    // copies.cpp
    /// `rows` counts its offsets from the starts of the two places.
    [[gnu::flatten]] void emit_rows(pipe_t pipe, const Place& to, const Place& from, CopyRows rows,
                                    Cost cost = {});
    void copy_to_table(In to, In from, const AscendC::DataCopyParams& params);

    // cube.cpp
    void expect_unit_flag(uint8_t value) const;
    Access fixpipe_scales(In own, const AscendC::FixpipeParamsV220& params) const;
    void load_image(Instruction& load, const Place& source,
                    const AscendC::LoadData3DGeometry& params, const Fmatrix& image) const;

    // vector.cpp
    /// Applies the call's mask to the registers. No repeats means that nothing is to be done.
    Lanes take_lanes(const op::Vector& call, int64_t lanes_per_repeat);
    /// Checks the operand's memory and strides. The offset must still be checked against its end.
    Strides strides_of(const op::Vector::Tensor& tensor, const char* role, int64_t lane_bytes,
                       int64_t alignment = 0) const;
    Access extent_of(In operand, const Strides& strides, const Lanes& lanes, bool writes) const;
    Elementwise operation_of(const op::Vector& call, Type from_type) const;
    [[gnu::flatten]] void emit_elementwise(const op::Vector& call, const VectorRow& row,
                                           Strided strided);
    [[gnu::noinline]] void expect_same_or_apart(const Strided& strided, size_t source) const;
    [[gnu::noinline]] void expect_independent_repeats(const op::Vector& call,
                                                      const Strided& strided, size_t source) const;
    void decode_routine(const op::Vector& call, const VectorRow& row);
    /// Returns its repeats' worth of work.
    int64_t take_list(const op::Vector& call, Routine& routine) const;

    const GlobalMemory& memory_;
    const bool cube_;
    const OtherKind other_kind_;
    Output& output_;
    Findings& findings_;
    Label label_;
    Registers registers_;
};

}  // namespace sunfleck::ascend
