#include "base/settings.hpp"
#include "bindings.hpp"

namespace sunfleck::python {
namespace {

/// Takes no `Inputs`, since a small product cannot afford to make a Python object.
nb::object try_on_host(nb::handle a, nb::handle b, nb::handle bias, nb::handle scale,
                       nb::handle per_token_scale, const GroupList& group_list, nb::object out,
                       int threads) {
    MatmulOptions options;
    options.group_list = group_list;
    options.threads = threads;
    const auto take = [](nb::handle object, ArrayElement element,
                         std::optional<ConstArrayView>& view) {
        return object.is_none() || ((view = input_view(object)) && view->element == element);
    };
    const std::optional<ConstArrayView> left = input_view(a);
    const std::optional<ConstArrayView> right = input_view(b);
    const bool is_integer = left && left->element == ArrayElement::kInt8 && scale.is_none() &&
                            per_token_scale.is_none();
    if (!left || !right ||
        !take(bias, is_integer ? ArrayElement::kInt32 : ArrayElement::kFloat32, options.bias) ||
        !take(scale, ArrayElement::kFloat32, options.scale) ||
        !take(per_token_scale, ArrayElement::kFloat32, options.per_token_scale)) {
        return nb::none();
    }
    if (out.is_none()) {
        out = allocate(matmul_result(*left, *right, options));
    }
    const std::optional<ArrayView> result = output_view(out);
    if (!result) {
        return nb::none();
    }
    {
        const nb::gil_scoped_release unlocked;
        matmul(*left, *right, *result, options);
    }
    return out;
}

}  // namespace

void bind_host(nb::module_& module) {
    constexpr int kMostThreads = settings::kTable[settings::Name("threads").index].most;
    module.attr("MOST_THREADS") = kMostThreads;
    module.def("try_on_host", try_on_host, "a"_a.none(), "b"_a.none(), "bias"_a.none(),
               "scale"_a.none(), "per_token_scale"_a.none(), "group_list"_a.none(), "out"_a.none(),
               "threads"_a,
               "The result; or None, with nothing done, if any array must be converted first.");
}

}  // namespace sunfleck::python
