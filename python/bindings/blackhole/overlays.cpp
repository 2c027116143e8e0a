// The descriptions of overlays, and what a load has made of a program.
#include "bindings.hpp"

namespace sunfleck::python {

void bind_overlays(nb::module_& module) {
    using ByRole = std::map<std::string, uint32_t>;
    nb::class_<Overlay>(module, "Overlay")
        .def(nb::init<std::string, decltype(Overlay::parts), uint32_t,
                      decltype(Overlay::defines)>());
    nb::class_<Slots>(module, "Slots").def(nb::init<ByRole, ByRole, bool>());
    nb::class_<BuiltProgram>(module, "BuiltProgram")
        .def_ro("text", &BuiltProgram::text)
        .def_ro("total", &BuiltProgram::total)
        .def_ro("limit", &BuiltProgram::limit)
        .def_ro("slots", &BuiltProgram::slots)
        .def("images", [](const BuiltProgram& self) {
            std::vector<std::tuple<uint32_t, uint32_t, nb::bytes>> images;
            for (const auto& [key, bytes] : self.images) {
                images.emplace_back(key.first, key.second, nb::bytes(bytes.data(), bytes.size()));
            }
            return images;
        });
}

}  // namespace sunfleck::python
