// sunfleck._ascend: `sunfleck::ascend::matmul` for _matmul_atlas.py, which checks the Python types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "sunfleck/ascend_matmul.hpp"

namespace nb = nanobind;

namespace sunfleck::ascend {
namespace {

using Extents = std::vector<std::int64_t>;
/// Address, ArrayElement, shape, and strides in elements. The caller keeps the array alive.
using Array = std::tuple<std::uintptr_t, int, Extents, Extents>;

ArrayView view_of(const Array& array) {
    const auto& [address, element, shape, strides] = array;
    return {reinterpret_cast<void*>(address),
            ArrayLayout(static_cast<ArrayElement>(element), shape, strides)};
}

struct Arguments {
    Array a;
    Array b;
    std::optional<Array> bias;
    std::optional<Array> scale;
    std::optional<Array> per_token_scale;
    std::optional<Extents> group_list;
    Tuning tuning;
    Settings settings;

    MatmulOptions options() const {
        const auto view = [](const std::optional<Array>& array) {
            return array ? std::optional<ConstArrayView>(view_of(*array)) : std::nullopt;
        };
        return {view(bias), view(scale), view(per_token_scale), group_list};
    }

    Extents result_shape() const {
        const ArrayLayout result = matmul_result(view_of(a), view_of(b), options());
        return {result.shape, result.shape + result.rank};
    }

    Report run(const Array& out) {
        settings.poll = [] {
            const nb::gil_scoped_acquire locked;
            if (PyErr_CheckSignals() != 0) {
                throw nb::python_error();
            }
        };
        const nb::gil_scoped_release unlocked;
        return matmul(view_of(a), view_of(b), view_of(out), options(), tuning, settings);
    }
};

/// This machine reports a wrong dtype as it does a wrong shape.
template <class Call>
auto with_value_errors(Call call) {
    try {
        return call();
    } catch (const MatmulTypeError& error) {
        throw nb::value_error(error.what());
    }
}

nb::list timeline_of(const Report& report) {
    nb::list spans;
    for (const Span& span : report.timeline) {
        spans.append(nb::make_tuple(span.core, span.vector_core, span.pipe, span.name, span.waits,
                                    nb::bytes(span.file.data(), span.file.size()), span.line,
                                    span.start_microseconds, span.end_microseconds));
    }
    return spans;
}

}  // namespace
}  // namespace sunfleck::ascend

NB_MODULE(_ascend, module) {  // NOLINT(performance-unnecessary-value-param)
    using namespace sunfleck::ascend;
    nb::class_<Tuning>(module, "Tuning")
        .def_rw("policy", &Tuning::policy)
        .def_rw("l1_tile", &Tuning::l1_tile)
        .def_rw("l0_tile", &Tuning::l0_tile)
        .def_rw("cores", &Tuning::cores)
        .def_rw("stages", &Tuning::stages)
        .def_rw("swizzle", &Tuning::swizzle)
        .def_rw("unit_flag", &Tuning::unit_flag)
        .def_rw("shuffle_k", &Tuning::shuffle_k)
        .def_rw("b_format", &Tuning::b_format);
    nb::class_<Settings>(module, "Settings")
        .def_rw("chip", &Settings::chip)
        .def_rw("threads", &Settings::threads)
        .def_rw("arithmetic", &Settings::arithmetic)
        .def_rw("timeline_limit", &Settings::timeline_limit);
    nb::class_<Report>(module, "Report")
        .def_ro("chip", &Report::chip)
        .def_ro("microseconds", &Report::microseconds)
        .def_ro("core_microseconds", &Report::core_microseconds)
        .def_ro("busy", &Report::busy)
        .def_ro("bytes_read", &Report::bytes_read)
        .def_ro("bytes_read_from_l2", &Report::bytes_read_from_l2)
        .def_ro("bytes_written", &Report::bytes_written)
        .def_ro("timeline_left_out", &Report::timeline_left_out)
        .def("timeline", timeline_of);
    nb::class_<Arguments>(module, "Arguments")
        .def(nb::init<Array, Array>())
        .def_rw("bias", &Arguments::bias)
        .def_rw("scale", &Arguments::scale)
        .def_rw("per_token_scale", &Arguments::per_token_scale)
        .def_rw("group_list", &Arguments::group_list)
        .def_ro("tuning", &Arguments::tuning)
        .def_ro("settings", &Arguments::settings)
        .def("result_shape",
             [](const Arguments& self) {
                 return with_value_errors([&] { return self.result_shape(); });
             })
        .def("run", [](Arguments& self, const Array& out) {
            return with_value_errors([&] { return self.run(out); });
        });
}
