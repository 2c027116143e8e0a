// Views of NumPy and DLPack arrays, at as little cost per call as NumPy's own functions have.
#include "bindings.hpp"

namespace sunfleck::python {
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

template <class View>
std::optional<View> view_with(nb::handle object, int flags) {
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

std::optional<ConstArrayView> view_unless_none(nb::handle object) {
    return object.is_none() ? std::nullopt : std::optional(input_view(object).value());
}

/// With DLPack's code for the type. NumPy has no bfloat16 or float8, so those come as their bits.
template <class... Access>
std::pair<nb::object, int> numpy_view(const nb::ndarray<nb::device::cpu, Access...>& tensor) {
    using Tensor = nb::ndarray<nb::device::cpu, Access...>;
    using Code = nb::dlpack::dtype_code;
    nb::dlpack::dtype type = tensor.dtype();
    const auto code = static_cast<Code>(type.code);
    if (type.lanes != 1 || type.bits % 8 != 0 || (tensor.data() == nullptr && tensor.size() != 0)) {
        throw nb::type_error("its elements have no addresses");
    }
    if (code == Code::Bfloat || code > Code::Bool) {
        type.code = static_cast<std::uint8_t>(Code::UInt);
    }
    const nb::capsule owner(new Tensor(tensor),
                            [](void* held) noexcept { delete static_cast<Tensor*>(held); });
    const std::vector<std::size_t> shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
    const nb::object array = nb::cast(nb::ndarray<nb::numpy, Access...>(
        tensor.data(), shape.size(), shape.data(), owner, tensor.stride_ptr(), type));
    return {array, static_cast<int>(code)};
}

/// Writable if the tensor is.
std::pair<nb::object, int> import_dlpack(nb::handle tensor) {
    if (nb::ndarray<nb::device::cpu> writable; nb::try_cast(tensor, writable, /*convert=*/false)) {
        return numpy_view(writable);
    }
    if (nb::ndarray<nb::device::cpu, nb::ro> fixed;
        nb::try_cast(tensor, fixed, /*convert=*/false)) {
        return numpy_view(fixed);
    }
    throw nb::type_error("not a DLPack tensor in the CPU's memory");
}

}  // namespace

std::optional<ConstArrayView> input_view(nb::handle object) {
    return view_with<ConstArrayView>(object, NumpyArray::kAligned);
}

std::optional<ArrayView> output_view(nb::handle object) {
    return view_with<ArrayView>(object, NumpyArray::kAligned | NumpyArray::kWriteable);
}

nb::object allocate(const ArrayLayout& layout) {
    nb::list shape;
    for (int i = 0; i < layout.rank; ++i) {
        shape.append(layout.shape[i]);
    }
    return numpy.empty(shape, layout.element == ArrayElement::kInt32 ? numpy.int32 : numpy.float32);
}

Inputs::Inputs(nb::handle left, nb::handle right, nb::handle bias, nb::handle scale,
               nb::handle per_token_scale, GroupList ends)
    : arrays(nb::make_tuple(left, right, bias, scale, per_token_scale)),
      group_list(std::move(ends)),
      a(input_view(left).value()),
      b(input_view(right).value()),
      options{view_unless_none(bias), view_unless_none(scale), view_unless_none(per_token_scale),
              group_list} {}

void bind_arrays(nb::module_& module) {
    const nb::module_ np = nb::module_::import_("numpy");
    const nb::object dtype = np.attr("dtype");
    nb::dict elements;
    for (const auto& [name, element] : {std::pair{"float32", ArrayElement::kFloat32},
                                        {"float16", ArrayElement::kFloat16},
                                        {"int8", ArrayElement::kInt8},
                                        {"int32", ArrayElement::kInt32}}) {
        elements[dtype(name)] = static_cast<int>(element);
    }
    numpy = {nb::object(np.attr("ndarray")).release(), nb::object(np.attr("empty")).release(),
             dtype("float32").release(), dtype("int32").release(), elements.release()};

    module.def(
        "takes",
        [](nb::handle type) { return nb::borrow<nb::dict>(numpy.elements).contains(type); },
        "dtype"_a);
    // NumPy has no bfloat16, and importing one would take longer than most products do.
    module.def(
        "take_as_bfloat16",
        [](nb::handle type) { numpy.elements[type] = static_cast<int>(ArrayElement::kBfloat16); },
        "dtype"_a);
    module.def("import_dlpack", import_dlpack, "tensor"_a);
    nb::class_<Inputs>(module, "Inputs")
        .def(nb::init<nb::handle, nb::handle, nb::handle, nb::handle, nb::handle, GroupList>(),
             "a"_a, "b"_a, "bias"_a.none(), "scale"_a.none(), "per_token_scale"_a.none(),
             "group_list"_a.none())
        .def(
            "empty_result",
            [](const Inputs& self) {
                return allocate(matmul_result(self.a, self.b, self.options));
            },
            "An array of the result's shape and type. Raises for inputs that make no product.");
}

}  // namespace sunfleck::python
