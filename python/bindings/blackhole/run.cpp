#include <algorithm>
#include "bindings.hpp"

namespace sunfleck::python {
namespace {

using Handles = std::vector<Handle>;

Record dict_of(const RunResult& result) {
    nb::dict entry;
    entry["error_name"] = result.error_name;
    entry["commands"] = result.commands;
    entry["events"] = result.events;
    entry["max_busy"] = result.max_busy;
    entry["last"] = result.last;
    constexpr std::array<std::string_view, 7> kErrors{
        "none", "deadline", "fault", "wall_limit", "start", "grid_timeout", "aborted"};
    entry["error"] = std::ranges::find(kErrors, result.error_name) - kErrors.begin();
    entry["rejected"] = result.rejected;
    // In the order of KMD_H_MESSAGES_CHECKS and KMD_H_MESSAGES_GAVE.
    entry["x280_cores"] =
        std::array{result.message_checks, result.given_up_by ? *result.given_up_by + 1 : 0};
    return entry;
}

nb::typed<nb::dict, nb::str, double> phases_of(const Trace& trace, Handle handle) {
    const Trace::Phases phases = trace.phases(handle);
    nb::dict entry;
    entry["count"] = phases.count;
    entry["passes_mean"] = phases.passes_mean;
    entry["last_seen"] = phases.last_seen;
    entry["last_done"] = phases.last_done;
    entry["leader_sent"] = phases.leader_sent;
    entry["push_after_last_done"] = phases.push_after_last_done;
    return entry;
}

}  // namespace

void bind_run(nb::module_& module) {
    nb::class_<Command>(module, "Command")
        .def(
            "__init__",
            [](Command* self, std::variant<uint32_t, std::string> handler,
               std::optional<layout::XY> group, Words args, bool exclusive, bool result,
               bool queued, const nb::bytes& block, uint32_t program,
               std::optional<uint32_t> cluster) {
                const auto* bytes = static_cast<const std::byte*>(block.data());
                new (self) Command{std::move(handler),
                                   group ? std::optional(layout::Group{group->first, group->second})
                                         : std::nullopt,
                                   std::move(args),
                                   exclusive,
                                   result,
                                   queued,
                                   {bytes, bytes + block.size()},
                                   program,
                                   cluster};
            },
            nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
            nb::arg(), nb::arg().none());
    nb::class_<Event>(module, "Event").def("fields", [](const Event& event) {
        const char* kind = std::array{"done", "timeout", "rejected"}[static_cast<int>(event.kind)];
        return std::tuple(event.handle, kind, event.auxiliary, event.ticks, event.result);
    });
    nb::class_<Trace>(module, "Trace")
        .def("rows", &Trace::rows)
        .def("command", &Trace::command)
        .def("phases", &phases_of)
        .def("lead", &Trace::lead);
    nb::class_<Run> run(module, "Run");
    bind_engines(module, run);
    bind_run_changes(run);
    run.def("submit",
            [](Run& self, const std::vector<Command>& commands) {
                return self.submit_many(commands);
            })
        .def("store", &Run::store)
        .def(
            "wait",
            [](Run& self, const Handles& handles, double timeout) {
                return self.wait(handles, timeout);
            },
            WithoutGil())
        .def(
            "wait_any",
            [](Run& self, const Handles& handles, double timeout) {
                return self.wait_any(handles, timeout);
            },
            WithoutGil())
        .def("await_event", &Run::await_event, WithoutGil())
        .def("drain", &Run::drain, WithoutGil())
        .def("event", &Run::event)
        .def("forget", [](Run& self, const Handles& handles) { self.forget(handles); })
        .def("sequence", &Run::sequence)
        .def("group",
             [](const Run& self, Handle handle) {
                 const std::optional<layout::Group> group = self.group(handle);
                 return group ? std::optional(std::pair(group->first, group->count)) : std::nullopt;
             })
        .def(
            "stop", [](Run& self, double timeout) { self.stop(timeout); }, WithoutGil())
        .def("abort", &Run::abort, WithoutGil())
        .def("is_live", &Run::is_live)
        .def("result", [](const Run& self) { return dict_of(self.result()); })
        .def("state", &Run::state)
        .def("inspect", &Run::inspect)
        .def("trace", &Run::trace)
        .def("whereabouts", [](const Run& self, uint32_t first, uint32_t count) {
            return text_of(self.whereabouts(layout::Group{first, count}));
        });
}

}  // namespace sunfleck::python
