#include "blackhole/tensix/processor.hpp"

#include <fmt/format.h>

#include <cstring>

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {

Processor::Processor(Tensix& core, const Home& home, Role cpu_role)
    : KernelCpu(home, kRoleNames[static_cast<int>(cpu_role)],
                kRoleTitles[static_cast<int>(cpu_role)], static_cast<unsigned>(cpu_role)),
      tensix(core),
      role(cpu_role),
      interfaces_(role < Role::kUnpack ? std::make_unique<std::array<NocInterface, 2>>()
                                       : nullptr) {}

void Processor::load(KernelCode code, const device::CpuView& facts, const Start& start) {
    constexpr report::Rule kOfTheLedger[] = {"push-before-barrier", "pop-before-flush",
                                             "wrong-barrier",       "transfer-outstanding",
                                             "too-many-requests",   "linked-multicast"};
    transfers = {};
    transfers.is_kept = std::ranges::any_of(kOfTheLedger, [&](report::Rule rule) {
        return severities().of(rule) != report::Severity::kOff;
    });
    ahead = {};
    if (interfaces_ != nullptr) {
        *interfaces_ = {};
    }
    const Change* const change = interfaces_ != nullptr ? tensix.image().change.get() : nullptr;
    trial = change != nullptr ? std::make_unique<Trial>(*this, *change) : nullptr;
    other_noc = change != nullptr ? change->other_noc_roles >> number() & device::kOnNoc1 : 0;
    space_is_labelled_ = false;
    operations_ = 0;
    arguments_ = {facts.arguments, facts.argument_count, facts.common_arguments,
                  facts.common_argument_count};
    KernelCpu::load(std::move(code), start);
    limit_stack(private_bytes_of(role));
    std::memcpy(bytes_at(running_library().view(), sizeof facts), &facts, sizeof facts);
}

// Each library has its own copy of the CPU's view, so that goes along with the call.
uint32_t Processor::call_overlay(uint32_t overlay, bool is_fresh, uint32_t first, uint32_t second) {
    const Overlays* const all = tensix.image().overlays.get();
    const KernelCode* const code =
        all != nullptr && overlay < device::kOverlays ? (*all)[number()][overlay].get() : nullptr;
    if (code == nullptr) {
        fail("not-modelled", "this kernel has no part of overlay {}", overlay);
    }
    const jit::MeteredLibrary& part = *code->library;
    std::byte* const window = addresses().base();
    addresses().add_part(part.data_start(), part.data_end());
    if (is_fresh) {
        part.initialise_data(window);
    }
    spend(costs::kOverlayCall + costs::kLibraryFill * (part.clear_zeroed_data(window) / 4));

    const jit::MeteredLibrary& caller = *enter_library(&part);
    std::memmove(window + part.view(), window + caller.view(), sizeof(device::CpuView));
    const uint32_t result = part.enter(first, second);
    std::memmove(window + caller.view(), window + part.view(), sizeof(device::CpuView));
    enter_library(&caller);
    return result;
}

void Processor::finish() {
    tell(&Observer::finishing);
    if (interfaces_ == nullptr || tensix.is_cancelled()) {
        return;
    }
    for (const bool reads : {true, false}) {
        if (const UnfencedRanges::Range* transfer =
                (reads ? transfers.read_targets : transfers.write_sources).any()) {
            const bool is_plain = transfer->missed_by == 0 && !transfer->is_posted;
            report("transfer-outstanding",
                   {.fix = !is_plain ? fix_for_unfenced(*transfer, reads)
                           : reads   ? "end with noc_async_read_barrier()"
                                     : "end with noc_async_write_barrier()",
                    .site = transfer->site},
                   "the kernel returned with no barrier that covers this transfer");
        }
    }
    for (const NocInterface& each : *interfaces_) {
        each.finish(*this, transfers.write_sources.any() == nullptr);
    }
}

std::string Processor::wait_text() const {
    const auto [kind, object, amount] = wait();
    if (kind == kWaitPages || (kind == kWaitSpace && !space_is_labelled_)) {
        const CircularBuffer& buffer = *tensix.find_buffer(object);
        return fmt::format("{}{} {} in buffer {}, which holds {} of {}", amount,
                           kind == kWaitSpace ? " free" : "", amount == 1 ? "page" : "pages",
                           object, buffer.filled(), buffer.pages);
    }
    switch (kind) {
        case kWaitBarrier:
            return (object & device::kReadsLanded) != 0 ? "its reads to land"
                                                        : "its writes to be acknowledged";
        case kWaitNetwork:
            return "the NoC to take another transfer";
        case kWaitWord:
            return label().is_idle ? text_of(label())
                                   : fmt::format("{} (the word holds {})", text_of(label()),
                                                 uint32_t{tensix.word(object)});
        case kWaitMailbox:
            return "the answer of unpack's wait";
        default:
            return KernelCpu::wait_text();
    }
}

}  // namespace sunfleck::blackhole
