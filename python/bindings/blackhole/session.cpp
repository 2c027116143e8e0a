#include "bindings.hpp"

namespace sunfleck::python {
namespace {

/// The Python side has given the array the tensor's own value type.
template <class View, class AnyArray>
View values_of(const AnyArray& array, const Tensor& tensor) {
    return {array.data(), array.size(),
            array.dtype() == nb::dtype<float>() ? DType::kFloat32 : tensor.dtype()};
}

void raise_pending_signal() {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) {
        throw nb::python_error();
    }
}

void bind_tensor(nb::module_& module) {
    nb::class_<Tensor>(module, "Tensor")
        .def("address", &Tensor::address)
        .def("shape", &Tensor::shape)
        .def("pages", &Tensor::pages)
        .def("page_bytes", &Tensor::page_bytes)
        .def("aligned_page_bytes", &Tensor::aligned_page_bytes)
        .def("accessor_args", &Tensor::accessor_args)
        .def(
            "write",
            [](const Tensor& self, const ConstArray& values) {
                self.write(values_of<ConstValues>(values, self));
            },
            WithoutGil())
        .def(
            "write_rows",
            [](const Tensor& self, size_t first, const ConstArray& values) {
                self.write_rows(first, values_of<ConstValues>(values, self));
            },
            WithoutGil())
        .def(
            "read",
            [](const Tensor& self, const Array& out) { self.read(values_of<Values>(out, self)); },
            WithoutGil())
        .def("free", &Tensor::free);
}

void bind_options(nb::module_& module) {
    nb::class_<LoadOptions>(module, "LoadOptions")
        .def(nb::init<std::optional<uint32_t>, uint32_t, double, double, double, double>(),
             nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace

void bind_session(nb::module_& module) {
    bind_tensor(module);
    bind_options(module);
    nb::class_<Session>(module, "Session")
        .def(
            "__init__",
            [](Session* self, const std::map<std::string, nb::bytes>& settings,
               std::optional<uint32_t> kernel_bytes, double grid_timeout,
               std::function<nb::object(nb::str)> log) {
                SessionOptions options{.grid_timeout = grid_timeout,
                                       .log =
                                           [log = std::move(log)](const std::string& line) {
                                               const nb::gil_scoped_acquire gil;
                                               log(text_of(line));
                                           },
                                       .on_wait = &raise_pending_signal};
                for (const auto& [name, text] : settings) {
                    options.settings.by_name[name].assign(text.c_str(), text.size());
                }
                options.kernel_bytes = kernel_bytes.value_or(options.kernel_bytes);
                new (self) Session(std::move(options));
            },
            nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
        .def("close", &Session::close, WithoutGil())
        .def("abandon", &Session::abandon, WithoutGil())
        .def("grid", &Session::grid)
        .def("l1", &Session::l1)
        .def("nocs",
             [](const Session& self) {
                 const layout::Nocs nocs = self.nocs();
                 return std::tuple(nocs.grid, nocs.panels, nocs.noc0, nocs.noc_xy, nocs.words);
             })
        .def("require_idle", &Session::require_idle)
        .def(
            "empty",
            [](Session& self, const Shape& shape, std::string_view dtype, bool tiled,
               std::optional<layout::XY> shard_grid) {
                return self.empty(shape, dtype_named(dtype), tiled ? Layout::kTile : Layout::kRow,
                                  shard_grid);
            },
            nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
        .def(
            "read",
            [](Session& self, const Tensor& tensor, uint64_t first, const Array& out) {
                self.read(tensor, first, {static_cast<std::byte*>(out.data()), out.nbytes()});
            },
            WithoutGil())
        .def(
            "write",
            [](Session& self, const Tensor& tensor, uint64_t first, const ConstArray& pages) {
                self.write(tensor, first,
                           {static_cast<const std::byte*>(pages.data()), pages.nbytes()});
            },
            WithoutGil())
        .def("read_buffer",
             [](Session& self, uint32_t core, uint32_t index) {
                 const BufferContents contents = self.read_buffer(core, index);
                 return std::tuple(name_of(contents.buffer.format), contents.buffer.pages,
                                   contents.front_page, contents.filled_pages,
                                   nb::bytes(contents.bytes.data(), contents.bytes.size()),
                                   nb::bytes(contents.tiles.data(), contents.tiles.size()));
             })
        .def("load", &Session::load, WithoutGil())
        .def(
            "launch",
            [](Session& self, const Launch& launch) {
                const LaunchReport report = self.launch(launch);
                return std::pair(report.cycles, report.microseconds);
            },
            WithoutGil());
}

}  // namespace sunfleck::python
