// How the race checker, the profiler and the like learn what a card does. The card knows none of
// them: it tells its Observers, and each overrides what it cares about.
//
// Events of a CPU or a tile come on whichever worker runs that tile, and the others on the host's
// thread, between rounds. An observer that shares state among tiles must lock it, or have the
// system use one worker.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "base/assert.hpp"
#include "blackhole/chip/costs.hpp"
#include "blackhole/chip/topology.hpp"
#include "jit/probes.hpp"
#include "sim/cpu.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

class Cluster;
class KernelCpu;
class Processor;
class Tensix;
struct Delivery;
struct Request;

class Observer {
public:
    virtual ~Observer() = default;

    // The host.

    /// These cores have been loaded, and have not run yet.
    virtual void loaded(std::span<Tensix* const> /*cores*/) {}
    /// They are about to be halted. Their kernels and buffers are still there.
    virtual void halting(std::span<Tensix* const> /*cores*/) {}
    /// The last core has been halted, and time begins again at 0.
    virtual void run_ended() {}

    /// A task of this core has been given up, and all that its CPUs have done so far is over.
    virtual void gathered(Tensix& /*core*/) {}
    /// It is about to lay out other buffers.
    virtual void dropping_buffers(Tensix& /*core*/) {}
    /// The same as `loaded` and `halting`, for the program of an X280 cluster.
    virtual void started(Cluster& /*cluster*/) {}
    virtual void stopping(Cluster& /*cluster*/) {}
    /// The host, or the dispatcher, reads or writes these bytes of a bank during the run.
    virtual void host_touching(TileId /*bank*/, uint32_t /*address*/, uint32_t /*bytes*/,
                               bool /*writes*/) {}

    // Any CPU.

    /// It has slept from `start` to `end`, or is about to wait that long for a time stamp. `what`
    /// is the label of a wait that brings its own.
    virtual void waited(KernelCpu& /*cpu*/, const sim::Wait& /*wait*/, const char* /*what*/,
                        Cycles /*start*/, Cycles /*end*/) {}
    /// It opens a profiler zone, or with null closes the innermost.
    virtual void entered_zone(KernelCpu& /*cpu*/, const char* /*name*/) {}

    // A Tensix CPU, after the call has taken effect.

    /// It has got `pages` pages at the back (a reserve) or at the front (a wait).
    virtual void got_pages(Processor& /*cpu*/, uint32_t /*id*/, bool /*back*/, uint32_t /*pages*/) {
    }
    /// A push at the back, or a pop.
    virtual void gave_pages(Processor& /*cpu*/, uint32_t /*id*/, bool /*back*/) {}
    /// Its kernel has returned.
    virtual void finishing(Processor& /*cpu*/) {}
    /// It has been told where a buffer is.
    virtual void located_buffer(Processor& /*cpu*/, uint32_t /*id*/) {}
    /// It says that the host has set these bytes of L1 aside for it.
    virtual void named_scratch(Processor& /*cpu*/, uint32_t /*address*/, uint32_t /*bytes*/) {}
    /// Its wait for a word has passed. `saw_word` is for every other look at one.
    virtual void awaited_word(Processor& /*cpu*/, uint32_t /*address*/, device::Until /*test*/,
                              uint32_t /*value*/) {}
    virtual void saw_word(Processor& /*cpu*/, uint32_t /*address*/) {}
    virtual void sent_mail(Processor& /*cpu*/, uint32_t /*slot*/) {}
    virtual void got_mail(Processor& /*cpu*/, uint32_t /*slot*/) {}
    /// Math has committed this section of Dst, or pack has got it.
    virtual void passed_dst(Processor& /*cpu*/, uint32_t /*section*/) {}
    virtual void passed_barrier(Processor& /*cpu*/, uint32_t /*flags*/, uint32_t /*tag*/) {}

    // A Tensix CPU, before the call takes effect.

