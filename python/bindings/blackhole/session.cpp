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
    nb::class_<JoinedTensor>(module, "JoinedTensor").def("address", &JoinedTensor::address);
}

void bind_options(nb::module_& module) {
    nb::class_<LoadOptions>(module, "LoadOptions")
        .def(nb::init<std::optional<uint32_t>, uint32_t, double, double, double, double>(),
             nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg())
        .def_rw("recover", &LoadOptions::recover)
        .def_rw("reserve", &LoadOptions::reserve);
    nb::class_<Islands>(module, "Islands")
        .def(nb::init<uint32_t, bool, uint32_t, std::vector<layout::XY>>());
    nb::class_<SessionOptions>(module, "SessionOptions")
        .def(nb::init<>())
        .def_rw("kernel_bytes", &SessionOptions::kernel_bytes)
        .def_rw("grid_timeout", &SessionOptions::grid_timeout)
        .def_rw("islands", &SessionOptions::islands)
        .def_rw("pll_mhz", &SessionOptions::pll_mhz)
        .def_rw("grows_kernel_bytes", &SessionOptions::grows_kernel_bytes)
        .def_rw("channel", &SessionOptions::channel)
        .def_rw("dispatches_on_tensix", &SessionOptions::dispatches_on_tensix);
}

}  // namespace

void bind_session(nb::module_& module) {
    bind_tensor(module);
    bind_options(module);
    nb::class_<Session>(module, "Session")
        .def("__init__",
             [](Session* self, const std::map<std::string, nb::bytes>& settings,
                SessionOptions options, std::function<nb::object(nb::str)> log) {
                 options.log = [log = std::move(log)](const std::string& line) {
                     const nb::gil_scoped_acquire gil;
                     log(text_of(line));
                 };
                 options.on_wait = &raise_pending_signal;
                 for (const auto& [name, text] : settings) {
                     options.settings.by_name[name].assign(text.c_str(), text.size());
                 }

                 new (self) Session(std::move(options));
             })
        .def("close", &Session::close, WithoutGil())
        .def("abandon", &Session::abandon, WithoutGil())
        .def("grid", &Session::grid)
        .def("l1", &Session::l1)
        .def("ranks", &Session::ranks)
        .def("pll_mhz", &Session::pll_mhz)
        .def("neighbours", &Session::neighbours)
        .def("islands",
             [](const Session& self) {
                 std::vector<layout::XY> groups;
                 for (const layout::Group& each : self.islands()) {
                     groups.emplace_back(each.first, each.count);
                 }
                 return groups;
             })
        .def("join", &Session::join, nb::arg(), nb::arg().none())
        .def("nocs",
             [](const Session& self) {
                 const layout::Nocs nocs = self.nocs();
                 return std::tuple(nocs.grid, nocs.panels, nocs.noc0, nocs.noc_xy, nocs.words);
             })
        .def("has_live_run", &Session::has_live_run)
        .def("require_idle", &Session::require_idle)
        .def(
            "empty",
            [](Session& self, const Shape& shape, std::string_view dtype, bool tiled,
               std::optional<layout::XY> shard_grid, uint32_t island) {
                return self.empty_on(island, shape, dtype_named(dtype),
                                     tiled ? Layout::kTile : Layout::kRow, shard_grid);
            },
            nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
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
        .def(
            "load",
            [](Session& self, std::vector<Program> programs, const std::vector<layout::XY>& groups,
               const LoadOptions& options) {
                std::vector<PlacedProgram> placed;
                for (size_t index = 0; index < programs.size(); ++index) {
                    placed.push_back({std::move(programs[index]),
                                      index < groups.size()
                                          ? std::optional(layout::Group{groups[index].first,
                                                                        groups[index].second})
                                          : std::nullopt});
                }
                return self.load(placed, options);
            },
            WithoutGil())
        .def(
            "launch",
            [](Session& self, const Launch& launch) {
                const LaunchReport report = self.launch(launch);
                return std::pair(report.cycles, report.microseconds);
            },
            WithoutGil());
}

}  // namespace sunfleck::python
