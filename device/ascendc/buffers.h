// Buffers in a core's memories: TBuf, the queues, and what gives them their space.
//
// A queue is a library over flags. Each buffer has two: EnQue sets and DeQue waits for the one that
// says it is filled; FreeTensor sets and the next AllocTensor waits for the one that says it is
// used up. Their ids come from the core's TPipe, lowest first, as on the card.
#pragma once

#include "ascendc/sync.h"
#include "ascendc/tensor.h"

namespace sunfleck::ascend::detail {

/// Hands out the ids of each event.
class EventIds {
public:
    int8_t lowest_free(AscendC::HardEvent event, const char* name, Site site) const {
        const unsigned taken = taken_[static_cast<int>(event)];
        if (taken == 0xff) {
            reject({name,
                    "all 8 ids of its event are in use: each buffer that is queued or freed holds "
                    "one, so use fewer buffers, or call FreeAllEvent on a queue that is done",
                    "queue-misuse"},
                   site);
        }
        return static_cast<int8_t>(__builtin_ctz(~taken));
    }
    int8_t take(AscendC::HardEvent event, const char* name, Site site) {
        const int8_t id = lowest_free(event, name, site);
        taken_[static_cast<int>(event)] |= 1U << id;
        return id;
    }
    void release(AscendC::HardEvent event, int8_t id) {
        taken_[static_cast<int>(event)] &= ~(1U << (id & 7));
    }

    /// Those of the core's TPipe.
    static EventIds& current(const char* name, Site site) {
        void* pipe = current_core().current_pipe();
        if (pipe == nullptr) {
            reject({name, "the core has no TPipe, or its TPipe is gone", "queue-misuse"}, site);
        }
        return *static_cast<EventIds*>(pipe);
    }

private:
    uint8_t taken_[static_cast<int>(AscendC::HardEvent::MAX) + 1] = {};
};

/// A flag that was set for a buffer, and has not been waited for.
class HeldFlag {
public:
    void set(AscendC::HardEvent event, const char* name, Site site) {
        event_ = event;
        id_ = EventIds::current(name, site).take(event, name, site);
        issue(op::SetFlag{event, id_, name}, site);
    }
    /// Does nothing if it is not set.
    void wait(const char* name, Site site) {
        if (id_ >= 0) {
            issue(op::WaitFlag{event_, id_, name}, site);
            if (void* pipe = current_core().current_pipe()) {
                static_cast<EventIds*>(pipe)->release(event_, id_);
            }
            id_ = -1;
        }
    }

private:
    AscendC::HardEvent event_ = AscendC::HardEvent::MAX;
    int8_t id_ = -1;
};

/// What a TBufHandle points to.
struct Buffer {
    enum class State : uint8_t { kFree, kHeld, kQueued };

    uint32_t address = 0;
    uint32_t bytes = 0;
    State state = State::kFree;
    uint16_t lease = 0;  ///< see TBuffAddr
    HeldFlag filled;
    HeldFlag used_up;
    Site taken_at;  ///< by AllocTensor or DeQue
};

/// The records of the buffers that one TPipe or pool has given out.
template <uint32_t kMost>
class BufferList {
public:
    AscendC::TBufHandle handle(uint32_t index, Site site) {
        if (index >= kMost) {
            reject({"InitBuffer", "there are more buffers than its TPipe (64) or TBufPool can hold",
                    "queue-misuse"},
                   site);
        }
        return reinterpret_cast<AscendC::TBufHandle>(&buffers_[index]);
    }
    uint32_t size() const { return size_; }
    void resize(uint32_t size, Site site) {
        handle(size == 0 ? 0 : size - 1, site);
        size_ = size;
    }

    /// Gives `owner` buffers that follow each other from `address`.
    template <class Owner>
    void give(Owner& owner, uint8_t count, uint32_t address, uint32_t bytes, Site site) {
        if (count == 0) {
            reject({"InitBuffer", "a queue needs at least one buffer", "queue-misuse"}, site);
        }
        const AscendC::TBufHandle first = handle(size_, site);
        resize(size_ + count, site);
        owner.InitStartBufHandle(first, count, bytes);
        for (uint32_t index = 0; index < count; ++index) {
            const auto offset = static_cast<uint32_t>(index * in_whole_units(bytes));
            owner.InitBufHandle(this, index, first, address + offset, bytes);
        }
    }

