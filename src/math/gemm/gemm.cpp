#include "math/gemm/gemm.hpp"

#include <algorithm>

#include "math/gemm/kernels.hpp"

namespace sunfleck::math::gemm {

using namespace detail::gemm;

void multiply(Element element, const Operand& a, const Operand& b, const Accumulator& c,
              Extent extent, bool accumulate) {
    constexpr int kDepth = 128;
    alignas(kLineBytes) Word packed_a[kRegisterRows * packed_row_words(kDepth)];
    alignas(kLineBytes) Word packed_b[kDepth * kMaxPanelColumns];
    const Kernels& kernels = fastest_kernels(element);
    const bool a_in_place = kernels.packing_copies && a.column_stride == 1;

    for (int column = 0; column < extent.n; column += kernels.panel_columns) {
        Product product{};
        product.columns = std::min(kernels.panel_columns, extent.n - column);
        product.c_stride = product.start_stride = c.row_stride;
        const bool b_in_place =
            kernels.packing_copies && b.column_stride == 1 && product.columns % kernels.lanes == 0;
        // An empty K still takes one pass, which writes the zeros.
        for (int k = 0; k < std::max(extent.k, 1); k += kDepth) {
            const int depth = std::min(kDepth, extent.k - k);
            const Operand panel = b.from(k, column, element);
            product.words = kernels.words(depth);
            if (!b_in_place) {
                kernels.pack_b(packed_b, panel, depth, product.columns);
            }
            product.b = b_in_place ? static_cast<Word*>(const_cast<void*>(panel.data)) : packed_b;
            product.b_stride = b_in_place ? b.row_stride : kernels.panel_columns;
            for (int row = 0; row < extent.m; row += kRegisterRows) {
                const Operand rows = a.from(row, k, element);
                product.rows = std::min(kRegisterRows, extent.m - row);
                if (!a_in_place) {
                    kernels.pack_a(packed_a, rows, product.rows, depth);
                }
                product.a = a_in_place ? static_cast<const Word*>(rows.data) : packed_a;
                product.a_stride = a_in_place ? a.row_stride : packed_row_words(product.words);
                product.c = static_cast<Word*>(c.data) + row * c.row_stride + column;
                product.start = accumulate || k > 0 ? product.c : nullptr;
                kernels.multiply(product);
            }
        }
    }
}

}  // namespace sunfleck::math::gemm
