// In a checked run: accesses that stay in L1, and so do not fault, but leave the place that they
// were meant for.
//
// An address does not say which buffer it came from. So an access has left its buffer if it begins
// inside and ends outside; if its loop walks over the end; or if it lies close to a buffer
// whose address the kernel has asked for, and in none of those.
#pragma once

#include <memory>
#include <vector>

#include "blackhole/chip/core_image.hpp"
#include "blackhole/chip/observer.hpp"
#include "blackhole/observe/walks.hpp"

namespace sunfleck::blackhole {

class Bounds final : public Observer {
public:
    /// `cores` are all of the system's. On the card, the kernels' code lies between the firmware
    /// and `first_data_address`.
    Bounds(std::span<Tensix* const> cores, uint32_t first_data_address)
        : tensix_(cores), code_end_(first_data_address), cores_(cores.size()) {}

    /// Whether a kernel has been reported for leaving its pages in the buffer at this address. A
    /// race there is then only a symptom.
    bool explains(TileId core, uint32_t address) const;

private:
    /// The first two are a CPU's own, and the next three the local end of its transfers.
    enum Access : uint8_t {
        kLoad,
        kStore,
        kSending,
        kReadingData,
        kReadingZeros,
        kAccesses,
        kFarSource = kAccesses,
        kFarTarget
    };

    struct Range {
        uint32_t first = 0;
        uint32_t end = 0;

        bool holds(uint32_t address, uint32_t bytes) const {
            return address >= first && address + bytes <= end;
        }
    };

    /// Where the latest accesses of one kind have needed no finding, and need none until the CPU's
    /// pages change.
    using Allowed = std::array<Range, 3>;

    struct BufferState {
        /// The latest reserve, and the latest wait.
        uintptr_t reserve = 0;
        uintptr_t wait = 0;
        /// A read into pages that were not reserved, but had never been pushed. It is a mistake
        /// only if the buffer is a queue, which the next push shows.
        uintptr_t early_read = 0;
        uintptr_t early_reserve = 0;
    };

    struct CoreState {
        std::array<std::array<Allowed, kAccesses>, kRoles> allowed;
        /// Made at their first use.
        std::array<std::unique_ptr<Walks>, kRoles> walks;
        /// For the reader, the writer and compute: a bit for each buffer whose address it has.
        std::array<uint64_t, 3> located{};
        uint64_t overrun = 0;
        std::array<BufferState, device::kBuffers> buffers;
    };

    void loaded(std::span<Tensix* const> cores) override;
    void dropping_buffers(Tensix& core) override;
    void finishing(Processor& cpu) override;
    void located_buffer(Processor& cpu, uint32_t id) override;
    void got_pages(Processor& cpu, uint32_t id, bool back, uint32_t pages) override;
    void gave_pages(Processor& cpu, uint32_t id, bool back) override;
    void touching(Processor& cpu, uint32_t address, uint32_t bytes, jit::Probed kind,
                  uintptr_t site) override;
    void issuing(Processor& cpu, Request& request) override;

    /// `site` is 0 for the present call.
    void follow(Processor& cpu, Access access, uint32_t address, uint32_t bytes, uintptr_t site);
    /// Each of these three returns a range round the access in which others need no finding.
    Range judge(Processor& cpu, Access access, uint32_t address, uint32_t bytes, uintptr_t site);
    Range judge_below_buffers(Processor& cpu, Access access, uint32_t address, uint32_t bytes,
                              uintptr_t site) const;
    Range judge_pages(Processor& cpu, Access access, uint32_t id, uint32_t address, uint32_t bytes,
                      uintptr_t site);
    void judge_far_end(Processor& cpu, const Request& request, TileId target) const;
    Walks& walks_of(const Processor& cpu);
    void walk(Processor& cpu, const Walks::Step& step);
    void turn(Processor& cpu, Walks::Step step);
    void report_overrun(Processor& cpu, const Walks::Overrun& overrun) const;
    void forget_allowed(const Processor& cpu, uint32_t id);

    const std::span<Tensix* const> tensix_;
    const uint32_t code_end_;
    std::vector<CoreState> cores_;
};

}  // namespace sunfleck::blackhole
