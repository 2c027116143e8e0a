#pragma once

#include "api/dataflow/noc.h"
#include "sunfleck_device/binding_tokens.h"

template <ProgrammableCoreType kCore = ProgrammableCoreType::TENSIX>
class Semaphore {
public:
    FORCE_INLINE explicit Semaphore(uint32_t id) : address_(get_semaphore(id)) {}
    FORCE_INLINE explicit Semaphore(SemaphoreBindingToken token) : Semaphore(token.id) {
        ASSERT(token.scope == SemScope::LOCAL_NONATOMIC);
    }

    FORCE_INLINE uint32_t value() const { return sunfleck::device::common().load_word(address_); }
    FORCE_INLINE void set(uint32_t number) const { noc_semaphore_set(word(), number); }
    FORCE_INLINE void wait(uint32_t number) const { noc_semaphore_wait(word(), number); }
    FORCE_INLINE void wait_min(uint32_t number) const { noc_semaphore_wait_min(word(), number); }
    /// This and `down` are a load and a store: an addition that lands between the two is lost.
    FORCE_INLINE void up(uint32_t amount) const { set(*word() + amount); }
    FORCE_INLINE void down(uint32_t amount) const {
        wait_min(amount);
        set(*word() - amount);
    }

    // The rest act on other cores.

    FORCE_INLINE void up(const Noc& noc, uint32_t x, uint32_t y, uint32_t amount,
                         uint8_t vc = NOC_UNICAST_WRITE_VC) const {
        noc_semaphore_inc(get_noc_addr(x, y, address_), amount, noc.get_noc_id(), vc);
    }
    FORCE_INLINE void inc_multicast(const Noc& noc, uint32_t x0, uint32_t y0, uint32_t x1,
                                    uint32_t y1, uint32_t amount, uint32_t num_dests) const {
        noc_semaphore_inc_multicast(get_noc_multicast_addr(x0, y0, x1, y1, address_), amount,
                                    num_dests, noc.get_noc_id());
    }
    /// Writes this one's value to `target` there.
    FORCE_INLINE void relay_unicast(const Noc& noc, const Semaphore& target, uint32_t x,
                                    uint32_t y) const {
        noc_semaphore_set_remote(address_, get_noc_addr(x, y, target.address_), noc.get_noc_id());
    }
    template <NocOptions kOptions = NocOptions::DEFAULT>
    FORCE_INLINE void relay_multicast(const Noc& noc, const Semaphore& target, uint32_t x0,
                                      uint32_t y0, uint32_t x1, uint32_t y1, uint32_t num_dests,
                                      bool linked = false) const {
        const uint64_t targets = get_noc_multicast_addr(x0, y0, x1, y1, target.address_);
        has_flag(kOptions, NocOptions::MCAST_INCL_SRC)
            ? noc_semaphore_set_multicast_loopback_src(address_, targets, num_dests, linked,
                                                       noc.get_noc_id())
            : noc_semaphore_set_multicast(address_, targets, num_dests, linked, noc.get_noc_id());
    }
    template <NocOptions kOptions = NocOptions::DEFAULT>
    FORCE_INLINE void set_multicast(const Noc& noc, uint32_t x0, uint32_t y0, uint32_t x1,
                                    uint32_t y1, uint32_t num_dests, bool linked = false) const {
        relay_multicast<kOptions>(noc, *this, x0, y0, x1, y1, num_dests, linked);
    }

private:
    volatile uint32_t* word() const { return reinterpret_cast<uint32_t*>(uintptr_t{address_}); }

    uint32_t address_;
};
