#include "blackhole/tensix/noc_interface.hpp"

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

using namespace device;

constexpr uint32_t kFlagsOfState = kPosted | 7 * kFirstChannel;

constexpr TileId kEveryCore = UINT16_MAX;

constexpr uint64_t tile_in(uint64_t address) { return address >> 36 << 36; }

}  // namespace

void NocInterface::set_state(bool writes, const Registers& registers) {
    const uint32_t bytes = registers.bytes == kBytesOfState ? held_[writes].bytes : registers.bytes;
    held_[writes] = meant_[writes] = {registers.address, registers.site, bytes, registers.flags};
}

NocInterface::Registers NocInterface::use_state(Processor& cpu, bool writes,
                                                const Registers& call) {
    Registers& held = held_[writes];
    const Registers& meant = meant_[writes];
    const char* const kind = writes ? "write" : "read";
    const bool takes_length = call.bytes == kBytesOfState;
    if (held.site == 0) {
        cpu.fail("stale-state",
                 "a {} takes its tile from the command buffer, which nothing has filled in; call "
                 "its _set_state first",
                 kind);
    }
    const char* const differs = tile_in(held.address) != tile_in(meant.address) ? "tile"
                                : takes_length && held.bytes != meant.bytes     ? "length"
                                : writes && ((held.flags ^ meant.flags) & kFlagsOfState) != 0
                                    ? "flags"
                                    : nullptr;
    if (differs != nullptr) {
        cpu.report("stale-state",
                   {.fix = meant.site == 0 ? "call its _set_state first" : "",
                    .earlier_cpu = &cpu,
                    .earlier_site = held.site},
                   "a {0} with state gets the {1} of another {0}, since all {0}s on a NoC share "
                   "one command buffer",
                   kind, differs);
    } else if (writes && ((held.flags ^ call.flags) & kPosted) != 0) {
        cpu.report("stale-state",
                   {.fix = "give both calls the same `posted`",
                    .earlier_cpu = &cpu,
                    .earlier_site = held.site},
                   "only one of a write and its state is posted, so the card miscounts it");
    }
    if (!takes_length && call.bytes != held.bytes) {
        held.bytes = call.bytes;
        held.site = differs != nullptr ? held.site : call.site;
    }
    // To follow the card after a multicast would only end the run with a second finding.
    const uint64_t tile = tile_in((held.address >> 48 & 0xFFF) != 0 ? meant.address : held.address);
    return {tile | call.address, call.site, held.bytes, call.flags | (held.flags & kFlagsOfState)};
}

// Data for a core's buffer is in safe hands once a signal has followed it, since that core will
// wait.
void NocInterface::note_change(const Processor& cpu, const Request& request, uint32_t bytes,
                               uintptr_t site) {
    const bool signals = bytes <= kLargestSignal;
    const TileId target = request.is_multicast ? kEveryCore : request.target;
    if (signals && (target == data_.target || target == kEveryCore || data_.target == kEveryCore)) {
        data_.site = 0;
    }
    word_site_ = request.kind == Request::Kind::kWriteWord ? site : word_site_;
    if ((request.flags & kPosted) != 0) {
        return;
    }
    if (request.kind == Request::Kind::kAdd) {
        addition_site_ = site;
    } else if (cpu.tensix.memories.l1_tensors.find(request.remote) != nullptr) {
        note_result(request, site);
    } else if (!signals) {
        data_ = {site, target, request.tag};
    }
}

void NocInterface::follow_chain(Processor& cpu, const Request& request, uintptr_t site) {
    if (chain_.site != 0 &&
        (request.lane() != chain_.lane || request.rectangle != chain_.rectangle)) {
        cpu.report("linked-multicast", {.earlier_cpu = &cpu, .earlier_site = chain_.site},
                   "the request after a linked multicast goes to other cores, or in another "
                   "channel, which stops NoC {}",
                   request.noc());
    }
    chain_ =
        (request.flags & kLinked) != 0 ? Chain{site, request.rectangle, request.lane()} : Chain{};
}

void NocInterface::pass_tagged(Processor& cpu, uint32_t flags, uint32_t tag) {
    for (const bool reads : {false, true}) {
        if ((flags & (reads ? kReadsLanded : kWritesAcknowledged)) == 0) {
            continue;
        }
        if (tag == kEveryTag) {
            requests_[reads] = {};
        } else if (const uint32_t count = std::exchange(requests_[reads][tag], 0);
                   count > kMostOfOneTag) {
            cpu.report("too-many-requests", {.earlier_cpu = &cpu, .earlier_site = crowded_at_[tag]},
                       "{} {} with id {} may be in flight at once. Their count has 8 bits, so this "
                       "barrier can pass too soon",
                       count, reads ? "reads" : "writes", tag);
        }
    }
}

void NocInterface::finish(Processor& cpu, bool has_flushed) const {
    if (chain_.site != 0) {
        cpu.report("linked-multicast",
                   {.fix = "send the last multicast without `linked`", .site = chain_.site},
                   "the kernel returned after this linked multicast, whose path stays reserved");
    }
    if (addition_site_ != 0) {
        cpu.report("transfer-outstanding",
                   {.fix = "end with noc_async_atomic_barrier() or noc_async_full_barrier(), on "
                           "the increment's NoC: the other barriers do not count increments",
                    .site = addition_site_},
                   "the kernel returned before this increment was acknowledged");
    }
    if (word_site_ != 0) {
        cpu.report("transfer-outstanding",
                   {.fix = "end with noc_async_write_barrier()", .site = word_site_},
                   "the kernel returned with no barrier after this inline write");
    } else if (const uintptr_t site =
                   results_ != 0 ? result_sites_[std::countr_zero(results_)] : data_.site;
               site != 0 && has_flushed) {
        cpu.report("transfer-outstanding",
                   {.fix = "end with noc_async_write_barrier(), on the write's NoC: a flush does "
                           "not wait for it to land",
                    .site = site},
                   "the kernel returned before this write had landed, so the next reader may get "
                   "there first");
    }
}

}  // namespace sunfleck::blackhole
