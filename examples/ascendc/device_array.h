// What the examples' host code shares: an array in the card's memory, and the final check.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"

inline void Require(aclError error) {
    if (error != ACL_SUCCESS) {
        std::fprintf(stderr, "error %d\n", error);
        std::exit(1);
    }
}

template <class T>
class DeviceArray {
public:
    explicit DeviceArray(size_t count) : count_(count) {
        Require(aclrtMalloc(reinterpret_cast<void**>(&data_), Bytes(), ACL_MEM_MALLOC_HUGE_FIRST));
    }
    explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) {
        Require(aclrtMemcpy(data_, Bytes(), values.data(), Bytes(), ACL_MEMCPY_HOST_TO_DEVICE));
    }
    DeviceArray(const DeviceArray&) = delete;
    DeviceArray& operator=(const DeviceArray&) = delete;
    ~DeviceArray() { aclrtFree(data_); }

    T* Data() const { return data_; }
    std::vector<T> Read() const {
        std::vector<T> values(count_);
        Require(aclrtMemcpy(values.data(), Bytes(), data_, Bytes(), ACL_MEMCPY_DEVICE_TO_HOST));
        return values;
    }

private:
    size_t Bytes() const { return count_ * sizeof(T); }

    T* data_ = nullptr;
    size_t count_;
};

/// Small whole numbers, so that sums are exact in any order.
template <class T>
std::vector<T> SomeNumbers(size_t count, unsigned seed) {
    std::vector<T> values(count);
    for (T& value : values) {
        seed = seed * 1664525 + 1013904223;
        value = static_cast<float>(static_cast<int>(seed >> 28) - 8);
    }
    return values;
}

/// Returns the program's exit status.
inline int Report(const std::vector<float>& result, const std::vector<float>& expected) {
    const bool right = result == expected;
    std::printf("%zu results are %s\n", result.size(), right ? "right" : "WRONG");
    return right ? 0 : 1;
}
