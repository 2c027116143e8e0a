// Reads a graph or stream from bytes that may be damaged in any way: see upload_format.hpp.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "komorebi/graphs/upload_format.hpp"

namespace sunfleck::engines {
namespace detail {
namespace {

template <class Item>
Item item_at(std::span<const std::byte> bytes, size_t offset) {
    Item item{};
    std::ranges::copy(
        bytes.subspan(std::min(offset, bytes.size()))
            .first(std::min(sizeof item, bytes.size() - std::min(offset, bytes.size()))),
        reinterpret_cast<std::byte*>(&item));
    return item;
}

class UploadReader {
public:
    explicit UploadReader(std::span<const std::byte> bytes) : bytes_(bytes) {}

    Script read() {
        const auto start = item_at<upload::StreamHeader>(bytes_, 0);
        script_.is_graph = start.magic == upload::kGraphMagic;
        require_valid(script_.is_graph || start.magic == upload::kStreamMagic, Reason::kHeader,
                      "it does not begin as one");
        if (start.version != upload::kVersion) {
            throw Malformed(Reason::kHeader,
                            fmt::format("this graph or stream has version {} of the encoding; this "
                                        "Sunfleck reads version 1",
                                        start.version));
        }
        script_.is_graph ? read_graph() : read_stream();
        notes_.empty() ? count_registers() : read_notes();
        return std::move(script_);
    }

private:
    template <class Item>
    std::vector<Item> part(uint32_t count, uint32_t most) {
        const size_t size = size_t{count} * sizeof(Item);
        require_valid(count <= most, Reason::kHeader, "a count is over its limit");
        require_valid(end_ + upload::padded(size) <= bytes_.size(), Reason::kHeader,
                      "it is cut short");
        std::vector<Item> items;
        for (size_t offset = end_; offset < end_ + size; offset += sizeof(Item)) {
            items.push_back(item_at<Item>(bytes_, offset));
        }
        std::ranges::copy(bytes_.subspan(end_ + size, upload::padded(size) - size),
                          std::back_inserter(notes_));
        end_ += upload::padded(size);
        return items;
    }

    /// After the last part. Leaves in `notes_` the notes alone.
    void check_length() {
        const size_t in_padding = notes_.size();
        const auto [magic, size] = item_at<std::array<uint32_t, 2>>(notes_, 0);
        const size_t whole = magic == upload::kNotesMagic ? 8 + size_t{size} : 0;
        require_valid(bytes_.size() == end_ + upload::padded(whole - std::min(whole, in_padding)),
                      Reason::kHeader, "its length is not what its header implies");
        std::ranges::copy(bytes_.subspan(end_), std::back_inserter(notes_));
        notes_.resize(whole);
    }

    uint32_t named(uint32_t index, uint32_t place, bool is_optional = false) {
        require_valid(index < kRegisters || (is_optional && index == kNoRegister),
                      Reason::kRegister, "no such register", place);
        used_registers_ |= index < kRegisters ? 1U << index : 0;
        return index;
    }

    Template template_at(uint32_t index, uint32_t place) {
        require_valid(index < templates_.size(), Reason::kTemplate, "no such command", place);
        const upload::PackedTemplate& packed = templates_[index];
        const km_command_t& fields = packed.command;
        Template command{
            fields.hdr & 0xFF, fields.hdr >> 8, 0, {fields.group & 0xFFFF, fields.group >> 16}};
        const uint32_t count = KM_COMMAND_ARGS - (notes_.empty() ? 0 : fields.sequence);
        require_valid(
            command.handler - 1 < KM_HANDLER_USER_MAX && count <= KM_COMMAND_ARGS &&
                packed.used <= kMostRegisterArgs &&
                (command.flags & ~(KM_FLAG_EXCLUSIVE | KM_FLAG_RESULT | KM_FLAG_QUEUE)) == 0,
            Reason::kTemplate, "a command is malformed", place);
        for (uint32_t argument = 0; argument < count; ++argument) {
            command.words.push_back(fields.*upload::kArgumentFields[argument]);
        }
        use_register(command, Template::kFirst, packed.first_register, place);
        use_register(command, Template::kCount, packed.count_register, place);
        for (uint32_t number = 0; number < packed.used; ++number) {
            require_valid(packed.arguments[number] < count, Reason::kTemplate,
                          "a command is malformed", place);
            use_register(command, Template::kArgs + packed.arguments[number],
                         named(packed.registers[number], place), place);
        }
        return command;
    }

    void use_register(Template& command, uint32_t word, uint32_t index, uint32_t place) {
        if (named(index, place, true) != kNoRegister) {
            command.words[word] = index;
            command.registers |= 1U << word;
        }
    }

