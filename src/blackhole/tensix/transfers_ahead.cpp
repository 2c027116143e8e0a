#include "blackhole/tensix/transfers_ahead.hpp"

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

unsigned bank_of(const Processor& cpu, const Request& request) {
    return cpu.tensix.map.index_of(TileKind::kDram, request.target);
}

}  // namespace

// A kernel that reads a few bytes, or the same ones again, may be waiting for them to change. One
// that writes a few, or outside a stream, may be ending such a wait.
bool TransfersAhead::admits(const Request& request, uint32_t bytes) {
    constexpr uint32_t kLargestFlag = 64;
    if (!request.is_for_dram() || request.tensor == Request::kAnyTensor ||
        request.crossing != Request::Crossing::kNone) {
        return false;
    }
    const uint64_t place = uint64_t{request.target} << 32 | request.remote;
    if (request.kind != Request::Kind::kRead) {
        return bytes > kLargestFlag && continues_stream(request.tensor, place);
    }
    last_read_ = place;
    return last_read_ != read_before_barrier_ && bytes > kLargestFlag;
}

bool TransfersAhead::continues_stream(uint32_t tensor, uint64_t place) {
    if (const auto last = std::ranges::find(last_writes_, tensor, &LastWrite::tensor);
        last != last_writes_.end()) {
        return std::exchange(last->place, place) != place;
    }
    constexpr size_t kMostStreams = 16;
    if (last_writes_.size() == kMostStreams) {
        last_writes_.erase(last_writes_.begin());
    }
    last_writes_.push_back({tensor, place});
    return false;
}

// While the CPU is paused, its transfers may be left to the network. So these two pause first, and
// only then decide.
bool TransfersAhead::make_room(Processor& cpu, const Request& request) const {
    constexpr size_t kMostUnfenced = 256;
    if (unfenced_.size() == kMostUnfenced) {
        return false;
    }
    cpu.make_room_on_tape(2);
    // Between a read and a write of the same bytes, only their times can say which is first.
    return !has_ordinary && std::ranges::none_of(unfenced_, [&](const Unfenced& each) {
        const Request& other = each.request;
        return other.kind != request.kind && other.local < request.local + request.bytes &&
               request.local < other.local + other.bytes;
    });
}

void TransfersAhead::issue(Processor& cpu, const Request& request) {
    const bool reads = request.kind == Request::Kind::kRead;
    cpu.record({reads ? Step::Kind::kRead : Step::Kind::kWrite, bank_of(cpu, request),
                request.bytes, request.flags});
    unfenced_.push_back({request, cpu.tape().written - 1});
}

void TransfersAhead::issue_on_trial(Processor& cpu, const Request& request, bool is_free) {
    issue(cpu, request);
    Tape::Entry& entry = cpu.tape()[unfenced_.back().position];
    entry.stamp = bank_of(cpu, cpu.trial->retimed(request));
    if (is_free) {
        entry.kind = static_cast<uint8_t>(Step::Kind::kPass);
    }
}

bool TransfersAhead::pass_barrier(Processor& cpu, uint32_t flags) {
    using namespace device;
    Tensix& core = cpu.tensix;
    BatchDram& dram = core.batch_dram;
    const auto is_covered = [&](const Unfenced& each) {
        const uint32_t kinds = each.request.kind == Request::Kind::kRead
                                   ? kReadsLanded
                                   : kWritesLeft | kWritesAcknowledged | kPostedWritesLeft;
        return each.request.noc() == (flags & kOnNoc1) && (flags & kinds) != 0;
    };
    const auto must_wait = [&](const Unfenced& each) {
        return each.request.kind == Request::Kind::kRead
                   ? !dram.can_read(each.request, bank_of(cpu, each.request))
                   : dram.is_full();
    };
    for (cpu.make_room_on_tape(1); std::ranges::any_of(unfenced_, must_wait);
         cpu.make_room_on_tape(1)) {
        cpu.pause();
    }
    if (has_ordinary) {
        return false;
    }
    for (const Unfenced& each : unfenced_) {
        if (const Request& request = each.request; is_covered(each)) {
            std::byte* const local = core.l1(request.local);
            request.kind == Request::Kind::kRead
                ? dram.read(request, bank_of(cpu, request), local)
                : dram.write(request, bank_of(cpu, request), local);
        }
    }
    std::erase_if(unfenced_, is_covered);
    cpu.record({.kind = Step::Kind::kBarrier, .extra = static_cast<uint8_t>(flags)});
    return true;
}

void TransfersAhead::leave_to_network(Processor& cpu) {
    for (const auto& [request, position] : std::exchange(unfenced_, {})) {
        cpu.tape()[position].kind = static_cast<uint8_t>(Step::Kind::kRequest);
        cpu.transfers.nocs[request.noc()].count(request);
        left_to_network_.push_back(request);
        has_ordinary = true;
    }
}

Request TransfersAhead::take_request() {
    const Request request = left_to_network_.front();
    left_to_network_.pop_front();
    return request;
}

}  // namespace sunfleck::blackhole
