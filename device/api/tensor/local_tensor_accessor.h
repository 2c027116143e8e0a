#pragma once

#include "api/core_local_mem.h"
#include "sunfleck_device/binding_tokens.h"

/// This core's part of a tensor in L1, as an array.
template <class T>
class LocalTensorAccessor {
public:
    explicit LocalTensorAccessor(uint32_t address) : first_(address) {}
    template <uint32_t kFirst, uint32_t kAddressOffset>
    explicit LocalTensorAccessor(tensor_accessor::TensorBindingToken<kFirst, kAddressOffset>)
        : first_(get_common_arg_val<uint32_t>(kAddressOffset / 4)) {}
    explicit LocalTensorAccessor(const tensor_accessor::NullTensorBindingToken&) : first_(0U) {}

    T& operator[](uint32_t index) const { return first_[index]; }
    CoreLocalMem<T> local_mem() const { return first_; }
    uint32_t get_bank_base_address() const { return first_.get_address(); }
    [[nodiscard]] auto scoped_lock(uint32_t first, uint32_t items) const {
        return (first_ + first).scoped_lock(items);
    }

    uint32_t source_address() const { return first_.get_address(); }
    uint32_t target_address() const { return first_.get_address(); }

private:
    CoreLocalMem<T> first_;
};
