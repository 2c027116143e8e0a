#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "base/assert.hpp"

namespace sunfleck::ascend {

/// A queue that allocates nothing until it is used: a launch has thousands, nearly all idle.
template <class T>
class Fifo {
public:
    bool empty() const { return head_ == items_.size(); }
    size_t size() const { return items_.size() - head_; }
    T& front() { return items_[head_]; }
    const T& front() const { return items_[head_]; }
    const T* begin() const { return items_.data() + head_; }
    const T* end() const { return items_.data() + items_.size(); }

    void push(T item) {
        if (items_.size() == items_.capacity() && 2 * head_ >= items_.size()) [[unlikely]] {
            drop_popped();
        }
        items_.push_back(std::move(item));
    }
    T pop() {
        SUNFLECK_DEBUG_ASSERT(!empty());
        return std::move(items_[head_++]);
    }

private:
    [[gnu::noinline]] void drop_popped() {
        items_.erase(items_.begin(), items_.begin() + head_);
        head_ = 0;
    }

    std::vector<T> items_;
    size_t head_ = 0;
};

}  // namespace sunfleck::ascend
