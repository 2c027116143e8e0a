#include "blackhole/tensix/trial.hpp"

#include <algorithm>
#include <cstring>

#include "blackhole/tensix/calls.hpp"
#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

constexpr uint32_t kBarriersOfWrites =
    device::kWritesLeft | device::kWritesAcknowledged | device::kPostedWritesLeft;

uint64_t scrambled(uint64_t value) {
    value = (value ^ value >> 32) * 0x9E3779B97F4A7C15;
    return value ^ value >> 29;
}

/// Fletcher's two sums, in lanes, which the host adds as quickly as it copies.
uint64_t digest_of_bytes(const std::byte* bytes, size_t size) {
    using Lanes = uint64_t __attribute__((vector_size(16)));
    Lanes sum{};
    Lanes sum_of_sums{};
    const auto add = [&](size_t offset, size_t length) {
        Lanes words{};
        std::memcpy(&words, bytes + offset, length);
        sum_of_sums += sum += words ^ words >> 32;
    };
    size_t offset = 0;
    for (; offset + sizeof(Lanes) <= size; offset += sizeof(Lanes)) {
        add(offset, sizeof(Lanes));
    }
    if (offset != size) {
        add(offset, size - offset);
    }
    return scrambled(scrambled(scrambled(scrambled(sum[0]) + sum[1]) + sum_of_sums[0]) +
                     sum_of_sums[1]);
}

bool is_for_own_dram(const Request& request) {
    return request.is_for_dram() && request.crossing == Request::Crossing::kNone;
}

}  // namespace

Trial::Trial(Processor& cpu, const Change& change)
    : cpu_(cpu), change_(change), batch_(change.batches.at(cpu.number())), next_bank_(cpu.rank()) {}

uint64_t Trial::key_of_call() const {
    const jit::MeteredLibrary& kernel = cpu_.running_library();
    return kernel.fingerprint() + (cpu_.site() - kernel.library().base());
}

bool Trial::note_transfer(const Request& request, uint32_t bytes) {
    const bool reads = request.kind == Request::Kind::kRead;
    if (cpu_.is_in_batch() && reads != batch_.reads) {
        end_batch();
    }
    if (change_.surveys) {
        survey(request, bytes);
    }
    if (!request.is_for_dram()) {
        return false;
    }
    const uint64_t place =
        scrambled(scrambled(uint64_t{request.target} << 32 | request.remote) + bytes);
    places_ += place;
    if (!reads) {
        results_ += scrambled(place + digest_of_bytes(cpu_.tensix.l1(request.local), bytes));
    }
    return !change_.free_calls.empty() && is_for_own_dram(request) &&
           std::ranges::count(change_.free_calls, key_of_call()) != 0;
}

void Trial::survey(const Request& request, uint32_t bytes) {
    const bool reads = request.kind == Request::Kind::kRead;
    ++streams_[reads ? 1 : 0].transfers_by_noc[request.noc()];
    if (!is_for_own_dram(request)) {
        return;
    }
    auto call = std::ranges::find(calls_, key_of_call(), &Call::key);
    if (call == calls_.end()) {
        call = calls_.insert(call, {key_of_call(), reads});
        call->backtrace.push(cpu_.site());
        call->backtrace.capture();
    }
    call->bytes += bytes;
}

void Trial::move_at_once(const Request& request) const {
    Tensix& core = cpu_.tensix;
    std::byte* const local = core.l1(request.local);
    std::byte* const remote =
        core.memories.bank(core.map.index_of(TileKind::kDram, request.target)) + request.remote;
    if (request.kind == Request::Kind::kRead) {
        std::memcpy(local, remote, request.bytes);
    } else {
        std::memcpy(remote, local, request.bytes);
    }
}

Request Trial::retimed(Request request) {
    if (change_.spreads_over_banks && is_for_own_dram(request)) {
        const TileId bank =
            cpu_.tensix.map.tile(TileKind::kDram, next_bank_++ % device::kDramBanks);
        request.holder_offset = static_cast<int8_t>(request.target - bank);
        request.target = bank;
    }
    return request;
}

bool Trial::puts_off_barrier(uint32_t flags, uint32_t tag) {
    const uint32_t kinds = flags & ~uint32_t{device::kOnNoc1};
    const bool reads = kinds == device::kReadsLanded;
    const bool is_plain = tag == device::kEveryTag && (reads || (kinds & ~kBarriersOfWrites) == 0);
    streams_[reads ? 1 : 0].barriers += is_plain ? 1 : 0;
    if (batch_.barriers == 1) {
        return false;
    }
    if (!is_plain || reads != batch_.reads) {
        end_batch();
        return false;
    }
    owed_barriers_[flags & device::kOnNoc1] |= flags;
    cpu_.set_in_batch(true);
    if (++barriers_in_batch_ == batch_.barriers) {
        end_batch();
    }
    return true;
}

bool Trial::is_batched(uint32_t id, bool at_back) const {
    return at_back == batch_.reads && std::ranges::count(batch_.buffers, id) != 0;
}

bool Trial::holds_pages(uint32_t id, bool at_back, uint32_t pages) {
    if (change_.surveys) {
        HandOvers& seen = streams_[at_back ? 1 : 0].buffers[id];
        seen = {seen.calls + 1, std::max(seen.pages, pages)};
    }
    if (cpu_.is_in_batch() && !is_batched(id, at_back)) {
        end_batch();
    }
    return cpu_.is_in_batch();
}

// The kernel at the other end needs the other half of the buffer to go on meanwhile.
void Trial::prepare_wait(uint32_t id, bool at_back, uint32_t pages) {
    const CircularBuffer& buffer = cpu_.tensix.buffer(cpu_, id);
    const uint32_t held = (at_back ? buffer.back : buffer.front).held;
    if (!is_batched(id, at_back) || uint64_t{held} + pages > buffer.pages / 2) {
        end_batch();
    }
}

void Trial::end_batch() {
    if (!cpu_.is_in_batch()) {
        return;
    }
    cpu_.set_in_batch(false);
    barriers_saved_ += std::exchange(barriers_in_batch_, 0) - 1;
    ++batches_;
    for (uint32_t& owed : owed_barriers_) {
        if (owed != 0) {
            await_transfers(cpu_, std::exchange(owed, 0), device::kEveryTag);
        }
    }
    for (const uint32_t id : batch_.buffers) {
        if (cpu_.tensix.find_buffer(id) != nullptr) {
            hand_over_held_pages(cpu_, id, batch_.reads);
        }
    }
}

}  // namespace sunfleck::blackhole
