// What the scalar unit does itself: flags, barriers, single elements, and reserving buffers.
#include "ascend/decode/decoder.hpp"

namespace sunfleck::ascend {

void Decoder::decode(const op::Unmodelled& call) {
    label_.name = call.name;
    refuse("not-modelled", "it is declared, but not modelled");
}

void Decoder::decode(const op::Rejection& call) {
    label_.name = call.name;
    refuse("bad-parameter", "{}", call.message);
}

void Decoder::decode(const op::Reserve& call) {
    if (call.space == Space::kNone) {
        refuse("not-modelled", "a buffer at this TPosition is not modelled");
    }
    const int64_t most = call.space == Space::kFix ? kReservableFixBytes : facts(call.space).bytes;
    if (call.end > static_cast<uint64_t>(most)) {
        refuse("out-of-range", "the buffers need {} bytes, but {} has {}", call.end,
               facts(call.space).name, most);
    }
}

void Decoder::expect_pipe(pipe_t pipe) const {
    if (static_cast<size_t>(pipe) >= kPipes || pipe == PIPE_S) {
        refuse("bad-parameter", "it cannot be given this pipe");
    }
}

uint16_t Decoder::flag_number(AscendC::HardEvent event, int32_t id) const {
    const auto number = static_cast<size_t>(event);
    if (number >= kEvents.size() || id < 0 || id >= static_cast<int32_t>(kIdsPerEvent)) {
        refuse("bad-parameter", "the event id is {}, outside 0 to 7, or the event is MAX", id);
    }
    if (!has_pipe(cube_, kEvents[number].source) || !has_pipe(cube_, kEvents[number].target)) {
        refuse("wrong-core",
               "a {} core lacks a pipe of {}; put this code under `if constexpr (CORE_TYPE == "
               "AscendC::{})`",
               cube_ ? "cube" : "vector", kEvents[number].name, cube_ ? "AIV" : "AIC");
    }
    return number * kIdsPerEvent + id;
}

void Decoder::decode(const op::SetFlag& call) {
    output_.submit(
        Sync{.what = Sync::What::kSet, .flag = flag_number(call.event, call.id), .label = label_});
}

void Decoder::decode(const op::WaitFlag& call) {
    output_.submit(
        Sync{.what = Sync::What::kWait, .flag = flag_number(call.event, call.id), .label = label_});
}

void Decoder::decode(const op::Barrier& call) {
    if (call.pipe == PIPE_ALL) {
        output_.submit(Sync{.what = Sync::What::kDrain, .label = label_});
        return;
    }
    expect_pipe(call.pipe);
    output_.submit(Sync{.what = Sync::What::kBarrier, .pipe = call.pipe, .label = label_});
}

void Decoder::decode(const op::CrossCoreSet& call) {
    const auto& [mode, pipe, id] = call;
    expect_pipe(pipe);
    if (id >= kCrossCoreIds || mode > 2 || (mode == 1 && cube_)) {
        refuse("bad-parameter",
               "it has id {} and mode {}; ids are 0 to 15, and modes 0, 2 and, on vector cores, 1",
               id, mode);
    }
    if (!has_pipe(cube_, pipe)) {
        refuse("wrong-core", "this kind of core has no PIPE_{}", kPipeNames[pipe]);
    }
    output_.submit(Sync{Sync::What::kCrossCoreSet, pipe, mode, id, label_});
}

void Decoder::decode(const op::CrossCoreWait& call) {
    if (call.id >= kCrossCoreIds) {
        refuse("bad-parameter", "the id is {}, outside 0 to 15", call.id);
    }
    output_.submit(Sync{.what = Sync::What::kCrossCoreWait, .flag = call.id, .label = label_});
}

Access Decoder::element(In operand, bool writing) const {
    if (operand.space != Space::kGm) {
        expect_space(operand, "element", Space::kUb);
    }
    const Place where = place(operand, "element", 1);
    const auto at = check::Footprint::of(where.offset, size_of(operand.type));
    const Access access = writing ? write(where, at) : read(where, at);
    if (where.allocation != nullptr && at.end() > where.allocation->bytes) {
        refuse("out-of-range", "it reads {}, which is out of range", access.describe());
    }
    return access;
}

void Decoder::decode(const op::GetValue& call) {
    output_.submit(Instruction{
        .label = label_, .cost = {cost::kScalarAccess, 0}, .reads = {element(call.from, false)}});
}

// Not through `emit`: SetAtomicAdd does not apply to the scalar unit's stores.
void Decoder::decode(const op::SetValue& call) {
    output_.submit(Instruction{.label = label_,
                               .cost = {cost::kScalarAccess, 0},
                               .write = element(call.to, true),
                               .effect = Fill{call.bits}});
}

}  // namespace sunfleck::ascend
