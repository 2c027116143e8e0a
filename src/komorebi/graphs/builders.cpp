#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "komorebi/graphs/script.hpp"
#include "sunfleck/settings.hpp"

namespace sunfleck::engines {
namespace {

using namespace detail;
using Kind = ScriptNode::Kind;

void require(bool holds, const std::string& otherwise) {
    if (!holds) {
        throw std::invalid_argument(otherwise);
    }
}

uint64_t new_owner() {
    static std::atomic<uint64_t> count{0};
    return ++count;
}

}  // namespace

/// A script whose jumps still name labels.
struct detail::Draft {
    struct Mark {
        uint32_t node;
        std::optional<uint32_t> target;
    };

    explicit Draft(Script whole) : script(std::move(whole)) {
        for (uint32_t node = 0; node < script.nodes.size(); ++node) {
            for (Operation& operation : script.nodes[node].code) {
                if (is_jump(operation.opcode)) {
                    marks.push_back({node, std::exchange(operation.value, marks.size())});
                }
                ++operations;
            }
        }
        for (uint32_t index = 0; index < script.templates.size(); ++index) {
            template_indices.emplace(script.templates[index], index);
        }
    }

    std::string kind() const { return script.is_graph ? "graph" : "stream"; }
    uint32_t registers_left() const {
        return (script.is_graph ? kRegisters : kRandomRegister) - script.registers_made;
    }

    uint8_t index_of(Register value) const {
        require(value.owner == owner && value.index < kRegisters,
                "that register belongs to another graph or stream");
        return value.index;
    }

    Register new_register() {
        require(registers_left() != 0,
                fmt::format("a {} has {} registers for its own use, constants included", kind(),
                            script.registers_made));
        script.initial[script.registers_made] = 0;
        return {script.registers_made++, owner};
    }

    Register constant(uint32_t value) {
        for (uint32_t index = 0; index < script.registers_made; ++index) {
            if ((script.constants >> index & 1) != 0 && script.initial[index] == value) {
                return {index, owner};
            }
        }
        const Register made = new_register();
        script.constants |= 1U << made.index;
        script.initial[made.index] = value;
        return made;
    }

    void require_room(uint32_t more) const {
        const uint32_t most = script.is_graph ? kMostGraphOperations : kMostStreamOperations;
        require(operations + more <= most,
                fmt::format("a {} has at most {} operations; use a loop", kind(), most));
    }

    void emit(uint32_t node, Opcode opcode, std::initializer_list<Register> registers,
              uint32_t value = 0) {
        std::array<uint8_t, 3> indices{};
        std::transform(registers.begin(), registers.end(), indices.begin(),
                       [&](Register each) { return index_of(each); });
        require_room(1);
        script.nodes[node].code.push_back({opcode, indices[0], indices[1], indices[2], value});
        ++operations;
    }

    uint32_t index_of(Label label, uint32_t node) const {
        require(
            label.owner == owner && label.index < marks.size() && marks[label.index].node == node,
            "that label belongs to other code; a jump stays inside its stream or cpu node");
        return label.index;
    }

    uint32_t template_of(const Call& call, bool wants_result) {
        require(call.handler != 0 && call.handler <= KM_HANDLER_USER_MAX,
                fmt::format("handler {} is not in 1..239", call.handler));
        require(call.args.size() <= KM_COMMAND_ARGS,
                fmt::format("{} arguments; a command has 10", call.args.size()));
        Template command{call.handler, (call.exclusive ? KM_FLAG_EXCLUSIVE : 0U) |
                                           (wants_result ? KM_FLAG_RESULT : 0U) |
                                           (call.first ? 0U : KM_FLAG_QUEUE)};
        const auto add = [&](const Operand& operand) {
            const auto* named = std::get_if<Register>(&operand);
            command.registers |= (named != nullptr ? 1U : 0U) << command.words.size();
            command.words.push_back(named != nullptr ? index_of(*named)
                                                     : std::get<uint32_t>(operand));
        };
        add(call.first.value_or(0U));
        add(call.count);
        std::for_each(call.args.begin(), call.args.end(), add);
        require(std::popcount(command.registers >> Template::kArgs) <= int{kMostRegisterArgs},
                "at most 4 of a command's arguments may be registers");
        if (const auto found = template_indices.find(command); found != template_indices.end()) {
            return found->second;
        }
        require(!script.is_graph || script.templates.size() < kMostGraphTemplates,
                "a graph has at most 64 distinct commands; put what differs in registers");
        script.templates.push_back(command);
        return template_indices[command] = script.templates.size() - 1;
    }