    /// Waits for the flags of the freed buffers, and forgets all buffers.
    void clear(const char* name, Site site) {
        for (uint32_t index = 0; index < size_; ++index) {
            buffers_[index].used_up.wait(name, site);
        }
        size_ = 0;
    }

private:
    Buffer buffers_[kMost];
    uint32_t size_ = 0;
};

/// The pipe that brings data into a queue from `from`, and the one that uses it at `to`.
struct QueuePipes {
    pipe_t producer;
    pipe_t consumer;
};

constexpr QueuePipes pipes_between(AscendC::TPosition from, AscendC::TPosition to) {
    const Space target = space_of(to);
    const bool to_cube = target == Space::kL0A || target == Space::kL0B || target == Space::kBias;
    switch (space_of(from)) {
        case Space::kL0C:
            return {PIPE_M, PIPE_FIX};
        case Space::kL1:
            return {PIPE_MTE1, target == Space::kFix ? PIPE_FIX : PIPE_M};
        case Space::kUb:
            return target == Space::kUb ? QueuePipes{PIPE_MTE2, PIPE_MTE3}
                                        : QueuePipes{PIPE_V, PIPE_MTE3};
        default:
            return {PIPE_MTE2, to_cube ? PIPE_M : target == Space::kL1 ? PIPE_MTE1 : PIPE_V};
    }
}

/// Where the data of a TQue at `position` comes from, and where it goes.
constexpr AscendC::TPosition source_of(AscendC::TPosition position) {
    const Space space = space_of(position);
    return space == Space::kL1 || position == AscendC::TPosition::VECIN ? AscendC::TPosition::GM
           : space == Space::kUb || space == Space::kL0C                ? position
                                                                        : AscendC::TPosition::A1;
}
constexpr AscendC::TPosition target_of(AscendC::TPosition position) {
    return position == AscendC::TPosition::VECOUT || position == AscendC::TPosition::CO1
               ? AscendC::TPosition::GM
               : position;
}

inline AscendC::TBuffAddr address_of(AscendC::TPosition position, uint32_t address, uint32_t bytes,
                                     Buffer* buffer = nullptr) {
    const auto end = static_cast<uint32_t>(address + in_whole_units(bytes));
    return {bytes,
            address,
            reinterpret_cast<AscendC::TBufHandle>(buffer),
            static_cast<uint8_t>(position),
            end,
            address,
            end,
            buffer != nullptr ? buffer->lease : uint16_t{0}};
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

/// One buffer, with no flags.
template <TPosition kWhere = TPosition::VECCALC>
class TBuf {
public:
    static constexpr TPosition kPosition = kWhere;

    template <class T>
    LocalTensor<T> Get() const {
        return LocalTensor<T>(address_);
    }
    template <class T>
    LocalTensor<T> Get(uint32_t count) const {
        return GetWithOffset<T>(count, 0);
    }
    template <class T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byteOffset) const {
        LocalTensor<T> view = Get<uint8_t>()[byteOffset].template ReinterpretCast<T>();
        view.address_.tensor_begin = view.address_.bufferAddr;
        view.SetSize(count);
        return view;
    }

    // As a queue's, so that code can take either.
    template <class T>
    LocalTensor<T> AllocTensor() const {
        return Get<T>();
    }
    template <class T>
    LocalTensor<T> DeQue() const {
        return Get<T>();
    }
    template <class T>
    void EnQue(const LocalTensor<T>& /*tensor*/) const {}
    template <class T>
    void FreeTensor(const LocalTensor<T>& /*tensor*/) const {}

    // For pools.
    void InitStartBufHandle(TBufHandle /*first*/, uint8_t /*count*/, uint32_t /*bytes*/) {}
    template <class Pool>
    void InitBufHandle(Pool* /*pool*/, uint32_t /*index*/, TBufHandle /*handle*/, uint32_t address,
                       uint32_t bytes) {
        address_ = detail::address_of(kWhere, address, bytes);
    }

private:
    TBuffAddr address_;
};

/// Buffers on their way from kSource to kTarget. At most kDepth are queued at once; with kDepth 0
/// each call is given its tensor. The last parameter tunes the card's own code, and changes
/// nothing.
template <TPosition kSource, TPosition kTarget, int32_t kDepth, auto = 0>
class TQueBind {
    using Buffer = detail::Buffer;
    using Site = detail::Site;

public:
    static constexpr TPosition kPosition =
        detail::space_of(kTarget) == detail::Space::kNone ? kSource : kTarget;

