// Transfers between objects. Each end is an object and a few numbers, and `noc_traits_t` of its
// type makes an address of the two.
#pragma once

#include "api/dataflow/dataflow_api.h"
#include "api/tensor/accessor_tuples.h"
#include "noc/noc_parameters.h"
#include "sunfleck_device/noc_registers.h"

enum class NocOptions : uint32_t {
    DEFAULT = 0,
    TXN_ID = 1,
    POSTED = 2,
    CUSTOM_VC = 4,
    MCAST_INCL_SRC = 8,
    INLINE_L1 = 16,
    INLINE_REG = 32,
};

constexpr NocOptions operator|(NocOptions first, NocOptions second) {
    return NocOptions{static_cast<uint32_t>(first) | static_cast<uint32_t>(second)};
}
constexpr bool has_flag(NocOptions options, NocOptions flag) {
    return (static_cast<uint32_t>(options) & static_cast<uint32_t>(flag)) != 0;
}

struct NocOptVals {
    uint32_t vc = NOC_UNICAST_WRITE_VC;
    uint32_t trid = 0;
};

template <class End>
struct noc_traits_t;

class Noc {
    static constexpr uint32_t kAnySize = NOC_MAX_BURST_SIZE + 1;

    template <class End>
    using From = typename noc_traits_t<End>::src_args_type;
    template <class End>
    using To = typename noc_traits_t<End>::dst_args_type;
    template <class End>
    using ToMany = typename noc_traits_t<End>::dst_args_mcast_type;

public:
    enum class AddressType { NOC, LOCAL_L1 };
    static constexpr uint32_t INVALID_TXN_ID = ~uint32_t{0};

    constexpr Noc() = default;
    constexpr explicit Noc(uint8_t noc) : noc_(noc) {}

    constexpr uint8_t get_noc_id() const { return noc_; }
    FORCE_INLINE bool is_local_bank(uint32_t x, uint32_t y) const {
        return x == my_x[noc_] && y == my_y[noc_];
    }
    FORCE_INLINE bool is_local_addr(uint64_t address) const {
        return address >> 36 == get_noc_addr(0, noc_) >> 36;
    }

    template <NocOptions kOptions = NocOptions::DEFAULT, uint32_t kMostBytes = kAnySize,
              bool kTraced = true, class Source, class Target>
    FORCE_INLINE void async_read(const Source& source, const Target& target, uint32_t bytes,
                                 const From<Source>& from, const To<Target>& to,
                                 const NocOptVals& values = {}) const {
        take_read_id<kOptions>(values);
        const uint64_t remote = remote_source(source, from);
        const uint32_t options =
            flags<kOptions, kMostBytes>(values) |
            (has_flag(kOptions, NocOptions::TXN_ID) ? sunfleck::device::kThrottled : 0U);
        if constexpr (sunfleck::device::PageSource<Source>) {
            sunfleck::device::dataflow().read_page(remote, local_target(target, to), bytes, options,
                                                   source.bank_base_address, from.page_id);
        } else {
            sunfleck::device::dataflow().read(remote, local_target(target, to), bytes, options);
        }
    }

    template <NocOptions kOptions = NocOptions::DEFAULT, uint32_t kMostBytes = kAnySize,
              class Source>
    FORCE_INLINE void set_async_read_state(const Source& source, uint32_t bytes,
                                           const From<Source>& from,
                                           const NocOptVals& values = {}) const {
        noc_async_read_one_packet_set_state<has_flag(kOptions, NocOptions::CUSTOM_VC)>(
            remote_source(source, from), bytes, values.vc, noc_);
        take_read_id<kOptions>(values);
    }

    /// The tile is that of the state, and for one packet so is the size.
    template <NocOptions kOptions = NocOptions::DEFAULT, uint32_t kMostBytes = kAnySize,
              class Source, class Target>
    FORCE_INLINE void async_read_with_state(const Source& source, const Target& target,
                                            uint32_t bytes, const From<Source>& from,
                                            const To<Target>& to,
                                            const NocOptVals& values = {}) const {
        const auto address = static_cast<uint32_t>(remote_source(source, from));
        if constexpr (kMostBytes < kAnySize) {
            noc_async_read_one_packet_with_state(address, local_target(target, to), values.vc,
                                                 noc_);
        } else {
            noc_async_read_with_state(address, local_target(target, to), bytes, noc_);
        }
    }

