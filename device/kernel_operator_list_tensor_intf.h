// A list of tensors in GM, as the host lays it out in 64-bit words: the byte offset of the
// addresses; for each tensor its rank, with a count in the high half, and its sizes; the addresses.
#pragma once

#include "kernel_operator.h"

namespace AscendC {

template <class T>
class TensorDesc {
public:
    /// Where GetDesc is to put the sizes.
    void SetShapeAddr(uint64_t* sizes) { sizes_ = sizes; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t dimension) const { return sizes_[dimension]; }
    T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const {
        uint64_t count = 1;
        for (uint32_t dimension = 0; dimension < rank_; ++dimension) {
            count *= sizes_[dimension];
        }
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, count);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint64_t* sizes_ = nullptr;
    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    T* data_ = nullptr;
};

class ListTensorDesc {
    using Site = detail::Site;

public:
    ListTensorDesc() = default;
    /// The list's bytes and its number of tensors are checked if they are given.
    ListTensorDesc(void* list, uint32_t bytes = UINT32_MAX, uint32_t count = UINT32_MAX,
                   Site site = Site::here()) {
        Init(list, bytes, count, site);
    }

    void Init(void* list, uint32_t bytes = UINT32_MAX, uint32_t count = UINT32_MAX,
              Site site = Site::here()) {
        words_.SetGlobalBuffer(static_cast<uint64_t*>(list));
        first_address_ = words_.GetValue(0, site) / sizeof(uint64_t);
        const uint64_t head = words_.GetValue(1, site);
        rank_ = static_cast<uint32_t>(head);
        // The first entry has the number of tensors, or else each has its own index.
        const uint64_t last = first_address_ - (rank_ == 0 ? 2 : 1 + rank_);
        count_ = static_cast<uint32_t>(head >> 32 != 0 ? head >> 32
                                                       : (words_.GetValue(last, site) >> 32) + 1);
        if (bytes != UINT32_MAX && count != UINT32_MAX &&
            (count != count_ || bytes != (first_address_ + count_) * sizeof(uint64_t))) {
            detail::reject("ListTensorDesc", "the list has another length or count", site);
        }
    }

    uint32_t GetSize() const { return count_; }

    template <class T>
    T* GetDataPtr(uint32_t index, Site site = Site::here()) const {
        if (index >= count_) {
            detail::reject("ListTensorDesc", "the index is beyond the list", site);
        }
        return reinterpret_cast<T*>(words_.GetValue(first_address_ + index, site));
    }

    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index, Site site = Site::here()) const {
        desc.data_ = GetDataPtr<T>(index, site);
        desc.rank_ = rank_;
        desc.index_ = index;
        for (uint32_t dimension = 0; dimension < rank_; ++dimension) {
            desc.sizes_[dimension] = words_.GetValue(2 + index * (1 + rank_) + dimension, site);
        }
    }

private:
    GlobalTensor<uint64_t> words_;
    uint64_t first_address_ = 0;
    uint32_t rank_ = 0;
    uint32_t count_ = 0;
};

}  // namespace AscendC