    ScriptNode node_of(Kind node_kind, const When& when) const {
        require(script.nodes.size() < kMostNodes, "a graph has at most 256 nodes");
        ScriptNode node{node_kind, when.skip_if_zero ? index_of(*when.skip_if_zero) : kNoRegister};
        for (const Node& earlier : when.after) {
            require(earlier.owner == owner && earlier.index < script.nodes.size(),
                    "that node belongs to another graph");
            if (std::find(node.after.begin(), node.after.end(), earlier.index) ==
                node.after.end()) {
                node.after.push_back(earlier.index);
            }
        }
        require(node.after.size() <= kMostPredecessors,
                "a node comes after at most 4 others; gather more with join nodes");
        return node;
    }

    Node add(ScriptNode node) {
        script.nodes.push_back(std::move(node));
        return {static_cast<uint32_t>(script.nodes.size() - 1), owner};
    }

    Bytes encode(bool with_notes = !follows_later_release()) const {
        require(!script.nodes.empty(), "the graph has no nodes");
        Script whole = script;
        for (size_t index = 0; index < whole.nodes.size(); ++index) {
            ScriptNode& node = whole.nodes[index];
            const std::string name =
                script.is_graph ? fmt::format("cpu node {}", index) : "the stream";
            require(node.kind != Kind::kCpu || !node.code.empty(), name + " has no operations");
            for (Operation& operation : node.code) {
                if (is_jump(operation.opcode)) {
                    const std::optional<uint32_t> target = marks[operation.value].target;
                    require(target.has_value(), name + " jumps to a label that was never bound");
                    operation.value = *target;
                }
            }
        }
        return detail::encode(whole, with_notes);
    }