    /// The next free buffer. What is done to it follows all uses before its FreeTensor.
    template <class T>
    LocalTensor<T> AllocTensor(Site site = Site::here()) {
        if (count_ == 0) {
            misuse("AllocTensor", "the queue has no buffers: call InitBuffer first", site);
        }
        for (uint32_t tried = 0; tried < count_; ++tried) {
            Buffer& buffer = buffers_[next_];
            next_ = (next_ + 1) % count_;
            if (buffer.state == Buffer::State::kFree) {
                buffer.used_up.wait("AllocTensor", site);
                buffer.lease = static_cast<uint16_t>(buffer.lease % UINT16_MAX + 1);
                return hand_out<T>(buffer, site);
            }
        }
        misuse("AllocTensor",
               "no buffer of the queue is free, so the card would hang: each tensor needs its "
               "FreeTensor",
               site, "a call that took one", buffers_[next_].taken_at);
    }
    template <class T>
    void AllocTensor(LocalTensor<T>& tensor, Site site = Site::here()) {
        tensor = AllocTensor<T>(site);
    }

    template <class T>
    bool EnQue(const LocalTensor<T>& tensor, Site site = Site::here()) {
        return EnQue<kSource, kTarget>(tensor, site);
    }
    /// For a buffer that passes through more pipes than the queue's own two.
    template <TPosition kFrom, TPosition kTo, class T>
    bool EnQue(const LocalTensor<T>& tensor, Site site = Site::here()) {
        Buffer& buffer = held(tensor.GetBufferHandle(), "EnQue", site);
        if (kDepth != 0) {
            if (!VacantInQue()) {
                misuse("EnQue", "the queue is full: call DeQue first, or give it more depth", site);
            }
            queued_[(head_ + length_++) % kSlots] = &buffer;
        }
        constexpr detail::QueuePipes kPipes = detail::pipes_between(kFrom, kTo);
        buffer.state = Buffer::State::kQueued;
        buffer.filled.set(detail::event_between(kPipes.producer, kPipes.consumer), "EnQue", site);
        return true;
    }

    template <class T>
    LocalTensor<T> DeQue(Site site = Site::here()) {
        static_assert(kDepth != 0, "a queue of depth 0 takes the tensor: DeQue(tensor)");
        if (length_ == 0) {
            refuse_empty(site);
        }
        Buffer& buffer = *queued_[head_];
        head_ = (head_ + 1) % kSlots;
        --length_;
        buffer.filled.wait("DeQue", site);
        return hand_out<T>(buffer, site);
    }
    /// The buffer knows which flag its EnQue set.
    template <TPosition, TPosition, class T>
    LocalTensor<T> DeQue(Site site = Site::here()) {
        return DeQue<T>(site);
    }
    template <class T>
    void DeQue(LocalTensor<T>& tensor, Site site = Site::here()) {
        static_assert(kDepth == 0, "only a queue of depth 0 takes the tensor");
        auto* buffer = reinterpret_cast<Buffer*>(tensor.GetBufferHandle());
        if (buffer == nullptr || buffer->state != Buffer::State::kQueued) {
            refuse_empty(site);
        }
        buffer->filled.wait("DeQue", site);
        hand_out<T>(*buffer, site);
    }

