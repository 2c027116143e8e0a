// Checks the parameters of AscendC's instructions, and lowers them to Instructions. Every method
// throws Stop for what the card would fault on or what is not modelled, and emits nothing for an
// empty extent.
#pragma once

#include <functional>

#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

class Decoder {
public:
    using In = const detail::Operand&;
    using Emit = std::function<void(const Instruction&)>;

    Decoder(const GlobalMemory& memory, bool cube, Emit emit)
        : memory_(memory), cube_(cube), emit_(std::move(emit)) {}

    // The core's registers.
    void set_fmatrix(int64_t positions, bool padded, bool right) {
        fmatrix_[right ? 1 : 0] = {positions, padded};
    }
    void set_fixpipe_scales(In scales) { scales_ = scales; }
    void set_atomic_add(bool on, Type type) {
        atomic_ = on;
        atomic_type_ = type;
    }

    // decode_copies.cpp
    void copy(In to, In from, const AscendC::DataCopyParams& params, Site site);
    void copy_count(In to, In from, uint32_t elements, Site site);
    void copy_nd2nz(In to, In from, const AscendC::Nd2NzParams& params, Site site);
    void copy_padded(In to, In from, const AscendC::DataCopyExtParams& params,
                     const detail::Padding& padding, Site site);
    void fill(In to, const AscendC::InitConstValueParams<uint64_t>& params, Site site);
    /// One element, for the scalar unit.
    Access element(In operand, bool writing, const Label& label);

    // decode_cube.cpp
    void load_2d(In to, In from, In index, const AscendC::LoadData2DParams& params, Site site);
    void load_transposed(In to, In from, const AscendC::LoadData2dTransposeParams& params,
                         Site site);
    void load_3d(In to, In from, const AscendC::LoadData3DGeometry& params, Site site);
    void mmad(In c, In a, In b, const detail::Operand* bias, const AscendC::MmadParams& params,
              bool sparse, Site site);
    void fixpipe(In to, In from, const AscendC::FixpipeParamsV220& params, bool row_major,
                 Site site);

    // decoder.cpp
    void vector(detail::VectorOp op, In to, In first, In second, uint64_t scalar, int64_t count,
                AscendC::RoundMode mode, Site site);

private:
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

    Place place(In operand, const char* role, int64_t alignment = 0) const;
    Access read(const Place& place, const check::Footprint& at) const;
    Access write(const Place& place, const check::Footprint& at) const;
    void expect_space(In operand, const char* role, Space space) const;
    void expect_range(const char* field, int64_t value, int64_t least, int64_t most) const;
    void expect_same_type(In to, In from) const;
    [[noreturn]] void refuse_route(In to, In from) const;
    /// `rows` counts its offsets from the starts of the two places.
    void emit_rows(pipe_t pipe, const Place& to, const Place& from, CopyRows rows, Cost cost = {});
    void emit(Instruction& instruction);
    void copy_to_table(In to, In from, const AscendC::DataCopyParams& params);
    Access fixpipe_scales(const AscendC::FixpipeParamsV220& params) const;

    const GlobalMemory& memory_;
    const bool cube_;
    const Emit emit_;
    Label label_;  // of the instruction being decoded
    std::array<Fmatrix, 2> fmatrix_;
    detail::Operand scales_;
    bool atomic_ = false;
    Type atomic_type_ = Type::kF32;
};

/// `bits`, the value of one element, repeated to fill a word.
uint64_t repeated(Type type, uint64_t bits);

}  // namespace sunfleck::ascend
