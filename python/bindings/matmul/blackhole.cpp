// Sessions and tensors are those of the extension _blackhole.
#include "bindings.hpp"
#include "sunfleck/blackhole_matmul.hpp"

namespace sunfleck::python {
namespace {

using blackhole::MatmulReport;
using blackhole::TiledMatrix;

MatmulReport on_blackhole(const Inputs& inputs, nb::handle out, Session& session, int phases,
                          std::optional<std::string_view> format) {
    const blackhole::Precision precision{
        static_cast<Fidelity>(phases), format ? std::optional(dtype_named(*format)) : std::nullopt};
    const ArrayView view = output_view(out).value();
    const nb::gil_scoped_release unlocked;
    return blackhole::matmul(session, inputs.a, inputs.b, view, inputs.options, precision);
}

MatmulReport on_tiles(Session& session, const TiledMatrix& a, const TiledMatrix& b,
                      const TiledMatrix& out, const std::optional<TiledMatrix>& add, int phases) {
    const nb::gil_scoped_release unlocked;
    return blackhole::matmul(session, a, b, out, add, static_cast<Fidelity>(phases));
}

}  // namespace

void bind_blackhole(nb::module_& module) {
    nb::class_<MatmulReport>(module, "BlackholeReport")
        .def_ro("microseconds", &MatmulReport::microseconds)
        .def_ro("busy", &MatmulReport::busy)
        .def_ro("wall_seconds", &MatmulReport::wall_seconds);
    nb::class_<TiledMatrix>(module, "TiledMatrix")
        .def(nb::init<Tensor, Shape>(), "tensor"_a, "shape"_a);
    module.def("on_blackhole", on_blackhole, "inputs"_a, "out"_a, "session"_a, "phases"_a,
               "format"_a.none());
    module.def("tiled_result", blackhole::matmul_result, "a"_a, "b"_a);
    module.def("on_tiles", on_tiles, "session"_a, "a"_a, "b"_a, "out"_a, "add"_a.none(),
               "phases"_a);
}

}  // namespace sunfleck::python