    virtual void storing_word(Processor& /*cpu*/, uint32_t /*address*/, uint32_t /*value*/) {}
    /// Its `invalidate_l1_cache()`, in a kernel that was built with probes.
    virtual void invalidating(Processor& /*cpu*/) {}
    /// A load or store of L1 at `site`. Only kernels that were built with probes tell of these.
    virtual void touching(Processor& /*cpu*/, uint32_t /*address*/, uint32_t /*bytes*/,
                          jit::Probed /*kind*/, uintptr_t /*site*/) {}
    /// The unpacker reads these bytes of L1, or the packer writes them.
    virtual void unit_touching(Processor& /*cpu*/, uint32_t /*address*/, uint32_t /*bytes*/) {}
    /// The observer may make the request later.
    virtual void issuing(Processor& /*cpu*/, Request& /*request*/) {}

    // An X280 core.

    /// A load or store at `site`, of its cluster's own memory or, through the cache, of a bank.
    virtual void thread_touching(KernelCpu& /*cpu*/, TileId /*tile*/, uint32_t /*address*/,
                                 uint32_t /*bytes*/, jit::Probed /*kind*/, uintptr_t /*site*/) {}
    /// It writes to a bank past every cache.
    virtual void pushing(KernelCpu& /*cpu*/, TileId /*bank*/, uint32_t /*address*/,
                         uint32_t /*bytes*/) {}
    /// Its cluster's cache writes back and drops the lines that cover these bytes.
    virtual void flushed(KernelCpu& /*cpu*/, TileId /*bank*/, uint32_t /*address*/,
                         uint32_t /*bytes*/) {}
    /// It hands something to a cluster, or takes something from one. Besides channel 0, which the
    /// cluster's mail and writes share, a channel is for whatever its users agree on.
    virtual void gave_to(KernelCpu& /*cpu*/, TileId /*cluster*/, unsigned /*channel*/) {}
    virtual void took_from(KernelCpu& /*cpu*/, TileId /*cluster*/, unsigned /*channel*/) {}
    /// One cluster's host code passes something on to another's, on channel 0.
    virtual void relayed(TileId /*from*/, TileId /*to*/) {}

    // The NoC.

    /// A packet holds this link to another card for `length` sixteenths of a cycle.
    virtual void crossed(unsigned /*to_card*/, unsigned /*link*/, uint32_t /*bytes*/,
                         uint64_t /*length*/) {}

    /// A link is held so much longer, because a packet has had to stop for it.
    virtual void stalled(unsigned /*noc*/, unsigned /*link*/, uint64_t /*length*/) {}
    /// A request or a write holds the one channel that those share, at each of these links.
    virtual void took_channels(unsigned /*noc*/, std::span<const uint16_t> /*links*/,
                               uint64_t /*length*/) {}
    /// A packet holds each of these links for `length` sixteenths of a cycle.
    virtual void routed(unsigned /*noc*/, std::span<const uint16_t> /*links*/,
                        uint64_t /*length*/) {}
    /// Packets come in the order of their departure.
    virtual void departed(const Request& /*request*/, Cycles /*departure*/, Cycles /*arrival*/) {}
    virtual void landing(TileId /*tile*/, const Delivery& /*delivery*/) {}
};

/// A few observers, which hear of each event in their order. With none, an event costs one test.
class Observers {
public:
    bool empty() const { return list_[0] == nullptr; }
    void add(Observer& observer) {
        const auto free = std::find(list_.begin(), list_.end(), nullptr);
        SUNFLECK_ASSERT(free != list_.end());
        *free = &observer;
    }

    template <class... Parameters, class... Arguments>
    [[gnu::always_inline]] void tell(void (Observer::*event)(Parameters...),
                                     Arguments&&... arguments) const {
        if (list_[0] != nullptr) [[unlikely]] {
            for (size_t index = 0; index < list_.size() && list_[index] != nullptr; ++index) {
                (list_[index]->*event)(arguments...);
            }
        }
    }

private:
    std::array<Observer*, 5> list_{};
};

}  // namespace sunfleck::blackhole
