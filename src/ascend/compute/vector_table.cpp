#include "ascend/compute/vector_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "ascend/compute/elementwise.hpp"
#include "ascendc/vector.h"
#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

using detail::BFloat16;
using detail::Half;
using detail::type_of;

template <class... T>
struct Types {};

template <class... T, class Formula>
VectorRow::Forms of_two_tensors(Types<T...> /*types*/, Formula /*formula*/) {
    return {2, {{type_of<T>(), type_of<T>(), &combine<T, Formula>}...}};
}

template <class... T, class Formula>
VectorRow::Forms of_tensor_and_scalar(Types<T...> /*types*/, Formula /*formula*/) {
    return {1, {{type_of<T>(), type_of<T>(), &combine_with_scalar<T, Formula>}...}};
}

template <class... T>
VectorRow::Forms copies_of_scalar(Types<T...> /*types*/) {
    return {0, {{type_of<T>(), type_of<T>(), &duplicate<T>}...}};
}

template <class... T>
VectorRow::Forms to_and_from_float(Types<T...> /*types*/) {
    return {1,
            {{type_of<T>(), Type::kF32, &convert<T, float>}...,
             {Type::kF32, type_of<T>(), &convert<float, T>}...}};
}

using VectorTable = std::array<VectorRow, static_cast<size_t>(detail::VectorOp::kEnd)>;

/// In the order of VectorOp.
VectorTable make_vector_table() {
    using enum detail::VectorOp;
    constexpr Types<Half, float, int16_t, int32_t> kNumbers;
    constexpr Types<Half, BFloat16, float, int16_t, uint16_t, int32_t, uint32_t> kWords;
    constexpr VectorRow::Time kOneCycle{1, "assumed"};
    return std::to_array<VectorRow>({
        {kAdd, "Add", "a + b", of_two_tensors(kNumbers, [](auto a, auto b) { return a + b; }),
         kOneCycle},
        {kSub, "Sub", "a − b", of_two_tensors(kNumbers, [](auto a, auto b) { return a - b; }),
         kOneCycle},
        {kMul, "Mul", "a × b", of_two_tensors(kNumbers, [](auto a, auto b) { return a * b; }),
         kOneCycle},
        {kAdds, "Adds", "a + the scalar",
         of_tensor_and_scalar(kNumbers, [](auto a, auto b) { return a + b; }), kOneCycle},
        {kMuls, "Muls", "a × the scalar",
         of_tensor_and_scalar(kNumbers, [](auto a, auto b) { return a * b; }), kOneCycle},
        {kDuplicate, "Duplicate", "the scalar", copies_of_scalar(kWords), kOneCycle},
        {kCast, "Cast", "a, rounded to nearest even; `CAST_NONE` and `CAST_RINT` only",
         to_and_from_float(Types<Half, BFloat16, int32_t>()), kOneCycle},
    });
}

/// Never destroyed, so that a static object's destructor may still launch a kernel.
const VectorTable& vector_table() {
    static const VectorTable& table = *new VectorTable(make_vector_table());
    return table;
}

}  // namespace

Arithmetic VectorRow::arithmetic_for(Type to, Type from) const {
    for (const Variant& variant : forms.variants) {
        if (variant.to == to && variant.from == from) {
            return variant.compute;
        }
    }
    return nullptr;
}

const VectorRow& vector_row(detail::VectorOp op) {
    const VectorRow& row = vector_table().at(static_cast<size_t>(op));
    SUNFLECK_ASSERT(row.op == op);
    return row;
}

std::vector<std::vector<std::string>> describe_vector_calls() {
    std::vector<std::vector<std::string>> rows;
    for (const VectorRow& row : vector_table()) {
        std::vector<std::string> types;
        types.reserve(row.forms.variants.size());
        for (const auto& [to, from, compute] : row.forms.variants) {
            types.push_back(to == from ? facts(to).name
                                       : fmt::format("{} to {}", facts(from).name, facts(to).name));
        }
        rows.push_back({row.name, row.result, fmt::format("{}", fmt::join(types, ", ")),
                        fmt::format("{}", row.time.cycles_per_repeat), row.time.source});
    }
    return rows;
}

}  // namespace sunfleck::ascend
