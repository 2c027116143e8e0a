// The instructions that only move bytes. Each runs on a memory's data and, when needed, once more
// on its origins. `to` and `from` are the starts of the two memories.
#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

// Memories are bytes, so elements are copied in and out.

template <class T>
T get(const std::byte* from, int64_t index) {
    T value;
    std::memcpy(static_cast<void*>(&value), from + index * sizeof(T), sizeof(T));
    return value;
}

template <class T>
void put(std::byte* to, int64_t index, T value) {
    std::memcpy(to + index * sizeof(T), &value, sizeof(T));
}

/// `bits`, the value of one element, repeated to fill a word.
uint64_t repeated(Type type, uint64_t bits);

/// `pattern` fills the tails, unless they are kept.
void move(const CopyRows& copy, std::byte* to, const std::byte* from, uint64_t pattern);
/// `pattern` is the padding, unless that is each row's first element.
void move(const PadRows& pad, std::byte* to, const std::byte* from, uint64_t pattern);
/// With `whole_bytes`, a byte of int4 that draws on two bytes gets the larger: that is for origins.
void move(const TransposeSquares& squares, std::byte* to, const std::byte* from, bool whole_bytes);
/// Leaves the rest of a partly filled fractal as it was.
void move(const LoadWindow& window, std::byte* to, const std::byte* from);
/// `pattern` is the padding. The matrix is built in `scratch` first.
void move(const ImageToColumns& load, std::byte* to, const std::byte* from, uint64_t pattern,
          std::vector<std::byte>& scratch);

/// Puts an operand's elements for some lanes of a repeat next to each other, and back.
void pack(std::byte* packed, const std::byte* from, const Strides& operand, int64_t repeat,
          LaneMask lanes);
void unpack(std::byte* to, const std::byte* packed, const Strides& operand, int64_t repeat,
            LaneMask lanes);

void fill(std::byte* to, int64_t bytes, uint64_t pattern);

}  // namespace sunfleck::ascend
