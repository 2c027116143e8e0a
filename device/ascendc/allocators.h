// What hands out a core's memories: TPipe, the pools within it, and LocalMemAllocator.
#pragma once

#include "ascendc/buffers.h"

namespace sunfleck::ascend::detail {

/// A stretch of one memory, and the buffers in it. TBufPool and users' own pools are built on it.
template <uint32_t kMostBuffers>
class Pool {
public:
    Pool() = default;
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool() { clear({}); }

    void place(uint32_t address, uint32_t bytes) {
        start = next = address;
        length = bytes;
    }
    /// Returns the address.
    uint32_t take(uint64_t bytes, const char* name, Site site) {
        if (next - start + bytes > length) {
            reject({name, "the TBufPool has no room for it", "out-of-range"}, site);
        }
        const uint32_t address = next;
        next += static_cast<uint32_t>(bytes);
        return address;
    }
    void clear(Site site) {
        buffers.clear("Reset", site);
        next = start;
    }

    BufferList<kMostBuffers> buffers;
    uint32_t start = 0;
    uint32_t length = 0;
    uint32_t next = 0;
};

template <class Sharer, class Owner>
bool share_pool(Sharer& sharer, uint32_t bytes, const Owner& owner, Site site) {
    if (in_whole_units(bytes) > owner.sunfleck_pool.length) {
        reject({"InitBufPool", "it is larger than the pool that it shares", "out-of-range"}, site);
    }
    sharer.sunfleck_pool.place(owner.sunfleck_pool.start, owner.sunfleck_pool.length);
    return true;
}

}  // namespace sunfleck::ascend::detail

/// In a class of the user's, makes it a pool whose InitBuffer the user writes.
#define EXTERN_IMPL_BUFPOOL(Class, kWhere, kBuffers)                                             \
public:                                                                                          \
    static constexpr ::AscendC::TPosition poolPos = kWhere;                                      \
    void Init() { sunfleck_pool.place(0, 0); }                                                   \
    void Reset(::AscendC::detail::Site site = ::AscendC::detail::Site::here()) {                 \
        sunfleck_pool.clear(site);                                                               \
    }                                                                                            \
    ::AscendC::TBufHandle GetBufHandle(                                                          \
        uint8_t index, ::AscendC::detail::Site site = ::AscendC::detail::Site::here()) {         \
        return sunfleck_pool.buffers.handle(index, site);                                        \
    }                                                                                            \
    uint32_t GetCurAddr() const { return sunfleck_pool.next; }                                   \
    void SetCurAddr(uint32_t address) { sunfleck_pool.next = address; }                          \
    uint8_t GetCurBufSize() const { return static_cast<uint8_t>(sunfleck_pool.buffers.size()); } \
    void SetCurBufSize(uint8_t count,                                                            \
                       ::AscendC::detail::Site site = ::AscendC::detail::Site::here()) {         \
        sunfleck_pool.buffers.resize(count, site);                                               \
    }                                                                                            \
    ::AscendC::detail::Pool<kBuffers> sunfleck_pool

namespace AscendC {

/// A part of a memory whose buffers can be dropped together, with Reset, and given out again.
template <TPosition kWhere, uint32_t kBuffers = 4>
class TBufPool {
    using Site = detail::Site;

public:
    template <class Queue>
    bool InitBuffer(Queue& queue, uint8_t count, uint32_t bytes, Site site = Site::here()) {
        static_assert(detail::space_of(Queue::kPosition) == detail::space_of(kWhere),
                      "the buffer and its pool must be in one memory");
        const uint32_t address =
            sunfleck_pool.take(count * detail::in_whole_units(bytes), "InitBuffer", site);
        sunfleck_pool.buffers.give(queue, count, address, bytes, site);
        return true;
    }
    template <TPosition kAt>
    bool InitBuffer(TBuf<kAt>& buffer, uint32_t bytes, Site site = Site::here()) {
        return InitBuffer(buffer, 1, bytes, site);
    }

