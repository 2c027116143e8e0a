// The bytes of a graph or stream: little-endian words, in the order in which `encode` writes them.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "komorebi/graphs/script.hpp"

namespace sunfleck::engines::detail {
namespace {

constexpr uint32_t kGraphMagic = 0x52474653;   // "SFGR"
constexpr uint32_t kStreamMagic = 0x54534653;  // "SFST"
constexpr uint32_t kVersion = 1;

static_assert(std::endian::native == std::endian::little);

void require(bool holds, Reason reason, const char* what) {
    if (!holds) {
        throw Malformed(reason, std::string("not a valid graph or stream (") + name_of(reason) +
                                    "): " + what + "; use the bytes that encode() gave");
    }
}

class Decoder {
public:
    explicit Decoder(std::span<const std::byte> bytes) : rest_(bytes) {}

    Script read() {
        read_header();
        for (uint32_t left = count(kRegisters, Reason::kHeader); left != 0; --left) {
            read_binding();
        }
        const uint32_t most = script_.is_graph ? kMostGraphTemplates : kMostStreamOperations;
        for (uint32_t left = count(most, Reason::kTemplate); left != 0; --left) {
            read_template();
        }
        for (uint32_t left = count(kMostNodes, Reason::kNode); left != 0; --left) {
            read_node();
        }
        require(script_.is_graph ? !script_.nodes.empty()
                                 : script_.nodes.size() == 1 && !script_.nodes[0].code.empty(),
                Reason::kNode, "it has the wrong number of nodes");
        require(rest_.empty(), Reason::kHeader, "there are bytes after its end");
        return std::move(script_);
    }

private:
    uint32_t word() {
        uint32_t value = 0;
        require(rest_.size() >= sizeof value, Reason::kHeader, "it is cut short");
        std::memcpy(&value, rest_.data(), sizeof value);
        rest_ = rest_.subspan(sizeof value);
        return value;
    }

    uint32_t count(uint32_t most, Reason reason) {
        const uint32_t value = word();
        require(value <= most, reason, "a count is over its limit");
        return value;
    }

    uint32_t optional_register() {
        const uint32_t index = word();
        require(index < kRegisters || index == kNoRegister, Reason::kRegister, "no such register");
        return index;
    }

    void read_header() {
        const uint32_t magic = word();
        require(magic == kGraphMagic || magic == kStreamMagic, Reason::kHeader,
                "it does not begin as one");
        if (const uint32_t version = word(); version != kVersion) {
            throw Malformed(Reason::kHeader,
                            fmt::format("this graph or stream has version {} of the encoding; this "
                                        "Sunfleck reads version 1",
                                        version));
        }
        script_.is_graph = magic == kGraphMagic;
        script_.keep = count(script_.is_graph ? 1 : 0, Reason::kHeader) != 0;
        script_.req = word();
        script_.deadline_microseconds = word();
        script_.max_runs = word();
        script_.max_steps = word();
        require(script_.max_runs != 0 && script_.max_steps != 0, Reason::kHeader, "a limit is 0");
        script_.again = optional_register();
        script_.registers_made =
            count(script_.is_graph ? kRegisters : kRandomRegister, Reason::kRegister);
        script_.constants = count((1U << script_.registers_made) - 1, Reason::kRegister);
        std::generate(script_.initial.begin(), script_.initial.end(), [&] { return word(); });
    }

    void read_binding() {
        const uint32_t index = word();
        require(index < script_.registers_made, Reason::kRegister, "no such register");
        std::string name(count(kMostNameBytes, Reason::kHeader), '\0');
        for (char& letter : name) {
            letter = static_cast<char>(count(0xFF, Reason::kHeader));
        }
        require(script_.bindings.emplace(name, index).second, Reason::kHeader, "a name is doubled");
    }

    void read_template() {
        Template& command = script_.templates.emplace_back();
        command.handler = count(KM_HANDLER_USER_MAX, Reason::kTemplate);
        command.flags = word();
        command.registers = word();
        command.words.resize(count(Template::kArgs + KM_COMMAND_ARGS, Reason::kTemplate));
        require(command.handler != 0 && command.words.size() >= Template::kArgs &&
                    (command.flags & ~(KM_FLAG_EXCLUSIVE | KM_FLAG_RESULT | KM_FLAG_QUEUE)) == 0 &&
                    command.registers >> command.words.size() == 0 &&
                    std::popcount(command.registers >> Template::kArgs) <= int{kMostRegisterArgs},
                Reason::kTemplate, "a command is malformed");
        for (size_t index = 0; index < command.words.size(); ++index) {
            const bool is_register = (command.registers >> index & 1) != 0;
            command.words[index] = count(is_register ? kRegisters - 1 : ~0U, Reason::kRegister);
        }
    }

