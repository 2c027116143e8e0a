// What the tests of the software Ascend core share.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "sunfleck/ascend.hpp"

namespace card_test {

/// An allocation in global memory. The host reads and writes it in place.
template <class T>
class Gm {
public:
    explicit Gm(size_t count) : count_(count) {
        aclrtMalloc(reinterpret_cast<void**>(&data_), count * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST);
    }
    /// Element i is a small whole number that depends on i and the seed.
    Gm(size_t count, uint32_t seed) : Gm(count) {
        for (uint32_t i = 0; i < count; ++i) {
            data_[i] = static_cast<T>(static_cast<int>((i + seed) * 2654435761U >> 28) - 8);
        }
    }
    Gm(const Gm&) = delete;
    Gm& operator=(const Gm&) = delete;
    ~Gm() { aclrtFree(data_); }

    T& operator[](size_t index) const { return data_[index]; }
    uint8_t* address() const { return reinterpret_cast<uint8_t*>(data_); }
    std::vector<T> values() const { return {data_, data_ + count_}; }
    AscendC::GlobalTensor<T> tensor(size_t offset = 0) const {
        AscendC::GlobalTensor<T> view;
        view.SetGlobalBuffer(data_);
        return view[offset];
    }

private:
    T* data_ = nullptr;
    size_t count_;
};

template <class T>
AscendC::LocalTensor<T> at(AscendC::TPosition position, uint32_t byte = 0) {
    return {position, byte, 0};
}

/// The text of what `call` throws as KernelFailed, or "" if it throws nothing.
inline std::string failure_of(const std::function<void()>& call) {
    try {
        call();
    } catch (const sunfleck::KernelFailed& failure) {
        return failure.what();
    }
    return "";
}

inline std::string findings_of(const std::function<void()>& cube,
                               const std::function<void()>& vector = {}, uint32_t cores = 1) {
    return failure_of([&] { sunfleck::ascend::launch(cores, cube, vector); });
}

inline void expect_words(const std::string& text, std::initializer_list<std::string> words) {
    for (const std::string& word : words) {
        EXPECT_NE(text.find(word), std::string::npos) << '"' << word << "\" is not in: " << text;
    }
}

inline std::string line(int number) { return ".cpp:" + std::to_string(number); }

inline void drain() { AscendC::PipeBarrier<PIPE_ALL>(); }

}  // namespace card_test