    template <class T>
    void FreeTensor(const LocalTensor<T>& tensor, Site site = Site::here()) {
        Buffer& buffer = held(tensor.GetBufferHandle(), "FreeTensor", site);
        constexpr detail::QueuePipes kPipes = detail::pipes_between(kSource, kTarget);
        buffer.state = Buffer::State::kFree;
        buffer.used_up.set(detail::event_between(kPipes.consumer, kPipes.producer), "FreeTensor",
                           site);
    }

    /// Waits for the flags of the freed buffers, which gives their ids back.
    void FreeAllEvent(Site site = Site::here()) {
        for (uint32_t index = 0; index < count_; ++index) {
            buffers_[index].used_up.wait("FreeAllEvent", site);
        }
    }

    bool VacantInQue() const { return length_ < kSlots; }
    bool HasTensorInQue() const { return length_ != 0; }
    int32_t GetTensorCountInQue() const { return static_cast<int32_t>(length_); }
    bool HasIdleBuffer() const { return first_in(Buffer::State::kFree) != nullptr; }

    // For pools.
    void InitStartBufHandle(TBufHandle first, uint8_t count, uint32_t /*bytes*/) {
        buffers_ = reinterpret_cast<Buffer*>(first);
        count_ = count;
        next_ = head_ = length_ = 0;
    }
    template <class Pool>
    void InitBufHandle(Pool* /*pool*/, uint32_t index, TBufHandle /*handle*/, uint32_t address,
                       uint32_t bytes) {
        buffers_[index] = {};
        buffers_[index].address = address;
        buffers_[index].bytes = static_cast<uint32_t>(detail::in_whole_units(bytes));
    }

private:
    static constexpr uint32_t kSlots = kDepth > 0 ? kDepth : 1;

    [[noreturn]] static void misuse(const char* name, const char* message, Site site,
                                    const char* other_name = "", Site other_site = {}) {
        detail::reject({name, message, "queue-misuse", other_name, other_site}, site);
    }
    [[noreturn]] void refuse_empty(Site site) const {
        const Buffer* forgotten = first_in(Buffer::State::kHeld);
        misuse("DeQue", "the queue is empty: each DeQue needs an earlier EnQue", site,
               "the call that took a tensor, which was not queued",
               forgotten != nullptr ? forgotten->taken_at : Site{});
    }

    const Buffer* first_in(Buffer::State state) const {
        for (uint32_t index = 0; index < count_; ++index) {
            if (buffers_[index].state == state) {
                return &buffers_[index];
            }
        }
        return nullptr;
    }

    template <class T>
    static LocalTensor<T> hand_out(Buffer& buffer, Site site) {
        buffer.state = Buffer::State::kHeld;
        buffer.taken_at = site;
        return LocalTensor<T>(detail::address_of(kPosition, buffer.address, buffer.bytes, &buffer));
    }

    Buffer& held(TBufHandle handle, const char* name, Site site) const {
        auto* buffer = reinterpret_cast<Buffer*>(handle);
        if (buffer == nullptr) {
            misuse(name, "the tensor did not come from a queue's AllocTensor", site);
        }
        if (buffer->state != Buffer::State::kHeld) {
            misuse(name,
                   buffer->state == Buffer::State::kFree
                       ? "the tensor was freed before"
                       : "the tensor is still in a queue: call DeQue first",
                   site, "the call that took it", buffer->taken_at);
        }
        if (reinterpret_cast<uintptr_t>(buffer) - reinterpret_cast<uintptr_t>(buffers_) >=
            count_ * sizeof(Buffer)) {
            detail::issue(
                detail::op::Rejection{name, "the tensor is from another queue", "queue-misuse",
                                      "the call that took it", buffer->taken_at, true},
                site);
        }
        return *buffer;
    }

    Buffer* buffers_ = nullptr;
    uint32_t count_ = 0;
    uint32_t next_ = 0;  // where the search for a free one starts
    Buffer* queued_[kSlots] = {};
    uint32_t head_ = 0;
    uint32_t length_ = 0;
};

template <TPosition kWhere, int32_t kDepth, auto kTuning = 0>
class TQue
    : public TQueBind<detail::source_of(kWhere), detail::target_of(kWhere), kDepth, kTuning> {};

}  // namespace AscendC
