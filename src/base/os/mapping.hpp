// Address space that costs memory only where it is touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace sunfleck::os {

class Mapping {
public:
    Mapping() = default;
    Mapping(Mapping&& other) noexcept { *this = std::move(other); }
    Mapping& operator=(Mapping&& other) noexcept;
    ~Mapping();

    /// Zeroed private memory. Throws std::system_error if the system refuses.
    static Mapping anonymous(size_t bytes);

    /// The same, for the pages that hold these bytes. Empty if something is there already.
    static Mapping if_free(std::byte* first, size_t bytes);

    /// Makes whole pages fault when touched.
    void forbid(size_t offset, size_t bytes) const;
    /// Returns to the system the whole pages inside a range of an anonymous mapping.
    void discard(size_t offset, size_t bytes) const;
    void prefer_huge_pages() const;

    std::byte* data() const { return data_; }
    size_t size() const { return size_; }
    explicit operator bool() const { return data_ != nullptr; }

private:
    Mapping(void* data, size_t size) : data_(static_cast<std::byte*>(data)), size_(size) {}

    std::byte* data_ = nullptr;
    size_t size_ = 0;
};

inline constexpr size_t kHugePageBytes = 2 << 20;
/// Advises Linux to take one page for so many mapped bytes, now. The first becomes zero.
void fill_with_huge_page(std::byte* first);

size_t page_bytes();
/// What is left under `ulimit -v`, or SIZE_MAX if there is no such limit.
size_t address_space_left();

}  // namespace sunfleck::os
