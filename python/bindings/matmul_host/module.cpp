// sunfleck._matmul_host: `sunfleck::matmul` on NumPy arrays, at as little cost per call as NumPy's.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <vector>

#include "sunfleck/matmul.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace sunfleck {
namespace {

/// The start of a NumPy array, which NumPy's binary interface fixes. Reading it takes nanoseconds,
/// and unlike the buffer protocol it works for bfloat16.
struct NumpyArray {
    PyObject head;
    char* data;
    int rank;
    const std::int64_t* shape;
    const std::int64_t* byte_strides;
    PyObject* base;
    PyObject* dtype;
    int flags;

    static constexpr int kAligned = 0x100;
    static constexpr int kWriteable = 0x400;
};

/// What the module uses of NumPy. The references are kept for the life of the process.
struct {
    nb::handle ndarray;
    nb::handle empty;
    nb::handle float32;
    nb::handle int32;
    nb::handle elements;  ///< a dict from dtype to the number of its ArrayElement
} numpy;

/// Nothing, unless `object` is a NumPy array of a known dtype that has all of `flags`.
template <class View = ConstArrayView>
std::optional<View> view_of(nb::handle object, int flags = NumpyArray::kAligned) {
    if (!PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(numpy.ndarray.ptr()))) {
        return std::nullopt;
    }
    const auto& array = *reinterpret_cast<const NumpyArray*>(object.ptr());
    PyObject* number = PyDict_GetItem(numpy.elements.ptr(), array.dtype);
    if (number == nullptr || (array.flags & flags) != flags) {
        return std::nullopt;
    }
    const auto element = static_cast<ArrayElement>(PyLong_AsLong(number));
    const std::size_t rank = array.rank;
    ArrayLayout layout(element, {array.shape, rank}, {array.byte_strides, rank});
    for (int i = 0; i < layout.rank; ++i) {
        layout.strides[i] /= array_element_bytes(element);
    }
    return View(array.data, layout);
}

nb::object allocate(const ArrayLayout& layout) {
    nb::list shape;
    for (int i = 0; i < layout.rank; ++i) {
        shape.append(layout.shape[i]);
    }
    return numpy.empty(shape, layout.element == ArrayElement::kInt32 ? numpy.int32 : numpy.float32);
}

nb::object multiply(nb::handle a, nb::handle b, nb::object out, nb::handle bias, nb::handle scale,
                    nb::handle per_token_scale,
                    const std::optional<std::vector<std::int64_t>>& group_list, int threads) {
    MatmulOptions options;
    options.threads = threads;
    if (group_list) {
        options.group_list = *group_list;
    }
    const auto take = [](nb::handle object, std::optional<ConstArrayView>& view) {
        return object.is_none() || (view = view_of(object)).has_value();
    };
    const auto view_a = view_of(a);
    const auto view_b = view_of(b);
    if (!view_a || !view_b || !take(bias, options.bias) || !take(scale, options.scale) ||
        !take(per_token_scale, options.per_token_scale)) {
        return nb::none();
    }
    if (out.is_none()) {
        out = allocate(matmul_result(*view_a, *view_b, options));
    }
    const auto view_out = view_of<ArrayView>(out, NumpyArray::kAligned | NumpyArray::kWriteable);
    if (!view_out) {
        return nb::none();
    }
    {
        const nb::gil_scoped_release unlocked;
        matmul(*view_a, *view_b, *view_out, options);
    }
    return out;
}

/// NumPy's own `from_dlpack` refuses bfloat16, so that comes back as its bits, with True.
template <class... Access>
nb::tuple import_dlpack(const nb::ndarray<nb::device::cpu, Access...>& tensor) {
    using Tensor = nb::ndarray<nb::device::cpu, Access...>;
    const nb::capsule owner(new Tensor(tensor),
                            [](void* held) noexcept { delete static_cast<Tensor*>(held); });
    const bool is_bfloat16 =
        tensor.dtype().code == static_cast<std::uint8_t>(nb::dlpack::dtype_code::Bfloat);
    const std::vector<std::size_t> shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
    return nb::make_tuple(nb::ndarray<nb::numpy, Access...>(
                              tensor.data(), shape.size(), shape.data(), owner, tensor.stride_ptr(),
                              is_bfloat16 ? nb::dtype<std::uint16_t>() : tensor.dtype()),
                          is_bfloat16);
}

}  // namespace
}  // namespace sunfleck

NB_MODULE(_matmul_host, module) {
    using namespace sunfleck;
    const nb::module_ np = nb::module_::import_("numpy");
    numpy = {nb::object(np.attr("ndarray")).release(), nb::object(np.attr("empty")).release(),
             np.attr("dtype")("float32").release(), np.attr("dtype")("int32").release(),
             nb::dict().release()};
    module.attr("elements") = numpy.elements;

    nb::register_exception_translator([](const std::exception_ptr& error, void*) {
        try {
            std::rethrow_exception(error);
        } catch (const MatmulTypeError& mistake) {
            PyErr_SetString(PyExc_TypeError, mistake.what());
        }
    });
    module.def("multiply", multiply, "a"_a.none(), "b"_a.none(), "out"_a.none(), "bias"_a.none(),
               "scale"_a.none(), "per_token_scale"_a.none(), "group_list"_a.none(), "threads"_a);
    module.def("import_dlpack", import_dlpack<>, "tensor"_a.noconvert());
    module.def("import_dlpack", import_dlpack<nb::ro>, "tensor"_a.noconvert());
}
