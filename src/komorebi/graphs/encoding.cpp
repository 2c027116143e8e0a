// Writes a graph or stream: see upload_format.hpp.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "komorebi/graphs/upload_format.hpp"

namespace sunfleck::engines::detail {
namespace {

class Encoder {
public:
    Encoder(const Script& script, bool with_notes) : script_(script), with_notes_(with_notes) {}

    Bytes write() {
        script_.is_graph ? write_graph() : write_stream();
        add_part(std::span(operations_));
        add_part(std::span(templates_));
        if (with_notes_) {
            add_notes();
        }
        return std::move(bytes_);
    }

private:
    template <class Item, size_t kExtent>
    void add_part(std::span<Item, kExtent> items) {
        const std::span<const std::byte> part = std::as_bytes(items);
        bytes_.insert(bytes_.end(), part.begin(), part.end());
        while (bytes_.size() % upload::kLine != 0) {
            padding_.push_back(bytes_.size());
            bytes_.emplace_back();
        }
    }

    uint32_t add_template(const Template& command) {
        upload::PackedTemplate& packed = templates_.emplace_back();
        const auto is_register = [&](size_t index) {
            return (command.registers >> index & 1) != 0;
        };
        // A number that does not fit is off any grid either way.
        const auto half = [&](size_t index) {
            return is_register(index) ? 0 : std::min(command.words[index], 0xFFFFU);
        };
        const auto named = [&](size_t index) {
            return is_register(index) ? command.words[index] : kNoRegister;
        };
        packed.command.hdr =
            command.handler | (command.flags & ~(script_.is_graph ? 0U : KM_FLAG_QUEUE)) << 8;
        packed.command.group = half(Template::kFirst) | half(Template::kCount) << 16;
        packed.first_register = named(Template::kFirst);
        packed.count_register = named(Template::kCount);
        for (size_t index = Template::kArgs; index < command.words.size(); ++index) {
            if (is_register(index)) {
                packed.arguments[packed.used] = index - Template::kArgs;
                packed.registers[packed.used++] = command.words[index];
            } else {
                packed.command.*upload::kArgumentFields[index - Template::kArgs] =
                    command.words[index];
            }
        }
        packed.command.sequence =
            with_notes_ ? Template::kArgs + KM_COMMAND_ARGS - command.words.size() : 0;
        return templates_.size() - 1;
    }

    /// `origin` is the place that its jumps count from.
    void add_code(const std::vector<Operation>& code, uint32_t origin) {
        for (const auto& [opcode, a, b, c, value] : code) {
            upload::PackedOperation packed{upload::kOpcodes[static_cast<size_t>(opcode)], a, b, c,
                                           is_jump(opcode) ? origin + value : value};
            if (opcode == Opcode::kSubmit) {
                packed.immediate = add_template(script_.templates[value]);
                if ((script_.templates[value].flags & KM_FLAG_QUEUE) != 0) {
                    packed.opcode = upload::kEnqueue;
                    packed.a = templates_.back().count_register;
                }
            }
            operations_.push_back(packed);
        }
    }

    void write_stream() {
        for (uint8_t index = 0; index < kRegisters; ++index) {
            if ((script_.constants >> index & 1) != 0) {
                add_code({{Opcode::kSet, index, 0, 0, script_.initial[index]}}, 0);
            }
        }
        add_code(script_.nodes[0].code, operations_.size());
        const upload::StreamHeader header{upload::kStreamMagic,
                                          upload::kVersion,
                                          static_cast<uint32_t>(operations_.size()),
                                          static_cast<uint32_t>(templates_.size()),
                                          script_.max_steps,
                                          script_.deadline_microseconds,
                                          script_.req,
                                          script_.initial[kRandomRegister]};
        add_part(std::span(&header, 1));
    }

    void write_graph() {
        using upload::PackedNode;
        std::ranges::for_each(script_.templates,
                              [&](const Template& command) { add_template(command); });
        std::vector<std::vector<uint16_t>> successors(script_.nodes.size());
        for (size_t index = 0; index < script_.nodes.size(); ++index) {
            for (const uint32_t earlier : script_.nodes[index].after) {
                successors[earlier].push_back(index);
            }
        }
        std::vector<PackedNode> nodes;
        std::vector<uint16_t> edges;
        for (const ScriptNode& node : script_.nodes) {
            const std::vector<uint16_t>& later = successors[nodes.size()];
            PackedNode& packed = nodes.emplace_back();
            packed.kind = std::array{PackedNode::kCpu, PackedNode::kCommand,
                                     PackedNode::kJoin}[static_cast<size_t>(node.kind)];
            packed.predecessors = node.after.size();
            packed.skip_register = node.skip_if_zero;
            packed.first = packed.kind == PackedNode::kCpu ? operations_.size() : node.command;
            packed.op_count = node.code.size();
            packed.result_register = node.result;
            packed.first_edge = edges.size();
            packed.edge_count = later.size();
            edges.insert(edges.end(), later.begin(), later.end());
            add_code(node.code, operations_.size());
        }
        const upload::GraphHeader header{upload::kGraphMagic,
                                         upload::kVersion,
                                         static_cast<uint32_t>(nodes.size()),
                                         static_cast<uint32_t>(edges.size()),
                                         static_cast<uint32_t>(operations_.size()),
                                         static_cast<uint32_t>(templates_.size()),
                                         script_.req,
                                         script_.again,
                                         script_.max_runs,
                                         script_.deadline_microseconds,
                                         script_.max_steps,
                                         script_.keep ? 1U : 0U};
        add_part(std::span(&header, 1));
        add_part(std::span(nodes));
        add_part(std::span(edges));
    }

    // The number of registers made, a mask of the constants, a graph's constants, and each
    // binding's register, length and name.
    void add_notes() {
        std::vector<uint8_t> notes(8);
        const auto put = [&](uint32_t value, size_t bytes) {
            for (size_t index = 0; index < bytes; ++index) {
                notes.push_back(value >> 8 * index);
            }
        };
        put(script_.registers_made, 1);
        put(script_.constants, 2);
        for (uint32_t index = 0; script_.is_graph && index < kRegisters; ++index) {
            put(script_.initial[index], (script_.constants >> index & 1) != 0 ? 4 : 0);
        }
        for (const auto& [name, index] : script_.bindings) {
            put(index | name.size() << 8, 2);
            notes.insert(notes.end(), name.begin(), name.end());
        }
        const uint32_t head[2] = {upload::kNotesMagic,
                                  static_cast<uint32_t>(notes.size() - sizeof head)};
        std::memcpy(notes.data(), head, sizeof head);
        while (padding_.size() < notes.size() || bytes_.size() % upload::kLine != 0) {
            padding_.push_back(bytes_.size());
            bytes_.emplace_back();
        }
        for (size_t index = 0; index < notes.size(); ++index) {
            bytes_[padding_[index]] = std::byte{notes[index]};
        }
    }

    const Script& script_;
    const bool with_notes_;
    std::vector<upload::PackedOperation> operations_;
    std::vector<upload::PackedTemplate> templates_;
    Bytes bytes_;
    /// The places of the bytes that only pad.
    std::vector<size_t> padding_;
};

}  // namespace

Bytes encode(const Script& script, bool with_notes) { return Encoder(script, with_notes).write(); }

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