    template <NocOptions kOptions = NocOptions::DEFAULT, uint32_t kMostBytes = kAnySize,
              bool kTraced = true, class Source, class Target>
    FORCE_INLINE void async_write(const Source& source, const Target& target, uint32_t bytes,
                                  const From<Source>& from, const To<Target>& to,
                                  const NocOptVals& values = {}) const {
        take_write_id<kOptions>(values);
        const uint64_t remote = remote_target(target, to);
        if constexpr (sunfleck::device::PageSource<Target>) {
            sunfleck::device::dataflow().write_page(local_source(source, from), remote, bytes,
                                                    flags<kOptions, kMostBytes>(values),
                                                    target.bank_base_address, to.page_id);
        } else {
            sunfleck::device::dataflow().write(local_source(source, from), remote, bytes,
                                               flags<kOptions, kMostBytes>(values));
        }
    }

    template <NocOptions kOptions = NocOptions::DEFAULT, uint32_t kMostBytes = kAnySize,
              bool kTraced = true, class Source, class Target>
    FORCE_INLINE void async_write_multicast(const Source& source, const Target& target,
                                            uint32_t bytes, uint32_t num_dests,
                                            const From<Source>& from, const ToMany<Target>& to,
                                            bool linked = false) const {
        static_assert(!has_flag(kOptions, NocOptions::TXN_ID | NocOptions::POSTED),
                      "a multicast takes neither TXN_ID nor POSTED");
        sunfleck::device::dataflow().multicast(
            local_source(source, from),
            noc_traits_t<Target>::template dst_addr_mcast<AddressType::NOC>(target, *this, to),
            bytes, num_dests,
            flags<kOptions, kMostBytes>({}) | sunfleck::device::flags(0, false, linked));
    }

    template <NocOptions kOptions = NocOptions::DEFAULT, uint32_t kMostBytes = kAnySize,
              class Target>
    FORCE_INLINE void set_async_write_state(const Target& target, uint32_t bytes,
                                            const To<Target>& to,
                                            const NocOptVals& values = {}) const {
        noc_async_write_one_packet_set_state<has_flag(kOptions, NocOptions::POSTED)>(
            remote_target(target, to), bytes, noc_, vc_of<kOptions>(values));
    }

    template <NocOptions kOptions = NocOptions::DEFAULT, uint32_t kMostBytes = kAnySize,
              class Source, class Target>
    FORCE_INLINE void async_write_with_state(const Source& source, const Target& target,
                                             uint32_t bytes, const From<Source>& from,
                                             const To<Target>& to,
                                             const NocOptVals& values = {}) const {
        take_write_id<kOptions>(values);
        constexpr bool kPosted = has_flag(kOptions, NocOptions::POSTED);
        const auto address = static_cast<uint32_t>(remote_target(target, to));
        if constexpr (kMostBytes < kAnySize) {
            noc_async_write_one_packet_with_state<kPosted>(local_source(source, from), address,
                                                           noc_);
        } else {
            noc_async_write_with_state<kPosted>(local_source(source, from), address, bytes, noc_);
        }
    }

    template <NocOptions kOptions = NocOptions::DEFAULT, class Target>
    FORCE_INLINE void inline_dw_write(const Target& target, uint32_t value, const To<Target>& to,
                                      uint8_t byte_enable = 0xF,
                                      const NocOptVals& values = {}) const {
        sunfleck::device::dataflow().write_word(remote_target(target, to), value, byte_enable,
                                                flags<kOptions>(values));
    }

    /// In L1, by reads of the core's own zeros.
    template <class Target>
    FORCE_INLINE void async_write_zeros(const Target& target, uint32_t bytes,
                                        const To<Target>& to = {}) const {
        const uint32_t first = local_target(target, to);
        for (uint32_t done = 0; done < bytes; done += MEM_ZEROS_SIZE) {
            noc_async_read(get_noc_addr(MEM_ZEROS_BASE, noc_), first + done,
                           bytes - done < MEM_ZEROS_SIZE ? bytes - done : MEM_ZEROS_SIZE, noc_);
        }
    }
    /// In a tensor, from the start of `zeros`, which must hold that many or a packet's worth.
    template <class Args, class Source>
    FORCE_INLINE void async_write_zeros(const TensorAccessor<Args>& target, uint32_t bytes,
                                        const To<TensorAccessor<Args>>& to,
                                        const Source& zeros) const {
        for (uint32_t done = 0; done < bytes; done += NOC_MAX_BURST_SIZE) {
            noc_async_write(local_source(zeros, {}), remote_target(target, to) + done,
                            bytes - done < NOC_MAX_BURST_SIZE ? bytes - done : NOC_MAX_BURST_SIZE,
                            noc_);
        }
    }
    FORCE_INLINE void write_zeros_l1_barrier() const { noc_async_read_barrier(noc_); }
    FORCE_INLINE void write_zeros_dram_barrier() const { noc_async_write_barrier(noc_); }

