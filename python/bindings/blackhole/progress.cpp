// The process's line of progress, for _sunfleck_native/progress.py.
#include "base/progress.hpp"

#include <optional>
#include <string>

#include "bindings.hpp"

namespace sunfleck::python {
namespace {

/// Python ends a task itself, and not whenever it collects the object.
struct OpenTask {
    std::optional<progress::Task> task{std::in_place};
};

}  // namespace

void bind_progress(nb::module_& module) {
    nb::class_<OpenTask>(module, "ProgressTask")
        .def(nb::init<>())
        .def(
            "show",
            [](OpenTask& self, std::string text) {
                if (self.task) {
                    self.task->show(std::move(text));
                }
            },
            nb::arg("text"))
        .def("close", [](OpenTask& self) { self.task.reset(); });
    module.def("hide_progress", &progress::hide);
    module.def("restart_progress", &progress::restart, nb::arg("is_long"));
    module.def("current_progress", [] { return text_of(progress::current()); });
    module.def("has_terminal", &progress::has_terminal);
}

}  // namespace sunfleck::python
