#pragma once

#include "api/tensor/local_tensor_accessor.h"
#include "experimental/kernel_args.h"

/// L1 that the host has set aside for this kernel, as an array.
template <class T>
class Scratchpad : public LocalTensorAccessor<T> {
public:
    explicit Scratchpad(const ScratchpadBindingToken& token)
        : LocalTensorAccessor<T>(get_common_arg_val<uint32_t>(token.argument)), token_(token) {
        sunfleck::device::common().name_scratch(get_base_address(), token.bytes);
    }

    T& operator[](uint32_t index) const {
        ASSERT(index < size());
        return begin()[index];
    }
    uint32_t size() const { return token_.bytes / sizeof(T); }
    uint32_t size_in_bytes() const { return token_.bytes; }
    DataFormat get_dataformat() const { return static_cast<DataFormat>(token_.metadata.format); }
    uint32_t get_base_address() const { return this->get_bank_base_address(); }
    CoreLocalMem<T> begin() const { return this->local_mem(); }
    CoreLocalMem<T> end() const { return begin() + size(); }

private:
    ScratchpadBindingToken token_;
};
