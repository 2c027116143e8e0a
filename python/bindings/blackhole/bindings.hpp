// The extension for the Blackhole card: the C++ host API, name for name. The Python classes
// only coerce arguments and shape results. scripts/stubs.py makes the type stub from the signatures
// here, so a function returns a std::tuple or std::vector, and not a bare nb::tuple or nb::list.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "sunfleck/sunfleck.hpp"

namespace sunfleck::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Array = nb::ndarray<nb::c_contig, nb::device::cpu>;
using ConstArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Record = nb::typed<nb::dict, nb::str, nb::any>;

/// A str, even if a compiler or a kernel wrote bytes that are not UTF-8.
nb::str text_of(std::string_view bytes);

void translate_errors();
void bind_descriptions(nb::module_& module);
void bind_settings(nb::module_& module);
void bind_findings(nb::module_& module);
void bind_progress(nb::module_& module);
void bind_session(nb::module_& module);
void bind_run(nb::module_& module);
void bind_talk(nb::module_& module);
void bind_states(nb::module_& module);
void bind_threads(nb::module_& module);
void bind_overlays(nb::module_& module);
void bind_run_changes(nb::class_<Run>& run);
void bind_engines(nb::module_& module, nb::class_<Run>& run);
/// Adds the keys "ports", "broadcasts" and "dynamic".
void add_talk_state(const TalkState& state, nb::dict& entry);

}  // namespace sunfleck::python