    /// A fault is at `node`, or in a stream at its operation.
    std::vector<Operation> code_at(uint32_t first, uint32_t count, std::optional<uint32_t> node) {
        std::vector<Operation> code;
        for (uint32_t index = first; index < first + count; ++index) {
            const upload::PackedOperation& packed = operations_[index];
            const uint32_t place = node.value_or(index);
            const bool enqueues = packed.opcode == upload::kEnqueue;
            const auto opcode =
                enqueues ? Opcode::kSubmit
                         : static_cast<Opcode>(std::ranges::find(upload::kOpcodes, packed.opcode) -
                                               upload::kOpcodes.begin());
            require_valid(opcode >= Opcode::kSet && opcode <= (node ? Opcode::kJnz : Opcode::kHalt),
                          Reason::kOpcode, "no such operation", place);
            Operation& operation = code.emplace_back(Operation{opcode, 0, 0, 0, packed.immediate});
            if (opcode == Opcode::kSubmit) {
                Template& command =
                    script_.templates.emplace_back(template_at(packed.immediate, place));
                command.flags = (command.flags & ~KM_FLAG_QUEUE) | (enqueues ? KM_FLAG_QUEUE : 0);
                use_register(command, Template::kCount, enqueues ? packed.a : kNoRegister, place);
                operation.value = script_.templates.size() - 1;
                continue;
            }
            operation.a = named(packed.a, place);
            operation.b = named(packed.b, place);
            operation.c = named(packed.c, place);
            operation.value -= is_jump(opcode) ? first : 0;
            require_valid(!is_jump(opcode) || operation.value <= count, Reason::kJump,
                          "a jump leaves the code", place);
            draws_ |= opcode == Opcode::kRand;
        }
        return code;
    }

    void read_stream() {
        const upload::StreamHeader header = part<upload::StreamHeader>(1, 1)[0];
        operations_ =
            part<upload::PackedOperation>(header.op_count, kMostStreamOperations + kRegisters);
        templates_ = part<upload::PackedTemplate>(header.command_count, kMostStreamOperations);
        check_length();
        require_valid(header.op_count != 0 && header.max_steps != 0, Reason::kHeader,
                      "a limit is 0");
        script_.req = header.req;
        script_.deadline_microseconds = header.deadline_microseconds;
        script_.max_steps = header.max_steps;
        script_.initial[kRandomRegister] = header.seed;
        script_.nodes.push_back({.code = code_at(0, header.op_count, std::nullopt)});
    }

    void read_graph() {
        const upload::GraphHeader header = part<upload::GraphHeader>(1, 1)[0];
        const auto nodes = part<upload::PackedNode>(header.node_count, kMostNodes);
        const auto edges = part<uint16_t>(header.edge_count, kMostNodes * kMostPredecessors);
        operations_ = part<upload::PackedOperation>(header.op_count, kMostGraphOperations);
        templates_ = part<upload::PackedTemplate>(header.command_count, kMostGraphTemplates);
        check_length();
        require_valid(
            !nodes.empty() && header.max_runs != 0 && header.step_limit != 0 && header.flags <= 1,
            Reason::kHeader, "a limit is 0, or a flag is unknown");
        script_.keep = header.flags != 0;
        script_.req = header.req;
        script_.deadline_microseconds = header.deadline_microseconds;
        script_.max_runs = header.max_runs;
        script_.max_steps = header.step_limit;
        script_.again = named(header.again_register, kNoNode, true);
        script_.nodes.resize(nodes.size());
        for (uint32_t index = 0; index < nodes.size(); ++index) {
            read_node(nodes[index], index, edges);
        }
        // A wrong successor is the cause of a wrong count, and so is reported first.
        for (uint32_t index = 0; index < nodes.size(); ++index) {
            require_valid(script_.nodes[index].after.size() == nodes[index].predecessors &&
                              nodes[index].predecessors <= kMostPredecessors,
                          Reason::kEdge, "a node's count of predecessors is wrong", index);
        }
        if (draws_ && (used_registers_ >> kRandomRegister) == 0) {
            script_.initial[kRandomRegister] = 1;
        }
    }

