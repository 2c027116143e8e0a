// Graphs and streams.
#include "bindings.hpp"

namespace sunfleck::python {
namespace {

using engines::Call, engines::Code, engines::Graph, engines::Operand, engines::Stream;
using engines::Node, engines::Register, engines::When;

std::span<const std::byte> span_of(const nb::bytes& bytes) {
    return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

auto tuple_of(const engines::Submitted& command) {
    const nb::typed<nb::tuple, uint32_t, nb::ellipsis> args = nb::tuple(nb::cast(command.args));
    return std::tuple(command.node, command.run, command.handle, command.handler, command.first,
                      command.count, command.flags, args, command.queued);
}

using SubmittedTuple = decltype(tuple_of(engines::Submitted{}));

auto tuple_of(const engines::Outcome& outcome) {
    std::vector<SubmittedTuple> commands;
    commands.reserve(outcome.commands.size());
    for (const engines::Submitted& command : outcome.commands) {
        commands.push_back(tuple_of(command));
    }
    return std::tuple(outcome.runs, std::move(commands), outcome.events);
}

engines::Bytes whole_encoding(const Graph& graph) { return graph.encode_whole(); }
engines::Bytes whole_encoding(const Stream& stream) { return stream.encode(); }

template <class Builder, class... Bases>
nb::class_<Builder, Bases...> bind_builder(nb::module_& module, const char* name) {
    return nb::class_<Builder, Bases...>(module, name)
        .def_static("decode",
                    [](const nb::bytes& encoded) { return Builder::decode(span_of(encoded)); })
        .def("new_register", &Builder::new_register)
        .def("registers_left", &Builder::registers_left)
        .def("constant", &Builder::constant)
        .def("encode_whole",
             [](const Builder& self) {
                 const engines::Bytes encoded = whole_encoding(self);
                 return nb::bytes(encoded.data(), encoded.size());
             })
        .def("encode", [](const Builder& self) {
            const engines::Bytes encoded = self.encode();
            return nb::bytes(encoded.data(), encoded.size());
        });
}

void bind_code(nb::module_& module) {
    nb::class_<Register>(module, "Register").def_ro("index", &Register::index);
    const nb::class_<engines::Label> label(module, "Label");
    nb::class_<Node>(module, "Node").def_ro("index", &Node::index);
    nb::class_<Call>(module, "Call")
        .def(nb::init<uint32_t, std::optional<Operand>, Operand, std::vector<Operand>, bool>(),
             nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
    nb::class_<When>(module, "When")
        .def(nb::init<std::vector<Node>, std::optional<Register>>(), nb::arg(), nb::arg().none());
    nb::class_<Code>(module, "Code")
        .def("set", &Code::set)
        .def("mov", &Code::mov)
        .def("add", &Code::add)
        .def("sub", &Code::sub)
        .def("mul", &Code::mul)
        .def("and_", &Code::and_)
        .def("mod", &Code::mod)
        .def("addi", &Code::addi)
        .def("shr", &Code::shr)
        .def("rand", &Code::rand)
        .def("lt", &Code::lt)
        .def("ge", &Code::ge)
        .def("label", &Code::label)
        .def("forward", &Code::forward)
        .def("bind", &Code::bind)
        .def("jmp", &Code::jmp)
        .def("jlt", &Code::jlt)
        .def("jeq", &Code::jeq)
        .def("jnz", &Code::jnz);
    nb::class_<engines::CpuNode, Code>(module, "CpuNode").def("node", &engines::CpuNode::node);
}

void bind_builders(nb::module_& module) {
    bind_builder<Stream, Code>(module, "Stream")
        .def("__init__",
             [](Stream* self, uint32_t deadline, uint32_t max_steps, uint32_t seed, uint32_t req) {
                 new (self) Stream({deadline, max_steps, seed, req});
             })
        .def("submit", &Stream::submit)
        .def("wait", &Stream::wait)
        .def("result", &Stream::result)
        .def("event", &Stream::event)
        .def("time", &Stream::time)
        .def("halt", &Stream::halt)
        .def("options", [](const Stream& self) {
            const auto [deadline, max_steps, seed, req] = self.options();
            return std::tuple(deadline, max_steps, seed, req);
        });
    bind_builder<Graph>(module, "Graph")
        .def("__init__",
             [](Graph* self, uint32_t deadline, uint32_t max_runs, uint32_t step_limit,
                uint32_t req, bool keep) {
                 new (self) Graph({deadline, max_runs, step_limit, req, keep});
             })
        .def("binding", &Graph::binding)
        .def("again", &Graph::again)
        .def("command", &Graph::command, nb::arg(), nb::arg(), nb::arg().none())
        .def("cpu", &Graph::cpu)
        .def("join", &Graph::join)
        .def("binding_values", &Graph::binding_values)
        .def("options", [](const Graph& self) {
            const auto [deadline, max_runs, step_limit, req, keep] = self.options();
            return std::tuple(deadline, max_runs, step_limit, req, keep);
        });
}

}  // namespace

void bind_engines(nb::module_& module, nb::class_<Run>& run) {
    bind_code(module);
    bind_builders(module);
    nb::class_<engines::Event>(module, "EngineEvent")
        .def("fields", [](const engines::Event& event) {
            return std::tuple(
                std::array{"progress", "end", "error", "round"}[static_cast<int>(event.kind)],
                event.req, event.value, static_cast<uint32_t>(event.reason), name_of(event.reason),
                event.place, event.is_graph, event.registers, event.ticks);
        });
    module.def(
        "simulate",
        [](const nb::bytes& encoded, const Words& registers,
           const std::function<uint32_t(SubmittedTuple)>& result_of, uint32_t cores,
           uint64_t max_passes) {
            const auto ask = [&](const engines::Submitted& command) {
                return result_of ? result_of(tuple_of(command)) : 0;
            };
            return tuple_of(engines::simulate(span_of(encoded), registers, ask, cores, max_passes));
        },
        nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
    module.def("check_upload", [](const nb::bytes& encoded) {
        const std::optional<engines::Damage> damage = engines::check(span_of(encoded));
        return damage
                   ? std::optional(std::pair(static_cast<uint32_t>(damage->reason), damage->place))
                   : std::nullopt;
    });
    run.def("run_hostfed",
            [](Run& self, const nb::bytes& encoded, const Words& registers, double timeout) {
                const std::span<const std::byte> bytes = span_of(encoded);
                return tuple_of([&] {
                    const nb::gil_scoped_release without_gil;
                    return self.run_hostfed(bytes, registers, timeout);
                }());
            })
        .def("upload",
             [](Run& self, const nb::bytes& encoded) { return self.upload(span_of(encoded)).id; })
        .def("release", [](Run& self, uint64_t upload) { self.release({upload}); })
        .def(
            "start",
            [](Run& self, uint64_t upload, const Words& registers, std::optional<bool> kept) {
                return self.start({upload}, registers, kept);
            },
            nb::arg(), nb::arg(), nb::arg().none())
        .def("restart", [](Run& self, uint32_t req,
                           const Words& registers) { return self.restart(req, registers); })
        .def("cancel", &Run::cancel)
        .def("wait_engine", &Run::wait_engine, WithoutGil())
        .def("engine_events", &Run::engine_events);
}

}  // namespace sunfleck::python
