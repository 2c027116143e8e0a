#include "bindings.hpp"

namespace sunfleck::python {
namespace {

void raise_as(const char* class_name, const std::exception& error) {
    const nb::object type = nb::module_::import_("_sunfleck_native.errors").attr(class_name);
    PyErr_SetString(type.ptr(), error.what());
}

/// The errors of a run are translated by _blackhole, which either machine's settings load.
void translate(const std::exception_ptr& pointer, void* /*payload*/) {
    try {
        std::rethrow_exception(pointer);
    } catch (const MatmulTypeError& error) {
        raise_as("MatmulTypeError", error);
    } catch (const DoesNotFit& error) {
        raise_as("DoesNotFit", error);
    }
}

}  // namespace
}  // namespace sunfleck::python

NB_MODULE(_matmul, module) {
    using namespace sunfleck::python;
    nb::register_exception_translator(&translate);
    bind_arrays(module);
    bind_host(module);
    bind_atlas(module);
    bind_blackhole(module);
}