    template <class Inner>
    bool InitBufPool(Inner& pool, uint32_t bytes, Site site = Site::here()) {
        const auto whole = static_cast<uint32_t>(detail::in_whole_units(bytes));
        pool.sunfleck_pool.place(sunfleck_pool.take(whole, "InitBufPool", site), whole);
        return true;
    }
    /// `pool` lies where `shared` does.
    template <class Inner, class Shared, auto = Shared::poolPos>
    bool InitBufPool(Inner& pool, uint32_t bytes, Shared& shared, Site site = Site::here()) {
        return detail::share_pool(pool, bytes, shared, site);
    }

    EXTERN_IMPL_BUFPOOL(TBufPool, kWhere, kBuffers);
};

/// Hands out a core's memories from address 0 upwards, and the ids of its flags. Constructing one
/// makes it the current one. On a cube core it holds M_MTE1 ids 0 to 2 set until it is destroyed.
class TPipe : public detail::EventIds {
    using Site = detail::Site;

public:
    TPipe(Site site = Site::here()) {
        InitSocState();
        Init(site);
    }
    /// A copy knows which space is taken, but holds no flag and is not the current one.
    TPipe(const TPipe& other) : EventIds(other) {
        __builtin_memcpy(used_, other.used_, sizeof used_);
    }
    TPipe& operator=(const TPipe&) = delete;
    ~TPipe() {
        if (is_live_) {
            Destroy(made_at_);
        }
        void*& current = detail::current_core().current_pipe();
        current = current == static_cast<EventIds*>(this) ? nullptr : current;
    }

    void Init(Site site = Site::here()) {
        if (is_live_) {
            DestroyWithoutPipeAll(site);
        }
        forget_all();
        void*& current = detail::current_core().current_pipe();
        if (const auto* other = static_cast<TPipe*>(static_cast<EventIds*>(current));
            other != nullptr && other->is_live_) {
            detail::issue(
                detail::op::Rejection{
                    "TPipe",
                    "another TPipe is in use, and both hand out the same addresses and event ids",
                    "second-tpipe", "the other TPipe", other->made_at_, true},
                site);
        }
        current = static_cast<EventIds*>(this);
        is_live_ = true;
        made_at_ = site;
        if (detail::current_core().identity().type == AIC) {
            for (detail::HeldFlag& flag : held_) {
                flag.set(HardEvent::M_MTE1, "TPipe", site);
            }
        }
    }

    template <class Queue>
    bool InitBuffer(Queue& queue, uint8_t count, uint32_t bytes, Site site = Site::here()) {
        const uint32_t address =
            take_space(Queue::kPosition, count * detail::in_whole_units(bytes), site);
        buffers_.give(queue, count, address, bytes, site);
        return true;
    }
    template <TPosition kWhere>
    bool InitBuffer(TBuf<kWhere>& buffer, uint32_t bytes, Site site = Site::here()) {
        const uint32_t address = take_space(kWhere, detail::in_whole_units(bytes), site);
        buffer.InitBufHandle(this, 0, nullptr, address, bytes);
        return true;
    }

    template <class Pool>
    bool InitBufPool(Pool& pool, uint32_t bytes, Site site = Site::here()) {
        const uint64_t whole = detail::in_whole_units(bytes);
        pool.sunfleck_pool.place(take_space(Pool::poolPos, whole, site),
                                 static_cast<uint32_t>(whole));
        return true;
    }
    /// `pool` lies where `shared` does.
    template <class Pool, class Shared, auto = Shared::poolPos>
    bool InitBufPool(Pool& pool, uint32_t bytes, Shared& shared, Site site = Site::here()) {
        return detail::share_pool(pool, bytes, shared, site);
    }

    template <HardEvent kEvent>
    TEventID AllocEventID(Site site = Site::here()) {
        return take(kEvent, "AllocEventID", site);
    }
    template <HardEvent kEvent>
    void ReleaseEventID(TEventID id) {
        release(kEvent, id);
    }
    /// An id that is free now. It is not reserved.
    TEventID FetchEventID(HardEvent event, Site site = Site::here()) const {
        return lowest_free(event, "FetchEventID", site);
    }
    template <HardEvent kEvent>
    TEventID FetchEventID(Site site = Site::here()) const {
        return FetchEventID(kEvent, site);
    }