    const uint64_t owner = new_owner();
    Script script;
    std::vector<Mark> marks;
    std::map<Template, uint32_t> template_indices;
    uint32_t operations = 0;
};

namespace {

std::shared_ptr<Draft> decoded(std::span<const std::byte> bytes, bool as_graph) {
    auto draft = std::make_shared<Draft>(decode(bytes));
    require(draft->script.is_graph == as_graph, "these bytes hold a " + draft->kind());
    return draft;
}

void compare(Draft& draft, Code& code, Register d, Register a, Register b, uint32_t if_less) {
    draft.require_room(4);
    draft.index_of(d);
    const Label less = code.forward();
    const Label end = code.forward();
    code.jlt(a, b, less);
    code.set(d, 1 - if_less);
    code.jmp(end);
    code.bind(less);
    code.set(d, if_less);
    code.bind(end);
}

}  // namespace

void Code::set(Register a, uint32_t value) { draft_->emit(node_, Opcode::kSet, {a}, value); }
void Code::mov(Register a, Register b) { draft_->emit(node_, Opcode::kMov, {a, b}); }
void Code::add(Register a, Register b, Register c) { draft_->emit(node_, Opcode::kAdd, {a, b, c}); }
void Code::sub(Register a, Register b, Register c) { draft_->emit(node_, Opcode::kSub, {a, b, c}); }
void Code::mul(Register a, Register b, Register c) { draft_->emit(node_, Opcode::kMul, {a, b, c}); }
void Code::and_(Register a, Register b, Register c) {
    draft_->emit(node_, Opcode::kAnd, {a, b, c});
}
void Code::mod(Register a, Register b, Register c) { draft_->emit(node_, Opcode::kMod, {a, b, c}); }
void Code::addi(Register a, Register b, uint32_t value) {
    draft_->emit(node_, Opcode::kAddi, {a, b}, value);
}
void Code::shr(Register a, Register b, uint32_t amount) {
    draft_->emit(node_, Opcode::kShr, {a, b}, amount);
}
void Code::lt(Register d, Register a, Register b) { compare(*draft_, *this, d, a, b, 1); }
void Code::ge(Register d, Register a, Register b) { compare(*draft_, *this, d, a, b, 0); }

void Code::rand(Register a) {
    draft_->emit(node_, Opcode::kRand, {a});
    // A graph has no seed, and from 0 the generator would never move.
    if (draft_->script.is_graph && draft_->registers_left() != 0) {
        draft_->script.initial[kRandomRegister] = 1;
    }
}

Label Code::forward() {
    draft_->marks.push_back({node_, std::nullopt});
    return {static_cast<uint32_t>(draft_->marks.size() - 1), draft_->owner};
}

Label Code::label() {
    const Label here = forward();
    bind(here);
    return here;
}

void Code::bind(Label label) {
    std::optional<uint32_t>& target = draft_->marks[draft_->index_of(label, node_)].target;
    require(!target, "that label is bound already");
    target = draft_->script.nodes[node_].code.size();
}

void Code::jmp(Label label) {
    draft_->emit(node_, Opcode::kJmp, {}, draft_->index_of(label, node_));
}
void Code::jlt(Register a, Register b, Label label) {
    draft_->emit(node_, Opcode::kJlt, {a, b}, draft_->index_of(label, node_));
}
void Code::jeq(Register a, Register b, Label label) {
    draft_->emit(node_, Opcode::kJeq, {a, b}, draft_->index_of(label, node_));
}
void Code::jnz(Register a, Label label) {
    draft_->emit(node_, Opcode::kJnz, {a}, draft_->index_of(label, node_));
}

Stream::Stream(const StreamOptions& options)
    : Stream(std::make_shared<Draft>(Script{.req = options.req,
                                            .deadline_microseconds = options.deadline_microseconds,
                                            .max_steps = options.max_steps,
                                            .nodes = {ScriptNode{}}})) {
    require(options.seed != 0, "the seed must not be 0");
    require(options.max_steps != 0, "max_steps must be at least 1");
    draft_->script.initial[kRandomRegister] = options.seed;
}

Stream Stream::decode(std::span<const std::byte> bytes) { return Stream(decoded(bytes, false)); }
Register Stream::new_register() { return draft_->new_register(); }
Register Stream::constant(uint32_t value) { return draft_->constant(value); }
uint32_t Stream::registers_left() const { return draft_->registers_left(); }

void Stream::submit(const Call& call, bool wants_result) {
    draft_->require_room(1);
    draft_->emit(0, Opcode::kSubmit, {}, draft_->template_of(call, wants_result));
}

void Stream::wait(uint32_t pending) { draft_->emit(0, Opcode::kWait, {}, pending); }
void Stream::result(Register a) { draft_->emit(0, Opcode::kResult, {a}); }
void Stream::event(Register a) { draft_->emit(0, Opcode::kEvent, {a}); }
void Stream::time(Register a) { draft_->emit(0, Opcode::kTime, {a}); }
void Stream::halt(Register a) { draft_->emit(0, Opcode::kHalt, {a}); }
Bytes Stream::encode() const { return draft_->encode(); }

StreamOptions Stream::options() const {
    const Script& script = draft_->script;
    return {script.deadline_microseconds, script.max_steps, script.initial[kRandomRegister],
            script.req};
}

Node CpuNode::node() const { return {node_, draft_->owner}; }

Graph::Graph(const GraphOptions& options)
    : Graph(std::make_shared<Draft>(Script{true, options.keep, options.req,
                                           options.deadline_microseconds, options.max_runs,
                                           options.step_limit})) {
    require(options.max_runs != 0 && options.step_limit != 0,
            "max_runs and step_limit must be at least 1");
}

Graph Graph::decode(std::span<const std::byte> bytes) { return Graph(decoded(bytes, true)); }
Register Graph::new_register() { return draft_->new_register(); }
Register Graph::constant(uint32_t value) { return draft_->constant(value); }
uint32_t Graph::registers_left() const { return draft_->registers_left(); }

Register Graph::binding(const std::string& name) {
    require(!name.empty() && name.size() <= kMostNameBytes, "a binding's name has 1 to 255 bytes");
    require(!draft_->script.bindings.contains(name), "there is a binding '" + name + "' already");
    const Register made = new_register();
    draft_->script.bindings[name] = made.index;
    return made;
}

Register Graph::again() {
    if (draft_->script.again == kNoRegister) {
        draft_->script.again = new_register().index;
    }
    return {draft_->script.again, draft_->owner};
}

Node Graph::command(const Call& call, const When& when, std::optional<Register> result) {
    ScriptNode node = draft_->node_of(Kind::kCommand, when);
    node.result = result ? draft_->index_of(*result) : kNoRegister;
    node.command = draft_->template_of(call, result.has_value());
    return draft_->add(std::move(node));
}

CpuNode Graph::cpu(const When& when) {
    return {draft_, draft_->add(draft_->node_of(Kind::kCpu, when)).index};
}

Node Graph::join(const When& when) { return draft_->add(draft_->node_of(Kind::kJoin, when)); }

std::vector<uint32_t> Graph::binding_values(const Bindings& values) const {
    const Script& script = draft_->script;
    std::vector<uint32_t> registers(script.initial.begin(),
                                    script.initial.begin() + script.registers_made);
    for (const auto& [name, value] : values) {
        require(script.bindings.contains(name), "the graph has no binding '" + name + "'");
        registers[script.bindings.at(name)] = value;
    }
    for (const auto& [name, index] : script.bindings) {
        require(values.contains(name),
                "binding '" + name + "' has no value; give each at every run");
    }
    return registers;
}

GraphOptions Graph::options() const {
    const Script& script = draft_->script;
    return {script.deadline_microseconds, script.max_runs, script.max_steps, script.req,
            script.keep};
}

Bytes Graph::encode() const { return draft_->encode(); }
Bytes Graph::encode_whole() const { return draft_->encode(true); }

}  // namespace sunfleck::engines
