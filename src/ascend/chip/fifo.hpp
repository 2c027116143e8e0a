#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "base/assert.hpp"

namespace sunfleck::ascend {

/// A queue that allocates nothing until it is used: a launch has thousands, nearly all idle.
///
/// Hundreds of the others are in use by turns, more than the host can foresee, so each asks for the
/// memory that it will need next.
template <class T>
class Fifo {
public:
    bool empty() const { return head_ == tail_; }
    size_t size() const { return tail_ - head_; }
    T& front() { return at(head_); }
    const T& front() const { return at(head_); }

    [[gnu::always_inline]] T& push(const T& item) {
        if (size() == capacity_) [[unlikely]] {
            grow();
        }
        __builtin_prefetch(&at(tail_ + kAhead), 1);
        return at(tail_++) = item;
    }
    /// The result lasts until the next push.
    [[gnu::always_inline]] const T& pop() {
        SUNFLECK_DEBUG_ASSERT(!empty());
        __builtin_prefetch(&at(head_ + kAhead));
        return at(head_++);
    }

private:
    static constexpr uint32_t kAhead = 128 / sizeof(T) + 1;

    T& at(uint32_t index) const { return items_[index & (capacity_ - 1)]; }

    [[gnu::noinline]] void grow() {
        const uint32_t capacity = capacity_ != 0 ? 2 * capacity_ : sizeof(T) <= 32 ? 8 : 1;
        std::unique_ptr<T[]> items(new T[capacity]);
        for (uint32_t index = head_; index != tail_; ++index) {
            items[index & (capacity - 1)] = std::move(at(index));
        }
        items_ = std::move(items);
        capacity_ = capacity;
    }

    std::unique_ptr<T[]> items_;
    uint32_t capacity_ = 0;  // a power of two, so the two counts may wrap
    uint32_t head_ = 0;
    uint32_t tail_ = 0;
};

}  // namespace sunfleck::ascend
