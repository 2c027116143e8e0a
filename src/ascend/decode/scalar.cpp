// What the scalar unit does itself: flags, barriers, single elements, registers, and reserving
// buffers.
#include "ascend/compute/moves.hpp"
#include "ascend/decode/decoder.hpp"

namespace sunfleck::ascend {

void Decoder::decode(const op::Unmodelled& call) {
    label_.name = call.name;
    refuse("not-modelled", "it is declared, but not modelled");
}

void Decoder::decode(const op::Rejection& call) {
    label_.name = call.name;
    report::Finding finding = refusal_of(label_, report::Rule::named(call.rule), call.message);
    if (call.other_site.line != 0) {
        finding.sites.push_back({call.other_name, {call.other_site.file, call.other_site.line}});
    }
    if (!call.goes_on) {
        findings_.fail(std::move(finding));
    } else if (finding.rule.row().ascend.can_go_on()) {
        findings_.raise(std::move(finding));
    } else {
        findings_.raise_mild(std::move(finding));
    }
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

void Decoder::submit_flag(Sync::What what, AscendC::HardEvent event, int32_t id) {
    if (static_cast<size_t>(event) >= kEvents.size()) {
        refuse("bad-parameter", "the card has no event between these pipes");
    }
    const auto& [name, source, target] = kEvents[static_cast<size_t>(event)];
    if (!has_pipe(cube_, source) || !has_pipe(cube_, target)) {
        drop(fmt::format("pipe {}", kPipeNames[has_pipe(cube_, source) ? target : source]));
        return;
    }
    if (cube_ && is_any(PIPE_S, source, target)) {
        findings_.raise_mild(refusal_of(
            label_, "wrong-core",
            fmt::format("a cube core has no flag {}; use PipeBarrier<PIPE_ALL>()", name)));
    }
    if (id < 0 || id >= static_cast<int32_t>(kIdsPerEvent)) {
        complain("bad-event-id", "the event id is {}, outside 0 to 7", id);
    }
    output_.submit(Sync{.what = what,
                        .flag = flag_of(event, static_cast<uint32_t>(id) % kIdsPerEvent),
                        .label = label_});
}

void Decoder::decode(const op::SetFlag& call) {
    label_.name = call.name;
    submit_flag(Sync::What::kSet, call.event, call.id);
}

void Decoder::decode(const op::WaitFlag& call) {
    label_.name = call.name;
    submit_flag(Sync::What::kWait, call.event, call.id);
}

void Decoder::decode(const op::Barrier& call) {
    if (call.pipe == PIPE_ALL) {
        output_.submit(Sync{.what = Sync::What::kDrain, .label = label_});
        return;
    }
    expect_pipe(call.pipe);
    output_.submit(Sync{.what = Sync::What::kBarrier, .pipe = call.pipe, .label = label_});
}

// Only the low bits of a cross-core id count.
void Decoder::decode(const op::CrossCoreSet& call) {
    const auto& [mode, pipe, id, name] = call;
    label_.name = name;
    expect_pipe(pipe);
    if (mode > 2 || (mode == 1 && cube_)) {
        refuse("bad-parameter", "it has mode {}; modes are 0, 2 and, on vector cores, 1", mode);
    }
    if (!has_pipe(cube_, pipe)) {
        complain("wrong-core", "this kind of core has no PIPE_{}", kPipeNames[pipe]);
        return;
    }
    output_.submit(Sync{Sync::What::kCrossCoreSet, pipe, mode,
                        static_cast<uint16_t>(id % kCrossCoreIds), label_});
}

void Decoder::decode(const op::CrossCoreWait& call) {
    label_.name = call.name;
    output_.submit(Sync{.what = Sync::What::kCrossCoreWait,
                        .flag = static_cast<uint16_t>(call.id % kCrossCoreIds),
                        .label = label_});
}

void Decoder::decode(const op::Mail& call) {
    label_.name = call.name;
    const Place workspace = place(call.workspace, "workspace");
    expect_range("the number of the block and event", call.mailbox, 0, INT32_MAX);
    const Access mailbox =
        write(workspace, {workspace.offset + call.mailbox * kUnitBytes, kUnitBytes});
    output_.submit(Sync{.what = Sync::What::kDrain, .label = label_});
    const std::byte* word = output_.peek(mailbox);
    const bool is_fresh = mailbox.at.offset % kPatternBytes == 0 && is_unwritten(word);
    if (call.must_be_zeroed && !is_fresh && get<int32_t>(word, 0) != 0) {
        complain("sync-workspace", "its workspace must start as zeros, but {} begin with {}",
                 mailbox.describe(), get<int32_t>(word, 0));
    }
    output_.mail(call.what, mailbox.host_address());
}

Access Decoder::element(In operand, bool writing) const {
    if (operand.space != Space::kGm) {
        expect_space(operand, "element", Space::kUb);
    }
    if (is_dropped(operand.space)) {
        return {};
    }
    const Place where = place(operand, "element", 1);
    const auto at = check::Footprint::of(where.offset, size_of(operand.type));
    const Access access = writing ? write(where, at) : read(where, at);
    if (where.allocation != nullptr && at.end() > where.allocation->bytes) {
        // The runtime pads each allocation to whole units, and by one more.
        if (at.end() > round_up(where.allocation->bytes, kUnitBytes) + kUnitBytes) {
            refuse("out-of-range", "it reads {}, which is out of range", access.describe());
        }
        complain("read-past-the-end", "it reads {}, just past the end, and gets 0",
                 access.describe());
        return {};
    }
    return access;
}

void Decoder::decode(const op::GetValue& call) {
    label_.name = call.bypasses_cache ? "ReadGmByPassDCache" : label_.name;
    if (const Access from = element(call.from, false)) {
        output_.submit(
            Instruction{.label = label_,
                        .cost = {cost::kScalarAccess, 0},
                        .reads = {from},
                        .cache_use = call.bypasses_cache ? CacheUse::kDirect : CacheUse::kCached});
    }
}

// Not through `emit`: SetAtomicAdd does not apply to the scalar unit's stores.
void Decoder::decode(const op::SetValue& call) {
    label_.name = call.bypasses_cache ? "WriteGmByPassDCache" : label_.name;
    if (const Access to = element(call.to, true)) {
        output_.submit(
            Instruction{.label = label_,
                        .cost = {cost::kScalarAccess, 0},
                        .write = to,
                        .effect = Fill{repeated(call.to.type, call.bits)},
                        .cache_use = call.bypasses_cache ? CacheUse::kDirect : CacheUse::kCached});
    }
}

// With all lines, the card does not look at the tensor, which may then be empty.
void Decoder::decode(const op::CleanCache& call) {
    if (!call.all && call.at.space != Space::kGm) {
        return;
    }
    Instruction instruction{.label = label_,
                            .cost = {cost::kScalarAccess, 0},
                            .cache_use = call.all ? CacheUse::kCleanAll : CacheUse::kClean};
    if (!call.all) {
        const Place where = place(call.at, "line");
        instruction.reads[0] = read(where, {where.offset, 1});
    }
    output_.submit(instruction);
}

void Decoder::decode(const op::ReadRegister& call) {
    using Which = op::ReadRegister::Which;
    label_.name = call.name;
    if (call.which == Which::kSaturation) {
        output_.give(registers_.saturates ? 1 : 0);
    } else if (call.which == Which::kClock || !is_dropped(Space::kUb)) {
        output_.read_register(call.which);
    }
}

void Decoder::decode(const op::SetRegister& call) {
    using enum op::SetRegister::Which;
    switch (call.which) {
        case kAll:
            registers_.atomic.how = op::SetAtomic::How::kOff;
            registers_.mask = first_lanes(kMaskBits);
            registers_.mask_mode = AscendC::MaskMode::NORMAL;
            registers_.load_padding = 0;
            break;
        case kCopyPadding:
            registers_.copy_padding = call.value;
            break;
        case kLoadPadding:
            registers_.load_padding = call.value;
            break;
        case kDequantScale:
            registers_.dequant_scale = call.value;
            break;
        case kFixpipeScale:
            registers_.fixpipe_scale = call.value;
            break;
        case kFixpipeMatrices:
            registers_.fixpipe_matrices = call.value;
            break;
        case kSaturation:
            registers_.saturates = call.value != 0;
            registers_.saturation_site = label_.site;
            break;
    }
}

}  // namespace sunfleck::ascend
