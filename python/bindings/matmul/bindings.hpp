// The extension under `sunfleck.matmul`, for all three machines. Python only turns its values into
// NumPy arrays and numbers; what the arguments mean is checked by the library.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <vector>

#include "sunfleck/matmul.hpp"

namespace sunfleck::python {

namespace nb = nanobind;
using namespace nb::literals;

// Each gives nothing unless `object` is an aligned NumPy array of a dtype that the module takes.
std::optional<ConstArrayView> input_view(nb::handle object);
/// It must also be writable.
std::optional<ArrayView> output_view(nb::handle object);

/// A NumPy array with whatever its memory held.
nb::object allocate(const ArrayLayout& layout);

using GroupList = std::optional<std::vector<std::int64_t>>;

/// The inputs of one `matmul`, which it keeps alive. Each array is one that `input_view` takes.
struct Inputs {
    Inputs(nb::handle left, nb::handle right, nb::handle bias, nb::handle scale,
           nb::handle per_token_scale, GroupList ends);
    Inputs(const Inputs&) = delete;  // `options` points into it.
    Inputs& operator=(const Inputs&) = delete;

    nb::tuple arrays;
    GroupList group_list;
    ConstArrayView a;
    ConstArrayView b;
    MatmulOptions options;
};

void bind_arrays(nb::module_& module);
void bind_host(nb::module_& module);
void bind_atlas(nb::module_& module);
void bind_blackhole(nb::module_& module);

}  // namespace sunfleck::python
