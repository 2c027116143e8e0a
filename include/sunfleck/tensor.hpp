#pragma once

#include <memory>
#include <optional>
#include <type_traits>

#include "sunfleck/formats.hpp"
#include "sunfleck/layout.hpp"

namespace sunfleck {

namespace detail {
struct Allocation;
struct Joining;
struct Internals;
}  // namespace detail

using Shape = std::vector<size_t>;

enum class Layout {
    kRow,   ///< A page for each row of the last dimension.
    kTile,  ///< A page for each 32 x 32 tile; the last two dimensions are padded with zeros.
};

/// A view of a tensor's values on the host: `float` for every float format, and otherwise the
/// format's own integer type. `Void` is `void` or `const void`.
template <class Void>
struct BasicValues {
    BasicValues(Void* first, size_t length, DType value_type)
        : data(first), count(length), type(value_type) {}

    template <class Container>
    requires requires(Container& values) { values.data() + values.size(); }
    BasicValues(Container&& values)  // NOLINT(bugprone-forwarding-reference-overload)
        : BasicValues(values.data(), values.size(), type_of(values.data())) {}

    Void* data;
    size_t count;
    DType type;

private:
    static DType type_of(const float*) { return DType::kFloat32; }
    static DType type_of(const int32_t*) { return DType::kInt32; }
    static DType type_of(const uint32_t*) { return DType::kUint32; }
    static DType type_of(const uint16_t*) { return DType::kUint16; }
    static DType type_of(const uint8_t*) { return DType::kUint8; }
};
using Values = BasicValues<void>;
using ConstValues = BasicValues<const void>;

/// Memory on the card, freed when the last copy of this handle goes. Reading and writing it need
/// idle cores; during a run, use Session::read.
class SUNFLECK_API Tensor {
public:
    /// The same offset in every DRAM bank, or in every core's L1.
    uint32_t address() const;
    /// With its padding.
    const Shape& shape() const;
    size_t size() const;
    DType dtype() const;
    Layout layout() const;
    std::optional<layout::XY> shard_grid() const;
    uint64_t pages() const;
    uint32_t page_bytes() const;
    uint32_t aligned_page_bytes() const;
    uint64_t nbytes() const { return pages() * page_bytes(); }
    bool in_dram() const { return !shard_grid(); }
    /// The words of `TensorAccessorArgs`.
    std::vector<uint32_t> accessor_args() const;

    /// All values, row-major, with or without the padding.
    void write(ConstValues values) const;
    /// Whole rows of the padded shape, from `first_row` on; of tiles, 32 at a time.
    void write_rows(size_t first_row, ConstValues values) const;
    /// All values, with the padding.
    void read(Values out) const;
    template <class T = float>
    std::vector<T> read() const {
        std::vector<T> values(size());
        read(values);
        return values;
    }
    /// `nbytes()` raw bytes, page after page.
    void read_bytes(std::span<std::byte> out) const;

    /// Frees it now. Any later use is an Error.
    void free() const;

private:
    friend class Session;
    friend struct detail::Internals;
    explicit Tensor(std::shared_ptr<detail::Allocation> allocation)
        : allocation_(std::move(allocation)) {}

    std::shared_ptr<detail::Allocation> allocation_;
};

/// Tensors of several islands that kernels see as one: see Session::join. It keeps them alive.
class SUNFLECK_API JoinedTensor {
public:
    /// The word for `km::Tensor`. It is a reference, and no address of a bank.
    uint32_t address() const;
    /// By island.
    const std::vector<std::optional<Tensor>>& parts() const;

private:
    friend class Session;
    friend struct detail::Internals;
    explicit JoinedTensor(std::shared_ptr<detail::Joining> joining)
        : joining_(std::move(joining)) {}

    std::shared_ptr<detail::Joining> joining_;
};

}  // namespace sunfleck
