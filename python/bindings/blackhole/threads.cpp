// The descriptions of threads, and their results.
#include "bindings.hpp"

namespace sunfleck::python {

void bind_threads(nb::module_& module) {
    nb::class_<Region>(module, "Region")
        .def("__init__",
             [](Region* self, std::string name, uint64_t bytes, const nb::bytes& contents) {
                 const auto* first = static_cast<const std::byte*>(contents.data());
                 new (self) Region{std::move(name), bytes, {first, first + contents.size()}};
             });
    nb::class_<Thread>(module, "Thread")
        .def(nb::init<>())
        .def_rw("cluster", &Thread::cluster)
        .def_rw("sources", &Thread::sources)
        .def_rw("regions", &Thread::regions)
        .def_rw("words", &Thread::words)
        .def_rw("handlers", &Thread::handlers)
        .def_rw("deadline", &Thread::deadline)
        .def_rw("shared", &Thread::shared)
        .def_rw("includes", &Thread::includes)
        .def_rw("defines", &Thread::defines)
        .def_rw("lead", &Thread::lead)
        .def("validate", &Thread::validate);
    nb::class_<Ports>(module, "Ports").def(nb::init<decltype(Ports::serve), uint32_t>());
    nb::class_<ThreadResult>(module, "ThreadResult").def("fields", [](const ThreadResult& own) {
        return std::tuple(own.ran, own.state, own.error, own.code, own.words, own.where,
                          own.where_microseconds, own.microseconds, own.stuck, text_of(own.detail));
    });
}

}  // namespace sunfleck::python
