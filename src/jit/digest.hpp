#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace sunfleck::jit {

/// A 128-bit digest of a sequence of texts. It guards against accidents, not against an attacker:
/// only its owner can write to a cache.
class Digest {
public:
    Digest& add(std::string_view bytes) {
        mix(bytes.size());
        for (size_t offset = 0; offset < bytes.size(); offset += sizeof(uint64_t)) {
            uint64_t word = 0;
            std::memcpy(&word, bytes.data() + offset, std::min(sizeof word, bytes.size() - offset));
            mix(word);
        }
        return *this;
    }

    std::string hex() const { return fmt::format("{:016x}{:016x}", low_, high_); }

    static constexpr size_t kHexDigits = 32;

private:
    // Both steps can be inverted, so no input erases what came before it.
    void mix(uint64_t word) {
        low_ = (low_ ^ word) * 0x9E3779B97F4A7C15ULL;
        low_ ^= low_ >> 29;
        high_ = (high_ + low_) * 0xD6E8FEB86659FD93ULL;
        high_ ^= high_ >> 32;
        low_ += high_;
    }

    unsigned long long low_ = 1;
    unsigned long long high_ = 2;
};

}  // namespace sunfleck::jit
