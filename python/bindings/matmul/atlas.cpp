#include "ascend/compute/vector_listing.hpp"
#include "bindings.hpp"
#include "matmul/atlas/instance.hpp"
#include "sunfleck/ascend_matmul.hpp"

namespace sunfleck::python {
namespace {

using ascend::Report;
using ascend::Tuning;

Report on_atlas(const Inputs& inputs, nb::handle out, const Tuning& tuning,
                ascend::Settings settings) {
    settings.poll = [] {
        const nb::gil_scoped_acquire locked;
        if (PyErr_CheckSignals() != 0) {
            throw nb::python_error();
        }
    };
    const ArrayView view = output_view(out).value();
    const nb::gil_scoped_release unlocked;
    return ascend::matmul(inputs.a, inputs.b, view, inputs.options, tuning, settings);
}

/// A file's name is bytes, since it need not be UTF-8.
auto timeline_of(const Report& report) {
    std::vector<std::tuple<uint32_t, int, std::string, std::string, bool, nb::bytes, uint32_t,
                           double, double>>
        spans;
    for (const ascend::Span& span : report.timeline) {
        spans.emplace_back(span.core, span.vector_core, span.pipe, span.name, span.waits,
                           nb::bytes(span.file.data(), span.file.size()), span.line,
                           span.start_microseconds, span.end_microseconds);
    }
    return spans;
}

}  // namespace

void bind_atlas(nb::module_& module) {
    module.def("ascend_vector_calls", &ascend::describe_vector_calls);
    nb::class_<Tuning>(module, "AtlasTuning")
        .def(nb::init<>())
        .def_rw("policy", &Tuning::policy)
        .def_rw("l1_tile", &Tuning::l1_tile)
        .def_rw("l0_tile", &Tuning::l0_tile)
        .def_rw("cores", &Tuning::cores)
        .def_rw("stages", &Tuning::stages)
        .def_rw("swizzle", &Tuning::swizzle)
        .def_rw("unit_flag", &Tuning::unit_flag)
        .def_rw("shuffle_k", &Tuning::shuffle_k)
        .def_rw("b_format", &Tuning::b_format);
    nb::class_<ascend::Settings>(module, "AtlasSettings")
        .def(nb::init<>())
        .def_rw("chip", &ascend::Settings::chip)
        .def(
            "give",
            [](ascend::Settings& settings, const std::string& name, const nb::bytes& text) {
                settings.by_name[name].assign(text.c_str(), text.size());
            },
            "name"_a, "text"_a)
        .def_rw("arithmetic", &ascend::Settings::arithmetic)
        .def_rw("timeline_limit", &ascend::Settings::timeline_limit);
    nb::class_<Report>(module, "AtlasReport")
        .def_ro("chip", &Report::chip)
        .def_ro("microseconds", &Report::microseconds)
        .def_ro("core_microseconds", &Report::core_microseconds)
        .def_ro("busy", &Report::busy)
        .def_ro("bytes_read", &Report::bytes_read)
        .def_ro("bytes_read_from_l2", &Report::bytes_read_from_l2)
        .def_ro("bytes_written", &Report::bytes_written)
        .def_ro("timeline_left_out", &Report::timeline_left_out)
        .def("timeline", timeline_of);
    module.def("on_atlas", on_atlas, "inputs"_a, "out"_a, "tuning"_a, "settings"_a);
    module.def("time_atlas_instance", ascend::time_instance, "source"_a, "chip"_a, "cores"_a,
               nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace sunfleck::python
