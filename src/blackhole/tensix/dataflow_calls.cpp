// Issuing transfers, and waiting at barriers.
#include "blackhole/tensix/calls.hpp"
#include "blackhole/tensix/noc_addresses.hpp"

namespace sunfleck::blackhole {
namespace {

using namespace device;
using Kind = Request::Kind;

/// Bounds the memory of a kernel that issues faster than the NoC drains.
constexpr uint32_t kMostOutstanding = 1024;

[[gnu::always_inline]] inline Request begin(Processor& cpu, Kind kind, uint32_t flags) {
    return {.sender = cpu.tile(),
            .kind = kind,
            .cpu = static_cast<uint8_t>(cpu.role),
            .flags = static_cast<uint8_t>(flags)};
}

/// For a CPU in step. The caller counts the request among those that are `outstanding`.
[[gnu::always_inline]] inline void issue(Processor& cpu, Request& request,
                                         const uint32_t& outstanding, Cycles cost) {
    while (outstanding >= kMostOutstanding)
        [[unlikely]] { cpu.park({kWaitNetwork}); }
    request.time = cpu.now += cost;
    request.serial = cpu.transfers.issued++;
    cpu.tell(&Observer::issuing, request);
    if (cpu.trial != nullptr) [[unlikely]] {
        return cpu.tensix.send(cpu.trial->retimed(request));
    }
    cpu.tensix.send(request);
}

[[gnu::cold, gnu::noinline]] void judge_shape(Processor& cpu, const Request& request,
                                              uint32_t bytes, uint32_t alignment) {
    if (bytes == 0) {
        cpu.report("empty-transfer", {},
                   "a {} of 0 bytes is still sent, and the card does not define what it does",
                   request.kind == Kind::kRead ? "read" : "write");
        return;
    }
    if ((request.flags & kOnePacket) != 0 && bytes > kPacketBytes) {
        cpu.report("packet-size", {},
                   "a one_packet call moves at most {} bytes, not {}; use the plain call",
                   kPacketBytes, bytes);
    }
    if ((request.local - request.remote) % alignment != 0) {
        cpu.report(
            "misaligned", {},
            "misaligned {}: local address {:#x} and {} address {:#x} must agree modulo {}, or "
            "the card moves the wrong bytes",
            request.kind == Kind::kRead ? "read" : "write", request.local,
            request.is_for_dram() ? "DRAM" : "remote", request.remote, alignment);
    }
}

/// Issues an aimed read or write, packet by packet.
template <Kind kKind>
[[gnu::always_inline]] inline void move(Processor& cpu, Request& request, uint32_t local,
                                        uint32_t bytes, uint32_t flags, Cycles saving = 0) {
    constexpr bool kReads = kKind == Kind::kRead;
    const bool dram = request.is_for_dram();
    request.local = cpu.tensix.checked_address(cpu, local, bytes);
    const uint32_t alignment = kReads && dram ? 64 : 16;
    if (bytes - 1 >= kPacketBytes || ((request.local - request.remote) & (alignment - 1)) != 0)
        [[unlikely]] {
        judge_shape(cpu, request, bytes, alignment);
    }
    const bool is_free = cpu.trial != nullptr && cpu.trial->note_transfer(request, bytes);
    NocCounters& noc = cpu.transfers.nocs[request.noc()];
    request.tag = kReads ? noc.read_tag : (flags & kFromRegisterBuffer) != 0 ? 0 : noc.write_tag;
    if (cpu.transfers.is_kept) {
        cpu.interface(request.noc()).issue(cpu, request, bytes, flags, cpu.site());
        (kReads ? cpu.transfers.read_targets : cpu.transfers.write_sources)
            .add({request.local, request.local + bytes, cpu.site(),
                  static_cast<uint8_t>(request.noc()), request.tag, (flags & kPosted) != 0});
    }
    const Cycles cost = kReads ? (dram ? costs::kIssueDramRead : costs::kIssueL1Read)
                               : (dram ? costs::kIssueDramWrite : costs::kIssueL1Write);
    if (!cpu.ahead.admits(request, bytes)) {
        cpu.settle();
    }
    for (; bytes != 0; bytes -= request.bytes) {
        request.bytes = std::min(bytes, kPacketBytes);
        if (cpu.is_ahead() && !cpu.ahead.make_room(cpu, request)) {
            cpu.settle();
        }
        if (cpu.is_ahead() && cpu.trial != nullptr) [[unlikely]] {
            cpu.now += is_free ? 0 : cost - saving;
            cpu.ahead.issue_on_trial(cpu, request, is_free);
        } else if (cpu.is_ahead()) {
            cpu.now += cost - saving;
            cpu.ahead.issue(cpu, request);
        } else if (is_free) [[unlikely]] {
            cpu.trial->move_at_once(request);
        } else {
            issue(cpu, request, kReads ? noc.reads : noc.writes, cost - saving);
            noc.count(request);
            if (!kReads && dram && request.crossing == Request::Crossing::kNone) {
                cpu.tensix.batch_dram.note_write(request);
            }
        }
        request.local += request.bytes;
        request.remote += request.bytes;
    }
}

/// A call without state leaves its own in the command buffer.
[[gnu::always_inline]] inline void overwrite_state(Processor& cpu, bool writes, uint64_t remote,
                                                   uint32_t bytes, uint32_t flags) {
    if ((flags & kFromRegisterBuffer) == 0) {
        cpu.interface(flags & kOnNoc1).overwrite(writes, {remote, cpu.site(), bytes, flags});
    }
}

template <Kind kKind>
[[gnu::always_inline]] inline void transfer(uint64_t remote, uint32_t local, uint32_t bytes,
                                            uint32_t flags, const PageOf* page) {
    Processor& cpu = Processor::enter_ahead();
    Request request = begin(cpu, kKind, flags);
    aim(cpu, request, remote, bytes, page);
    overwrite_state(cpu, kKind == Kind::kWrite, remote, bytes, flags);
    move<kKind>(cpu, request, local, bytes, flags, page != nullptr ? costs::kPageCallSaving : 0);
}

void set_state(uint64_t tile, uint32_t bytes, uint32_t flags) {
    Processor& cpu = Processor::enter_ahead();
    cpu.interface(flags & kOnNoc1)
        .set_state((flags & kOfWrites) != 0, {tile, cpu.site(), bytes, flags});
}

void with_state(uint32_t remote, uint32_t local, uint32_t bytes, uint32_t flags) {
    Processor& cpu = Processor::enter_ahead();
    const bool writes = (flags & kOfWrites) != 0;
    const NocInterface::Registers whole =
        cpu.interface(flags & kOnNoc1).use_state(cpu, writes, {remote, cpu.site(), bytes, flags});
    Request request = begin(cpu, writes ? Kind::kWrite : Kind::kRead, whole.flags);
    aim(cpu, request, whole.address, whole.bytes);
    writes ? move<Kind::kWrite>(cpu, request, local, whole.bytes, whole.flags)
           : move<Kind::kRead>(cpu, request, local, whole.bytes, whole.flags);
}

void read(uint64_t source, uint32_t local, uint32_t bytes, uint32_t flags) {
    transfer<Kind::kRead>(source, local, bytes, flags, nullptr);
}

void write(uint32_t local, uint64_t target, uint32_t bytes, uint32_t flags) {
    transfer<Kind::kWrite>(target, local, bytes, flags, nullptr);
}

void read_page(uint64_t source, uint32_t local, uint32_t bytes, uint32_t flags, uint32_t base,
               uint32_t page) {
    const PageOf meant{base, page};
    transfer<Kind::kRead>(source, local, bytes, flags, &meant);
}

void write_page(uint32_t local, uint64_t target, uint32_t bytes, uint32_t flags, uint32_t base,
                uint32_t page) {
    const PageOf meant{base, page};
    transfer<Kind::kWrite>(target, local, bytes, flags, &meant);
}

void multicast(uint32_t local, uint64_t targets, uint32_t bytes, uint32_t receivers,
               uint32_t flags) {
    Processor& cpu = Processor::enter();
    Request request = begin(cpu, Kind::kWrite, flags);
    aim_at_rectangle(cpu, request, targets, bytes, receivers);
    overwrite_state(cpu, true, targets, bytes, flags);
    move<Kind::kWrite>(cpu, request, local, bytes, flags);
}

/// Issues an aimed request that carries its word with it.
void issue_word(Processor& cpu, Request& request, uint32_t value) {
    if (request.is_for_dram()) {
        cpu.fail("word-to-dram", "inline writes and atomic additions reach only L1, not DRAM");
    }
    if (request.remote % sizeof value != 0) {
        cpu.fail("misaligned", "the word at remote address {:#x} is not on a multiple of 4",
                 request.remote);
    }
    request.bytes = sizeof value;
    request.word = value;
    if (cpu.transfers.is_kept) {
        cpu.interface(request.noc()).issue(cpu, request, sizeof value, request.flags, cpu.site());
    }
    NocCounters& noc = cpu.transfers.nocs[request.noc()];
    uint32_t& outstanding = request.kind == Kind::kAdd ? noc.additions : noc.writes;
    issue(cpu, request, outstanding, costs::kIssueAtomic);
    ++outstanding;
}

void write_word(uint64_t target, uint32_t value, uint32_t byte_enable, uint32_t flags) {
    Processor& cpu = Processor::enter();
    Request request = begin(cpu, Kind::kWriteWord, flags);
    aim(cpu, request, target, sizeof value);
    if ((byte_enable & 0xF) != 0xF && !request.is_for_dram()) {
        cpu.report("byte-mask", {},
                   "an inline write to L1 ignores its byte mask {:#x}, and writes all four bytes",
                   byte_enable);
    }
    // On the card it is a plain write from a scratch word, after a flush of the writes before it.
    const unsigned noc = request.noc();
    cpu.transfers.write_sources.fence(
        [&](const UnfencedRanges::Range& range) { return range.noc == noc; });
    cpu.tell(&Observer::passed_barrier, noc | kWritesLeft | kPostedWritesLeft, kEveryTag);
    overwrite_state(cpu, true, target, sizeof value, flags);
    request.tag = cpu.transfers.nocs[noc].write_tag;
    issue_word(cpu, request, value);
}

void add(uint64_t target, uint32_t amount, uint32_t old_value, uint32_t flags) {
    Processor& cpu = Processor::enter();
    Request request = begin(cpu, Kind::kAdd, flags);
    aim(cpu, request, target, sizeof amount);
    if (old_value != 0) {
        request.local = cpu.tensix.checked_address(cpu, old_value, sizeof amount) & ~3U;
    }
    issue_word(cpu, request, amount);
}

void multicast_add(uint64_t targets, uint32_t amount, uint32_t receivers, uint32_t flags) {
    Processor& cpu = Processor::enter();
    Request request = begin(cpu, Kind::kAdd, flags);
    aim_at_rectangle(cpu, request, targets, sizeof amount, receivers);
    issue_word(cpu, request, amount);
}

void check_tag(Processor& cpu, uint32_t tag) {
    if (tag >= NocCounters::kTags) {
        cpu.fail("bad-tag", "transaction id {} is not between 0 and 15", tag);
    }
}

[[gnu::always_inline]] inline void wait_at_barrier(Processor& cpu, uint32_t flags, uint32_t tag) {
    if (tag != kEveryTag) {
        cpu.settle();
        check_tag(cpu, tag);
    }
    if (cpu.is_ahead() && !cpu.ahead.pass_barrier(cpu, flags)) {
        cpu.settle();
    }
    cpu.ahead.note_barrier();
    TransferLedger& ledger = cpu.transfers;
    const bool was_busy =
        std::exchange(ledger.issued_at_barrier, ledger.issued) != ledger.issued && !ledger.is_kept;
    const uint32_t noc = flags & kOnNoc1;
    const NocCounters& counters = ledger.nocs[noc];
    while (!cpu.is_ahead() && !counters.settled(flags, tag)) {
        cpu.park({kWaitBarrier, flags, tag});
    }
    const auto is_covered = [&](const UnfencedRanges::Range& range) {
        return range.noc == noc && (tag == kEveryTag || range.tag == tag);
    };
    if (ledger.is_kept) {
        cpu.interface(noc).pass_barrier(cpu, flags, tag);
    }
    size_t covered = 0;
    if ((flags & kReadsLanded) != 0) {
        covered += ledger.read_targets.fence(is_covered);
        if (counters.miscounted_reads != 0 && tag == kEveryTag) [[unlikely]] {
            cpu.report(
                "wrong-barrier",
                {.fix = "count each uncounted read once, with noc_async_read_inc_num_issued"},
                "the kernel's count of its reads is off by {}, so on the card this barrier "
                "ends too soon or never",
                counters.miscounted_reads);
        }
    }
    if ((flags & (kWritesLeft | kWritesAcknowledged | kPostedWritesLeft)) != 0) {
        covered += ledger.write_sources.fence([&](const UnfencedRanges::Range& range) {
            return is_covered(range) && (flags & flushes_of(range.is_posted, tag)) != 0;
        });
    }
    if (covered == 0) {
        ledger.read_targets.note_idle_barrier(cpu.site(), flags);
        ledger.write_sources.note_idle_barrier(cpu.site(), flags);
    }
    if (cpu.is_ahead()) {
        cpu.now += costs::kBarrier;
        return;
    }
    const Cycles over_at = counters.over_at(flags, tag);
    cpu.note_wait(over_at, {kWaitBarrier, flags});
    cpu.advance_to(std::max(cpu.now, over_at) + costs::kBarrier);
    cpu.tell(&Observer::passed_barrier, flags, tag);
    if (covered != 0 || was_busy) {
        cpu.note_streaming();
    }
}

void barrier(uint32_t flags, uint32_t tag) {
    Processor& cpu = Processor::enter_ahead();
    if (cpu.trial != nullptr) [[unlikely]] {
        flags ^= cpu.other_noc;
        if (cpu.trial->puts_off_barrier(flags, tag)) {
            return;
        }
    }
    wait_at_barrier(cpu, flags, tag);
}

bool try_barrier(uint32_t flags, uint32_t tag) {
    Processor& cpu = Processor::enter();
    flags ^= cpu.other_noc;
    if (tag != kEveryTag) {
        check_tag(cpu, tag);
    }
    cpu.now += costs::kBarrier;
    cpu.catch_up();
    const NocCounters& counters = cpu.transfers.nocs[flags & kOnNoc1];
    if (!counters.settled(flags, tag)) {
        return false;
    }
    if (const Cycles over_at = counters.over_at(flags, tag); over_at > cpu.now) {
        cpu.poll_again_at(over_at);
        return false;
    }
    await_transfers(cpu, flags, tag);
    return true;
}

void set_tag(uint32_t tag, uint32_t flags) {
    Processor& cpu = Processor::enter();
    check_tag(cpu, tag);
    NocCounters& noc = cpu.transfers.nocs[(flags ^ cpu.other_noc) & kOnNoc1];
    ((flags & kWritesLeft) != 0 ? noc.write_tag : noc.read_tag) = tag;
}

void count_reads(int32_t more, uint32_t flags) {
    Processor& cpu = Processor::enter();
    int32_t& count = cpu.transfers.nocs[(flags ^ cpu.other_noc) & kOnNoc1].miscounted_reads;
    count = static_cast<int32_t>(int64_t{count} + more);
}

}  // namespace

void await_transfers(Processor& cpu, uint32_t flags, uint32_t tag) {
    wait_at_barrier(cpu, flags, tag);
}

const DataflowCalls& dataflow_calls() {
    static constexpr DataflowCalls kCalls{&read,      &write,       &read_page, &write_page,
                                          &multicast, &write_word,  &add,       &multicast_add,
                                          &barrier,   &try_barrier, &set_tag,   &count_reads,
                                          &set_state, &with_state};
    return kCalls;
}

}  // namespace sunfleck::blackhole
