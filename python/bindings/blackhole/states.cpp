// A core's state, as a dict.
#include "bindings.hpp"

namespace sunfleck::python {
namespace {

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

nb::dict live_of(const CoreState& state) {
    nb::dict by_role;
    for (size_t role = 0; role < state.live.size(); ++role) {
        const CoreState::Live& live = state.live[role];
        nb::dict entry;
        entry["where"] = live.where;
        entry["sequence"] = live.sequence;
        entry["slot"] = live.slot;
        entry["finished"] = live.finished;
        by_role[std::array{"reader", "writer", "unpack", "math", "pack"}[role]] = entry;
    }
    return by_role;
}

Record record_of(const CoreState& state, bool over_islands) {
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
    entry["island"] = state.island;
    entry["local_core"] = state.local_core;
    entry["read"] = true;
    entry["reset"] = state.reset;
    entry["given_up"] = state.given_up;
    entry["trace"] = state.trace;
    entry["live"] = live_of(state);
    entry["text"] = describe_core(state, over_islands);
    return entry;
}

}  // namespace

void bind_states(nb::module_& module) {
    nb::class_<CoreState>(module, "CoreState").def("record", &record_of);
}

}  // namespace sunfleck::python