    void read_node(const upload::PackedNode& packed, uint32_t index,
                   std::span<const uint16_t> edges) {
        using upload::PackedNode;
        ScriptNode& node = script_.nodes[index];
        const bool has_code = packed.kind == PackedNode::kCpu;
        require_valid(
            packed.kind >= PackedNode::kCommand && packed.kind <= PackedNode::kJoin &&
                has_code == (packed.op_count != 0) &&
                (!has_code || size_t{packed.first} + packed.op_count <= operations_.size()) &&
                (operations_read_ += packed.op_count) <= kMostGraphOperations,
            Reason::kNode, "a node's kind or operations are wrong", index);
        node.skip_if_zero = named(packed.skip_register, index, true);
        node.result = named(packed.result_register, index, true);
        if (has_code) {
            node.code = code_at(packed.first, packed.op_count, index);
        } else if (packed.kind == PackedNode::kCommand) {
            const Template command = template_at(packed.first, index);
            node.kind = ScriptNode::Kind::kCommand;
            node.command =
                std::ranges::find(script_.templates, command) - script_.templates.begin();
            script_.templates.resize(std::max<size_t>(script_.templates.size(), node.command + 1),
                                     command);
        } else {
            node.kind = ScriptNode::Kind::kJoin;
        }
        require_valid(size_t{packed.first_edge} + packed.edge_count <= edges.size(), Reason::kEdge,
                      "no such edge", index);
        uint32_t last = index;
        for (const uint16_t later : edges.subspan(packed.first_edge, packed.edge_count)) {
            require_valid(later > last && later < script_.nodes.size(), Reason::kEdge,
                          "a successor is doubled, or is not after its node", index);
            script_.nodes[last = later].after.push_back(index);
        }
    }

    void count_registers() {
        script_.registers_made = std::bit_width(
            used_registers_ & (script_.is_graph ? ~0U : (1U << kRandomRegister) - 1));
    }

    uint32_t take_note(size_t bytes) {
        require_valid(notes_read_ + bytes <= notes_.size(), Reason::kHeader,
                      "its notes are cut short");
        notes_read_ += bytes;
        return item_at<uint32_t>(std::span(notes_).first(notes_read_), notes_read_ - bytes);
    }

    void read_notes() {
        script_.registers_made = take_note(1);
        script_.constants = take_note(2);
        require_valid(script_.registers_made <= (script_.is_graph ? kRegisters : kRandomRegister) &&
                          script_.constants >> script_.registers_made == 0,
                      Reason::kRegister, "no such register");
        if (!script_.is_graph) {
            return take_out_constants();
        }
        for (uint32_t index = 0; index < kRegisters; ++index) {
            script_.initial[index] =
                (script_.constants >> index & 1) != 0 ? take_note(4) : script_.initial[index];
        }
        while (notes_read_ < notes_.size()) {
            const uint32_t index = take_note(1);
            std::string name(take_note(1), '\0');
            std::ranges::generate(name, [&] { return static_cast<char>(take_note(1)); });
            require_valid(index < script_.registers_made && name.find('\0') == std::string::npos &&
                              script_.bindings.emplace(name, index).second,
                          Reason::kHeader, "a binding is wrong");
        }
    }

    /// A stream's constants lead it as operations. In the release that the notes are for they took
    /// no step and had no number.
    void take_out_constants() {
        std::vector<Operation>& code = script_.nodes[0].code;
        const auto count = static_cast<uint32_t>(std::popcount(script_.constants));
        const auto is_intact = [&](const Operation& operation) {
            return &operation < code.data() + count
                       ? operation.opcode == Opcode::kSet &&
                             (script_.constants >> operation.a & 1) != 0
                       : !is_jump(operation.opcode) || operation.value >= count;
        };
        if (code.size() <= count || !std::ranges::all_of(code, is_intact)) {
            script_.constants = 0;  // They have been edited, and run as they stand.
            return;
        }
        for (const Operation& operation : std::span(code).first(count)) {
            script_.initial[operation.a] = operation.value;
        }
        code.erase(code.begin(), code.begin() + count);
        for (Operation& operation : code) {
            operation.value -= is_jump(operation.opcode) ? count : 0;
        }
    }

    const std::span<const std::byte> bytes_;
    size_t end_ = 0;
    Bytes notes_;
    size_t notes_read_ = 8;
    std::vector<upload::PackedOperation> operations_;
    std::vector<upload::PackedTemplate> templates_;
    uint32_t operations_read_ = 0;
    uint32_t used_registers_ = 0;
    bool draws_ = false;
    Script script_;
};

}  // namespace

void require_valid(bool holds, Reason reason, const char* what, uint32_t place) {
    if (!holds) {
        throw Malformed(
            reason,
            fmt::format("not a valid graph or stream ({}): {}; use the bytes that encode() gave",
                        name_of(reason), what),
            place);
    }
}

Script decode(std::span<const std::byte> bytes) {
    return is_in_first_encoding(bytes) ? decode_first_encoding(bytes) : UploadReader(bytes).read();
}

std::pair<bool, uint32_t> kind_and_req_of(std::span<const std::byte> bytes) {
    static_assert(offsetof(upload::GraphHeader, req) == offsetof(upload::StreamHeader, req));
    const auto header = item_at<upload::StreamHeader>(bytes, 0);
    return {header.magic == upload::kGraphMagic, header.req};
}

}  // namespace detail

std::optional<Damage> check(std::span<const std::byte> encoded) {
    try {
        detail::decode(encoded);
        return std::nullopt;
    } catch (const detail::Malformed& error) {
        return Damage{error.reason, error.place};
    }
}

}  // namespace sunfleck::engines
