#pragma once

#include <cstddef>
#include <utility>

namespace sunfleck::check {

/// A value with several owners, all on one thread. std::shared_ptr counts its owners atomically,
/// which makes the host wait for every store before it.
template <class Value>
class Shared {
public:
    Shared() = default;
    explicit Shared(Value value) : box_(new Box{1, std::move(value)}) {}
    Shared(const Shared& other) : box_(other.box_) {
        if (box_ != nullptr) {
            ++box_->owners;
        }
    }
    Shared(Shared&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
    Shared& operator=(Shared other) noexcept {
        std::swap(box_, other.box_);
        return *this;
    }
    ~Shared() {
        if (box_ != nullptr && --box_->owners == 0) {
            delete box_;
        }
    }

    bool operator==(const Shared&) const = default;
    explicit operator bool() const { return box_ != nullptr; }
    Value& operator*() const { return box_->value; }
    Value* operator->() const { return &box_->value; }
    bool has_other_owners() const { return box_->owners > 1; }

private:
    struct Box {
        size_t owners;
        Value value;
    };

    Box* box_ = nullptr;
};

}  // namespace sunfleck::check