    void read_node() {
        using Kind = ScriptNode::Kind;
        ScriptNode node;
        node.kind = static_cast<Kind>(count(static_cast<uint32_t>(Kind::kJoin), Reason::kNode));
        node.skip_if_zero = optional_register();
        node.result = optional_register();
        node.command = word();
        require(node.kind != Kind::kCommand || node.command < script_.templates.size(),
                Reason::kTemplate, "no such command");
        node.after.resize(count(kMostPredecessors, Reason::kEdge));
        for (auto edge = node.after.begin(); edge != node.after.end(); ++edge) {
            *edge = word();
            require(
                *edge < script_.nodes.size() && std::find(node.after.begin(), edge, *edge) == edge,
                Reason::kEdge, "an edge is doubled, or does not come from an earlier node");
        }
        const uint32_t most = script_.is_graph ? kMostGraphOperations : kMostStreamOperations;
        const uint32_t size = count(most - operations_, Reason::kNode);
        require((node.kind == Kind::kCpu) == (size != 0), Reason::kNode,
                "only a cpu node has operations, and it has some");
        operations_ += size;
        while (node.code.size() < size) {
            node.code.push_back(read_operation(size));
        }
        script_.nodes.push_back(std::move(node));
    }

    Operation read_operation(uint32_t size) {
        const auto [opcode, a, b, c] = std::bit_cast<std::array<uint8_t, 4>>(word());
        const Operation operation{static_cast<Opcode>(opcode), a, b, c, word()};
        require(operation.opcode >= Opcode::kSet &&
                    operation.opcode <= (script_.is_graph ? Opcode::kJnz : Opcode::kHalt),
                Reason::kOpcode, "no such operation");
        require((a | b | c) < kRegisters, Reason::kRegister, "no such register");
        require(!is_jump(operation.opcode) || operation.value <= size, Reason::kJump,
                "a jump leaves the code");
        require(operation.opcode != Opcode::kSubmit || operation.value < script_.templates.size(),
                Reason::kTemplate, "no such command");
        return operation;
    }

    std::span<const std::byte> rest_;
    Script script_;
    uint32_t operations_ = 0;
};

}  // namespace

Bytes encode(const Script& script) {
    std::vector<uint32_t> words{script.is_graph ? kGraphMagic : kStreamMagic,
                                kVersion,
                                script.keep ? 1U : 0U,
                                script.req,
                                script.deadline_microseconds,
                                script.max_runs,
                                script.max_steps,
                                script.again,
                                script.registers_made,
                                script.constants};
    words.insert(words.end(), script.initial.begin(), script.initial.end());
    const auto put_list = [&](const auto& list) {
        words.push_back(list.size());
        words.insert(words.end(), list.begin(), list.end());
    };
    words.push_back(script.bindings.size());
    for (const auto& [name, index] : script.bindings) {
        words.push_back(index);
        put_list(std::vector<uint8_t>(name.begin(), name.end()));
    }
    words.push_back(script.templates.size());
    for (const Template& command : script.templates) {
        words.insert(words.end(), {command.handler, command.flags, command.registers});
        put_list(command.words);
    }
    words.push_back(script.nodes.size());
    for (const ScriptNode& node : script.nodes) {
        words.insert(words.end(), {static_cast<uint32_t>(node.kind), node.skip_if_zero, node.result,
                                   node.command});
        put_list(node.after);
        words.push_back(node.code.size());
        for (const Operation& operation : node.code) {
            const auto halves = std::bit_cast<std::array<uint32_t, 2>>(operation);
            words.insert(words.end(), halves.begin(), halves.end());
        }
    }
    const std::span<const std::byte> bytes = std::as_bytes(std::span(words));
    return {bytes.begin(), bytes.end()};
}

Script decode(std::span<const std::byte> bytes) { return Decoder(bytes).read(); }

Registers first_registers(const Script& script, std::span<const uint32_t> given) {
    if (given.size() > kRegisters) {
        throw std::invalid_argument(fmt::format("{} values for 16 registers", given.size()));
    }
    for (const auto& [name, index] : script.bindings) {
        if (index >= given.size()) {
            throw std::invalid_argument(
                "binding '" + name +
                "' has no value; give the graph's binding_values at every run");
        }
    }
    Registers registers = script.initial;
    std::copy(given.begin(), given.end(), registers.begin());
    return registers;
}

}  // namespace sunfleck::engines::detail
