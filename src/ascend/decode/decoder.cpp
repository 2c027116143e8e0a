// The way in, and the checks that all instructions share.
#include "ascend/decode/decoder.hpp"

#include "ascend/compute/vector_kernels.hpp"
#include "base/assert.hpp"

namespace sunfleck::ascend {

namespace {

using check::Footprint;

/// No chip has so much memory. Offsets below it cannot overflow.
constexpr int64_t kFarBytes = int64_t{128} << 30;

/// The cube's instructions take whole fractals or rows of sums, however few elements they use.
constexpr int64_t granule_of(Space space) {
    return is_any(space, Space::kL1, Space::kL0A, Space::kL0B) ? kFractalBytes
           : is_any(space, Space::kL0C, Space::kBias)          ? kSumRowBytes
                                                               : 0;
}

}  // namespace

void Decoder::decode(const detail::Descriptor& descriptor) {
    switch (descriptor.opcode) {
#define SUNFLECK_DECODE(Fields, name, core) \
    case detail::Opcode::k##Fields:         \
        label_ = {name, descriptor.site};   \
        return decode(*static_cast<const op::Fields*>(descriptor.fields));
        SUNFLECK_ASCEND_DESCRIPTORS(SUNFLECK_DECODE)
#undef SUNFLECK_DECODE
    }
    SUNFLECK_ASSERT(!"the opcode is in the list");
}

void Decoder::refuse_with(report::Rule rule, fmt::string_view format,
                          fmt::format_args values) const {
    findings_.fail(refusal_of(label_, rule, fmt::vformat(format, values)));
}

void Decoder::drop(std::string_view lacking) const {
    if (other_kind_ == OtherKind::kRuns) {
        return;
    }
    report::Finding finding = refusal_of(
        label_, "wrong-core",
        fmt::format("a {} core has no {}, and the launch has no {} cores, so the call does nothing",
                    cube_ ? "cube" : "vector", lacking, cube_ ? "vector" : "cube"));
    if (other_kind_ == OtherKind::kMissing) {
        findings_.raise(std::move(finding));
    } else {
        findings_.raise_mild(std::move(finding));
    }
}

Decoder::Place Decoder::place(In operand, const char* role, int64_t alignment) const {
    if (operand.space == Space::kNone) {
        refuse("no-memory", "the {} is a LocalTensor that was never given a buffer", role);
    }
    if (operand.space == Space::kGm) {
        // The view's origin names the allocation, so that an overrun cannot land in a neighbour.
        const Allocation* allocation = memory_.find(operand.bound);
        if (allocation == nullptr) {
            refuse("not-in-gm",
                   "the {} is at address 0x{:x}, which is not in global memory; pass a "
                   "pointer from aclrtMalloc, and a workspace if the kernel needs one",
                   role, operand.bound);
        }
        const auto offset =
            static_cast<int64_t>(operand.address - reinterpret_cast<uintptr_t>(allocation->data));
        if (offset < 0 || offset > kFarBytes) {
            refuse("out-of-range", "the {} is at byte {} of {}, far outside it", role, offset,
                   allocation->name);
        }
        return {Space::kGm, operand.cached, allocation, offset};
    }
    const SpaceFacts& space = facts(operand.space);
    const auto offset = static_cast<int64_t>(operand.address);
    alignment = alignment != 0 ? alignment : space.alignment;
    if ((offset & (alignment - 1)) != 0) {
        refuse("misaligned", "the {} is misaligned: byte 0x{:x} of {} is not a multiple of {}",
               role, offset, space.name, alignment);
    }
    const Extent tensor{static_cast<int32_t>(operand.tensor_begin),
                        static_cast<int32_t>(std::min<uint64_t>(operand.bound, INT32_MAX))};
    return {operand.space, true, nullptr, offset, tensor, operand.lease};
}

inline Access Decoder::access_to(const Place& place, const Footprint& at) const {
    const Access access{place.space, place.cached, place.lease, 0, place.allocation, at};
    // A read past the end of GM is judged by where its bytes go.
    if (at.offset < 0) {
        refuse("out-of-range", "it starts {} bytes before the start of {}", -at.offset,
               facts(place.space).name);
    }
    if (place.allocation == nullptr && at.end() > facts(place.space).bytes) {
        refuse("out-of-range", "{} are out of range: {} has 0x{:x} bytes", access.describe(),
               facts(place.space).name, facts(place.space).bytes);
    }
    return access;
}

void Decoder::complain_of(const Place& place, const Footprint& at, bool writes) const {
    findings_.raise(finding_of(label_, {place.space, at, writes, place.tensor, place.offset}));
}

// What only fills the last granule is judged by where its bytes go.
Access Decoder::read(const Place& place, const Footprint& at, int64_t granule) const {
    Access access = access_to(place, at);
    if (place.tensor.is_left_by(at.offset, at.end())) [[unlikely]] {
        granule = granule != 0 ? granule : granule_of(place.space);
        if (at.offset >= place.tensor.begin && at.end() - place.tensor.end < granule) {
            access.overhang_from = place.tensor.end;
        } else {
            complain_of(place, at, false);
        }
    }
    return access;
}

Access Decoder::write(const Place& place, const Footprint& at) const {
    const Access access = access_to(place, at);
    if (place.allocation != nullptr && at.end() > place.allocation->bytes) {
        refuse("out-of-range", "it writes {}, which is out of range", access.describe());
    }
    if (place.allocation != nullptr && place.allocation->read_only) {
        refuse("read-only", "it writes {}, an input", access.describe());
    }
    if (place.tensor.is_left_by(at.offset, at.end())) [[unlikely]] {
        complain_of(place, at, true);
    }
    return access;
}

void Decoder::expect_space(In operand, const char* role, Space space) const {
    if (operand.space != space && operand.space != Space::kNone) {
        refuse("wrong-memory", "the {} must be in {}, not in {}", role, facts(space).name,
               facts(operand.space).name);
    }
}

void Decoder::expect_range(const char* field, int64_t value, int64_t least, int64_t most) const {
    if (value < least || value > most) {
        refuse("bad-parameter", "{} is {}, outside {} to {}", field, value, least, most);
    }
}

void Decoder::expect_same_type(In to, In from) const {
    if (to.type != from.type) {
        refuse("wrong-type", "the operands are {} and {}, but must have one type",
               facts(to.type).name, facts(from.type).name);
    }
}

void Decoder::refuse_route(In to, In from) const {
    place(to, "target", 1);
    place(from, "source", 1);
    refuse("wrong-memory", "this form from {} to {} is not modelled", facts(from.space).name,
           facts(to.space).name);
}

void Decoder::finish() {
    if (registers_.atomic.how != op::SetAtomic::How::kOff) {
        findings_.raise(
            refusal_of({registers_.atomic.name, registers_.atomic_site}, "atomic-left-on",
                       "the mode is still on when the kernel ends, so the next kernel's "
                       "stores would be combined with what is in GM"));
    }
    const auto left_on = [&](const Label& label, const char* consequence, const char* fix) {
        report::Finding finding = refusal_of(
            label, "mode-left-on",
            fmt::format("the mode is still on when the kernel ends, so {}", consequence));
        finding.fix = fix;
        findings_.raise(std::move(finding));
    };
    if (!cube_ && registers_.mask_mode == AscendC::MaskMode::COUNTER) {
        left_on({"SetMaskCount", registers_.mask_mode_site},
                "the next kernel's masks would be taken for counts",
                "call SetMaskNorm after the last vector call that counts");
    }
    if (registers_.saturates) {
        left_on({"SetSaturationFlag", registers_.saturation_site},
                "the next kernel's infinities and NaN would be lost",
                "turn it off after the last call that needs it; InitSocState does not");
    }
    registers_ = {};
}

void Decoder::emit(Instruction& instruction) {
    instruction.label = label_;
    const op::SetAtomic& atomic = registers_.atomic;
    if (atomic.how != op::SetAtomic::How::kOff && instruction.write.space == Space::kGm) {
        const Variant* variant =
            active_vector_kernels().of_atomic(atomic.how).find(atomic.type, atomic.type);
        if (variant == nullptr) {
            refuse("wrong-type", "there is no atomic store of {}", facts(atomic.type).name);
        }
        instruction.atomic = variant->compute;
        instruction.result_type = atomic.type;
    }
    SUNFLECK_DEBUG_ASSERT(has_pipe(cube_, instruction.pipe) && instruction.write.at.bytes > 0);
    output_.submit(instruction);
}

}  // namespace sunfleck::ascend
