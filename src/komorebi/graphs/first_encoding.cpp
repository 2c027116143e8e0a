// Reads the graphs and streams that Sunfleck 0.1.0 wrote: little-endian words, in this order.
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
        require_valid(script_.is_graph
                          ? !script_.nodes.empty()
                          : script_.nodes.size() == 1 && !script_.nodes[0].code.empty(),
                      Reason::kNode, "it has the wrong number of nodes");
        require_valid(rest_.empty(), Reason::kHeader, "there are bytes after its end");
        return std::move(script_);
    }

private:
    uint32_t word() {
        uint32_t value = 0;
        require_valid(rest_.size() >= sizeof value, Reason::kHeader, "it is cut short");
        std::memcpy(&value, rest_.data(), sizeof value);
        rest_ = rest_.subspan(sizeof value);
        return value;
    }

    uint32_t count(uint32_t most, Reason reason) {
        const uint32_t value = word();
        require_valid(value <= most, reason, "a count is over its limit");
        return value;
    }

    uint32_t optional_register() {
        const uint32_t index = word();
        require_valid(index < kRegisters || index == kNoRegister, Reason::kRegister,
                      "no such register");
        return index;
    }

    void read_header() {
        const uint32_t magic = word();
        require_valid(magic == kGraphMagic || magic == kStreamMagic, Reason::kHeader,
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
        require_valid(script_.max_runs != 0 && script_.max_steps != 0, Reason::kHeader,
                      "a limit is 0");
        script_.again = optional_register();
        script_.registers_made =
            count(script_.is_graph ? kRegisters : kRandomRegister, Reason::kRegister);
        script_.constants = count((1U << script_.registers_made) - 1, Reason::kRegister);
        std::generate(script_.initial.begin(), script_.initial.end(), [&] { return word(); });
    }

    void read_binding() {
        const uint32_t index = word();
        require_valid(index < script_.registers_made, Reason::kRegister, "no such register");
        std::string name(count(kMostNameBytes, Reason::kHeader), '\0');
        for (char& letter : name) {
            letter = static_cast<char>(count(0xFF, Reason::kHeader));
        }
        require_valid(script_.bindings.emplace(name, index).second, Reason::kHeader,
                      "a name is doubled");
    }

    void read_template() {
        Template& command = script_.templates.emplace_back();
        command.handler = count(KM_HANDLER_USER_MAX, Reason::kTemplate);
        command.flags = word();
        command.registers = word();
        command.words.resize(count(Template::kArgs + KM_COMMAND_ARGS, Reason::kTemplate));
        require_valid(
            command.handler != 0 && command.words.size() >= Template::kArgs &&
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
        require_valid(node.kind != Kind::kCommand || node.command < script_.templates.size(),
                      Reason::kTemplate, "no such command");
        node.after.resize(count(kMostPredecessors, Reason::kEdge));
        for (auto edge = node.after.begin(); edge != node.after.end(); ++edge) {
            *edge = word();
            require_valid(
                *edge < script_.nodes.size() && std::find(node.after.begin(), edge, *edge) == edge,
                Reason::kEdge, "an edge is doubled, or does not come from an earlier node");
        }
        const uint32_t most = script_.is_graph ? kMostGraphOperations : kMostStreamOperations;
        const uint32_t size = count(most - operations_, Reason::kNode);
        require_valid((node.kind == Kind::kCpu) == (size != 0), Reason::kNode,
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
        require_valid(operation.opcode >= Opcode::kSet &&
                          operation.opcode <= (script_.is_graph ? Opcode::kJnz : Opcode::kHalt),
                      Reason::kOpcode, "no such operation");
        require_valid((a | b | c) < kRegisters, Reason::kRegister, "no such register");
        require_valid(!is_jump(operation.opcode) || operation.value <= size, Reason::kJump,
                      "a jump leaves the code");
        require_valid(
            operation.opcode != Opcode::kSubmit || operation.value < script_.templates.size(),
            Reason::kTemplate, "no such command");
        return operation;
    }

    std::span<const std::byte> rest_;
    Script script_;
    uint32_t operations_ = 0;
};

}  // namespace

bool is_in_first_encoding(std::span<const std::byte> bytes) {
    uint32_t magic = 0;
    if (bytes.size() >= sizeof magic) {
        std::memcpy(&magic, bytes.data(), sizeof magic);
    }
    return magic == kGraphMagic || magic == kStreamMagic;
}

Script decode_first_encoding(std::span<const std::byte> bytes) { return Decoder(bytes).read(); }

}  // namespace sunfleck::engines::detail
