#include "bindings.hpp"

namespace sunfleck::python {
namespace {

using Handles = std::vector<Handle>;

nb::object give_up_of(const CoreState::Kernel& kernel) {
    if (!kernel.gave_up) {
        return nb::none();
    }
    nb::dict record;
    record["code"] = kernel.gave_up->code;
    record["where"] = kernel.gave_up->where;
    record["slot"] = kernel.gave_up->slot;
    record["sequence"] = kernel.gave_up->sequence;
    return record;
}

nb::typed<nb::list, Record> dicts_of(const std::vector<CoreState>& states) {
    nb::list dicts;
    for (const CoreState& state : states) {
        nb::dict entry;
        entry["core"] = state.core;
        entry["magic_ok"] = state.magic_ok;
        entry["runs"] = state.runs;
        entry["completed"] = state.completed;
        entry["reader_end"] = state.reader.end;
        entry["writer_end"] = state.writer.end;
        entry["compute_end"] = state.compute.end;
        entry["compute_wrong"] = state.compute_wrong;
        entry["reader"] = give_up_of(state.reader);
        entry["writer"] = give_up_of(state.writer);
        entry["compute"] = give_up_of(state.compute);
        add_talk_state(state.talk, entry);
        dicts.append(entry);
    }
    return dicts;
}

Record dict_of(const RunResult& result) {
    nb::dict entry;
    entry["error_name"] = result.error_name;
    entry["commands"] = result.commands;
    entry["events"] = result.events;
    entry["max_busy"] = result.max_busy;
    entry["last"] = result.last;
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
        .def("__init__", [](Command* self, std::variant<uint32_t, std::string> handler,
                            uint32_t first, uint32_t count, Words args, bool exclusive, bool result,
                            bool queued, const nb::bytes& block) {
            const auto* bytes = static_cast<const std::byte*>(block.data());
            new (self) Command{std::move(handler),
                               layout::Group{first, count},
                               std::move(args),
                               exclusive,
                               result,
                               queued,
                               {bytes, bytes + block.size()}};
        });
    nb::class_<Event>(module, "Event").def("fields", [](const Event& event) {
        const char* kind = std::array{"done", "timeout", "rejected"}[static_cast<int>(event.kind)];
        return std::tuple(event.handle, kind, event.auxiliary, event.ticks, event.result);
    });
    nb::class_<Trace>(module, "Trace")
        .def("command", &Trace::command)
        .def("phases", &phases_of)
        .def("lead", &Trace::lead);
    nb::class_<Run> run(module, "Run");
    bind_engines(module, run);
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
        .def("state", [](const Run& self) { return dicts_of(self.state()); })
        .def("inspect", [](const Run& self) { return dicts_of(self.inspect()); })
        .def("trace", &Run::trace)
        .def("whereabouts", [](const Run& self, uint32_t first, uint32_t count) {
            return text_of(self.whereabouts(layout::Group{first, count}));
        });
}

}  // namespace sunfleck::python
