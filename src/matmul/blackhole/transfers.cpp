#include "matmul/blackhole/transfers.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "base/assert.hpp"
#include "math/host_codec.hpp"

namespace sunfleck::grid_matmul {
namespace {

using products::Matrix;

constexpr int64_t kBandRows = math::kTileSide;

template <class T>
Matrix dense_rows(T* data, int64_t pitch) {
    return {reinterpret_cast<uint8_t*>(data), pitch, 1};
}

/// Whether float32 values of this shape lie just as the tensor's padded ones do on the host.
bool lies_as_padded(const Matrix& values, const Shape& shape, const Tensor& tensor) {
    return shape == tensor.shape() && values.column_stride == 1 &&
           values.row_stride == static_cast<int64_t>(shape[1]);
}

/// Up to 32 rows as float32, padded with zeros to whole tiles.
class Band {
public:
    Band(ArrayElement element, int64_t columns, int64_t pitch)
        : element_(element), columns_(columns), pitch_(pitch), floats_(kBandRows * pitch) {}

    ConstValues fill(const Matrix& from, int64_t rows) {
        std::fill(floats_.begin() + rows * pitch_, floats_.end(), 0.0F);
        if (element_ == ArrayElement::kFloat32) {
            products::copy(from, dense_rows(floats_.data(), pitch_), rows, columns_, sizeof(float));
        } else {
            widen(from.column_stride == 1 ? from : gathered(from, rows), rows);
        }
        return floats_;
    }

private:
    Matrix gathered(const Matrix& from, int64_t rows) {
        halves_.resize(kBandRows * columns_);
        const Matrix copy = dense_rows(halves_.data(), columns_);
        products::copy(from, copy, rows, columns_, sizeof(uint16_t));
        return copy;
    }

    void widen(const Matrix& from, int64_t rows) {
        SUNFLECK_ASSERT(element_ == ArrayElement::kBfloat16 || element_ == ArrayElement::kFloat16);
        const math::Format format =
            element_ == ArrayElement::kBfloat16 ? math::Format::kBfloat16 : math::Format::kFloat16;
        for (int64_t row = 0; row < rows; ++row) {
            const uint8_t* first = from.data + row * from.row_stride * 2;
            math::decode_row(format, reinterpret_cast<const std::byte*>(first), columns_,
                             &floats_[row * pitch_]);
        }
    }

    ArrayElement element_;
    int64_t columns_;
    int64_t pitch_;
    std::vector<float> floats_;
    std::vector<uint16_t> halves_;
};

}  // namespace

blackhole::TiledMatrix upload(Session& session, const Matrix& values, ArrayElement element,
                              const Shape& shape, DType format) {
    // A vector fills all the rows of its tiles, so that kernels need no broadcast to apply it.
    SUNFLECK_ASSERT(shape.size() == 2 || values.row_stride == 0);
    const int64_t rows = shape.size() == 2 ? shape[0] : kBandRows;
    const Tensor tensor =
        session.empty({static_cast<size_t>(rows), shape.back()}, format, Layout::kTile);
    if (element == ArrayElement::kFloat32 && lies_as_padded(values, shape, tensor)) {
        tensor.write({values.data, tensor.size(), DType::kFloat32});
        return {tensor, shape};
    }
    Band band(element, shape.back(), tensor.shape().back());
    for (int64_t first = 0; first < rows; first += kBandRows) {
        Matrix rest = values;
        rest.data += first * values.row_stride * array_element_bytes(element);
        tensor.write_rows(first, band.fill(rest, std::min(kBandRows, rows - first)));
    }
    return {tensor, shape};
}

void download(const blackhole::TiledMatrix& matrix, const Matrix& out) {
    const auto& [tensor, shape] = matrix;
    if (lies_as_padded(out, shape, tensor)) {
        tensor.read({out.data, tensor.size(), DType::kFloat32});
        return;
    }
    const auto padded = std::make_unique_for_overwrite<float[]>(tensor.size());
    tensor.read({padded.get(), tensor.size(), DType::kFloat32});
    products::copy(dense_rows(padded.get(), tensor.shape().back()), out, shape[0], shape[1],
                   sizeof(float));
}

}  // namespace sunfleck::grid_matmul
