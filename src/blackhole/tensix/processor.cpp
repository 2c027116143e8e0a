#include "blackhole/tensix/processor.hpp"

#include <fmt/format.h>

#include <cstring>

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {

Processor::Processor(Tensix& core, const Home& home, Role cpu_role)
    : KernelCpu(home, kRoleNames[static_cast<int>(cpu_role)],
                kRoleTitles[static_cast<int>(cpu_role)], static_cast<unsigned>(cpu_role)),
      tensix(core),
      role(cpu_role) {}

void Processor::load(KernelCode code, const device::CpuView& facts, const Start& start) {
    transfers = {};
    ahead = {};
    space_is_labelled_ = false;
    operations_ = 0;
    const uint32_t view = code.library->address_of("sunfleck_view");
    KernelCpu::load(std::move(code), start);
    std::memcpy(bytes_at(view, sizeof facts), &facts, sizeof facts);
}

void Processor::finish() {
    for (const UnfencedRanges* ranges : {&transfers.read_targets, &transfers.write_sources}) {
        if (const UnfencedRanges::Range* transfer = ranges->any();
            transfer != nullptr && !tensix.is_cancelled()) {
            report("transfer-outstanding", {.site = transfer->site},
                   "the kernel returned with no barrier after this transfer");
        }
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