    /// Waits for the freed buffers, and then has all its space again.
    void Reset(Site site = Site::here()) {
        buffers_.clear("Reset", site);
        InitSocState();
        __builtin_memset(used_, 0, sizeof used_);
    }
    void DestroyWithoutPipeAll(Site site = Site::here()) {
        buffers_.clear("Destroy", site);
        for (detail::HeldFlag& flag : held_) {
            flag.wait("Destroy", site);
        }
        is_live_ = false;
    }
    /// Also drains every pipe. Views stay valid.
    void Destroy(Site site = Site::here()) {
        DestroyWithoutPipeAll(site);
        PipeBarrier<PIPE_ALL>(site);
    }

private:
    template <class T, TPosition kWhere>
    friend bool PopStackBuffer(LocalTensor<T>& rest);

    void forget_all() {
        static_cast<EventIds&>(*this) = {};
        __builtin_memset(used_, 0, sizeof used_);
    }

    uint32_t take_space(TPosition position, uint64_t bytes, Site site) {
        const detail::Space space = detail::space_of(position);
        uint32_t& used = used_[static_cast<int>(space)];
        detail::issue(detail::op::Reserve{space, used + bytes}, site);
        const uint32_t address = used;
        used += static_cast<uint32_t>(bytes);
        return address;
    }

    uint32_t used_[static_cast<int>(detail::Space::kNone) + 1] = {};
    detail::BufferList<64> buffers_;
    detail::HeldFlag held_[3];
    bool is_live_ = false;
    Site made_at_;
};

/// Hands out one memory from address 0 upwards, with no flags.
template <Hardware kMemory = Hardware::UB>
class LocalMemAllocator {
    using Site = detail::Site;

public:
    uint32_t GetCurAddr() const { return next_; }

    template <TPosition kWhere, class T>
    LocalTensor<T> Alloc(uint32_t count, Site site = Site::here()) {
        constexpr detail::Space kSpace = detail::space_of(kWhere);
        static_assert(kSpace == detail::space_of(usual_position()),
                      "the position is not in this allocator's memory");
        const uint64_t bytes = detail::bytes_of<T>(count);
        const uint64_t end = next_ + detail::in_whole_units(bytes);
        detail::issue(detail::op::Reserve{kSpace, end}, site);
        const LocalTensor<T> tensor(
            detail::address_of(kWhere, next_, static_cast<uint32_t>(bytes)));
        next_ = static_cast<uint32_t>(end);
        return tensor;
    }
    template <TPosition kWhere, class T, uint32_t kCount>
    LocalTensor<T> Alloc(Site site = Site::here()) {
        return Alloc<kWhere, T>(kCount, site);
    }
    template <class T>
    LocalTensor<T> Alloc(uint32_t count, Site site = Site::here()) {
        return Alloc<usual_position(), T>(count, site);
    }
    template <class T, uint32_t kCount>
    LocalTensor<T> Alloc(Site site = Site::here()) {
        return Alloc<T>(kCount, site);
    }

private:
    static constexpr TPosition usual_position() {
        using P = TPosition;
        constexpr P kByMemory[] = {P::GM,  P::VECCALC, P::A1,        P::A2, P::B2,
                                   P::CO1, P::C2,      P::C2PIPE2GM, P::MAX};
        return kByMemory[static_cast<int>(kMemory)];
    }

    uint32_t next_ = 0;
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
    void* ids = AscendC::detail::current_core().current_pipe();
    return static_cast<AscendC::TPipe*>(static_cast<AscendC::detail::EventIds*>(ids));
}

namespace AscendC {

using ::GetTPipePtr;

/// All of UB that the current TPipe has not handed out. It is not reserved.
template <class T, TPosition kWhere>
bool PopStackBuffer(LocalTensor<T>& rest) {
    static_assert(kWhere == TPosition::LCM, "PopStackBuffer takes only TPosition::LCM");
    constexpr uint32_t kEnd = TOTAL_UB_SIZE - 128;  // The card keeps the rest for a message.
    const TPipe* pipe = GetTPipePtr();
    const uint32_t used =
        pipe != nullptr ? pipe->used_[static_cast<int>(detail::Space::kUb)] : kEnd;
    rest = LocalTensor<T>(kWhere, used, 0);
    rest.SetBufferLen(kEnd - used);
    return used < kEnd;
}

}  // namespace AscendC