    template <NocOptions kOptions = NocOptions::DEFAULT>
    FORCE_INLINE void async_read_barrier(const NocOptVals& values = {}) const {
        noc_async_read_barrier_with_trid(tag_of<kOptions>(values), noc_);
    }
    FORCE_INLINE bool is_read_trid_flushed(uint32_t id) const {
        return ncrisc_noc_read_with_transaction_id_flushed(noc_, id);
    }
    template <NocOptions kOptions = NocOptions::DEFAULT>
    FORCE_INLINE void async_write_barrier(const NocOptVals& values = {}) const {
        noc_async_write_barrier_with_trid(tag_of<kOptions>(values), noc_);
    }
    template <NocOptions kOptions = NocOptions::DEFAULT>
    FORCE_INLINE void async_writes_flushed(const NocOptVals& values = {}) const {
        has_flag(kOptions, NocOptions::POSTED)
            ? noc_async_posted_writes_flushed(noc_)
            : noc_async_write_flushed_with_trid(tag_of<kOptions>(values), noc_);
    }
    FORCE_INLINE void async_atomic_barrier() const { noc_async_atomic_barrier(noc_); }
    FORCE_INLINE void async_full_barrier() const { noc_async_full_barrier(noc_); }

private:
    template <NocOptions kOptions>
    static constexpr uint32_t vc_of(const NocOptVals& values) {
        return has_flag(kOptions, NocOptions::CUSTOM_VC) ? values.vc : NOC_UNICAST_WRITE_VC;
    }
    template <NocOptions kOptions>
    static constexpr uint32_t tag_of(const NocOptVals& values) {
        return has_flag(kOptions, NocOptions::TXN_ID) ? values.trid : sunfleck::device::kEveryTag;
    }

    template <NocOptions kOptions, uint32_t kMostBytes = kAnySize>
    FORCE_INLINE uint32_t flags(const NocOptVals& values) const {
        using namespace sunfleck::device;
        return sunfleck::device::flags(noc_, has_flag(kOptions, NocOptions::POSTED)) |
               (has_flag(kOptions, NocOptions::MCAST_INCL_SRC) ? kLoopback : 0U) |
               channel(vc_of<kOptions>(values)) | kPacketFlag<kMostBytes>;
    }

    template <NocOptions kOptions>
    FORCE_INLINE void take_read_id(const NocOptVals& values) const {
        if constexpr (has_flag(kOptions, NocOptions::TXN_ID)) {
            noc_async_read_set_trid(values.trid, noc_);
        }
    }

    template <NocOptions kOptions>
    FORCE_INLINE void take_write_id(const NocOptVals& values) const {
        if constexpr (has_flag(kOptions, NocOptions::TXN_ID)) {
            noc_async_write_set_trid(values.trid, noc_);
        }
    }

    template <class End>
    FORCE_INLINE uint64_t remote_source(const End& end, const From<End>& from) const {
        return noc_traits_t<End>::template src_addr<AddressType::NOC>(end, *this, from);
    }
    template <class End>
    FORCE_INLINE uint64_t remote_target(const End& end, const To<End>& to) const {
        return noc_traits_t<End>::template dst_addr<AddressType::NOC>(end, *this, to);
    }
    template <class End>
    FORCE_INLINE uint32_t local_source(const End& end, const From<End>& from) const {
        return noc_traits_t<End>::template src_addr<AddressType::LOCAL_L1>(end, *this, from);
    }
    template <class End>
    FORCE_INLINE uint32_t local_target(const End& end, const To<End>& to) const {
        return noc_traits_t<End>::template dst_addr<AddressType::LOCAL_L1>(end, *this, to);
    }

    uint8_t noc_ = noc_index;
};

#include "sunfleck_device/noc_ends.h"
