#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>

namespace sunfleck::ttnn {

/// Bytes at any address, which are zero until they are written.
class SparseMemory {
public:
    void read(uint64_t address, std::span<std::byte> bytes) {
        for (std::span<std::byte> part; !bytes.empty(); address += part.size()) {
            part = stretch_at(address, bytes.size());
            std::ranges::copy(part, bytes.begin());
            bytes = bytes.subspan(part.size());
        }
    }
    void write(uint64_t address, std::span<const std::byte> bytes) {
        for (std::span<std::byte> part; !bytes.empty(); address += part.size()) {
            part = stretch_at(address, bytes.size());
            std::ranges::copy(bytes.first(part.size()), part.begin());
            bytes = bytes.subspan(part.size());
        }
    }

    template <class T = uint32_t>
    T get(uint64_t address) {
        T value{};
        read(address, std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }
    template <class T = uint32_t>
    void set(uint64_t address, const std::type_identity_t<T>& value) {
        write(address, std::as_bytes(std::span(&value, 1)));
    }

private:
    static constexpr size_t kPageBytes = 4096;

    std::span<std::byte> stretch_at(uint64_t address, size_t most) {
        const auto rest = std::span(pages_[address / kPageBytes]).subspan(address % kPageBytes);
        return rest.first(std::min(rest.size(), most));
    }

    std::unordered_map<uint64_t, std::array<std::byte, kPageBytes>> pages_;
};

}  // namespace sunfleck::ttnn
