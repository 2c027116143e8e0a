#include "komorebi/graphs/interpreter.hpp"

#include <fmt/format.h>

namespace sunfleck::engines {
namespace {

struct ReasonText {
    const char* name;
    const char* meaning;
};

constexpr ReasonText kReasons[] = {
    {"none", ""},
    {"header", ""},
    {"opcode", ""},
    {"jump", "it ran off its end; end a stream with halt"},
    {"register", ""},
    {"template",
     "the dispatcher refuses a command: it is damaged, or a queued run of routed messages, or "
     "exclusive and for another island"},
    {"steps", "it used up its steps; end the loop, or raise max_steps or step_limit"},
    {"mod_zero", "it took a remainder by 0"},
    {"deadline", "a command missed its deadline"},
    {"never_fits", "a queued command asks for more cores than the grid has"},
    {"cancelled", "the host cancelled it"},
    {"group", "a command's group is empty, or leaves the grid"},
    {"node", ""},
    {"edge", ""},
    {"runs", "`again` was still set after max_runs rounds; clear it, or raise max_runs"},
    {"kept_full", ""},
    {"busy", ""},
    {"req", ""},
};

}  // namespace

const char* name_of(Reason reason) {
    const auto index = static_cast<size_t>(reason);
    return index < std::size(kReasons) ? kReasons[index].name : "unknown";
}

Outcome simulate(std::span<const std::byte> encoded, std::span<const uint32_t> registers,
                 const std::function<uint32_t(const Submitted&)>& result_of, uint32_t cores,
                 uint64_t max_passes) {
    const auto script = std::make_shared<const detail::Script>(detail::decode(encoded));
    detail::Interpreter interpreter(script, detail::first_registers(*script, registers), cores);
    Outcome outcome;
    size_t finished = 0;
    while ((outcome.events.empty() || !outcome.events.back().is_last()) &&
           finished + interpreter.runs() <= max_passes) {
        detail::Interpreter::Request request = interpreter.step(0);
        if (auto* command = std::get_if<Submitted>(&request)) {
            command->handle = outcome.commands.size() + 1;
            outcome.commands.push_back(std::move(*command));
        } else if (const auto* event = std::get_if<Event>(&request)) {
            outcome.events.push_back(*event);
        } else if (interpreter.is_waiting()) {
            const Submitted& oldest = outcome.commands[finished++];
            const bool has_result = result_of && (oldest.flags & KM_FLAG_RESULT) != 0;
            interpreter.finish(oldest.node, oldest.flags, has_result ? result_of(oldest) : 0);
        }
    }
    outcome.runs = interpreter.runs();
    return outcome;
}

namespace detail {
namespace {

constexpr uint32_t kOperationsPerStep = 64;
constexpr uint32_t kMostPlaced = KM_RING_SLOTS;
constexpr uint32_t kMostQueued = 64;

uint32_t xorshift(uint32_t state) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^ state << 5;
}

}  // namespace

std::string text_of(const Event& error) {
    const std::string_view meaning = kReasons[static_cast<size_t>(error.reason)].meaning;
    return fmt::format(
        "{} {} failed{} ({}): {}", error.is_graph ? "graph" : "stream", error.req,
        error.place == kNoNode && error.reason != Reason::kSteps
            ? ""
            : fmt::format(" at {} {}", error.is_graph ? "node" : "operation", error.place),
        name_of(error.reason),
        meaning.empty() ? "its upload is damaged; use the bytes that encode() gave" : meaning);
}

Interpreter::Interpreter(std::shared_ptr<const Script> script, const Registers& registers,
                         uint32_t cores)
    : script_(std::move(script)),
      registers_(registers),
      cores_(cores),
      successors_(script_->nodes.size()),
      missing_(script_->nodes.size()) {
    for (uint32_t node = 0; node < script_->nodes.size(); ++node) {
        for (const uint32_t earlier : script_->nodes[node].after) {
            successors_[earlier].push_back(node);
        }
    }
    begin_round();
}

Interpreter::Request Interpreter::step(uint64_t ticks) {
    ticks_ = ticks;
    start_ = start_.value_or(ticks);
    if (reason_ != Reason::kNone) {
        return unfinished() != 0 ? wait() : event(Event::Kind::kError, 0);
    }
    if (script_->is_graph) {
        return step_graph();
    }
    Request request;
    if (run_code(request)) {
        fail(Reason::kJump, pc_);
    }
    return request;
}

void Interpreter::finish(uint32_t place, uint32_t flags, uint32_t result) {
    waiting_ = false;
    withdraw(flags);
    if ((flags & KM_FLAG_RESULT) != 0) {
        last_result_ = result;
    }
    if (script_->is_graph) {
        if (const uint32_t target = script_->nodes[place].result; target != kNoRegister) {
            registers_[target] = result;
        }
        complete(place);
    }
}

void Interpreter::fail(Reason reason, uint32_t place) {
    if (reason_ == Reason::kNone) {
        reason_ = reason;
        failed_at_ = place;
    }
    waiting_ = false;
}

Event Interpreter::abandon(Reason reason, uint32_t place, uint64_t ticks) {
    reason_ = reason;
    failed_at_ = place;
    ticks_ = ticks;
    return event(Event::Kind::kError, 0);
}

Interpreter::Request Interpreter::wait() {
    waiting_ = true;
    return {};
}

Event Interpreter::event(Event::Kind kind, uint32_t value) const {
    return {kind,
            script_->req,
            value,
            reason_,
            kind == Event::Kind::kError ? failed_at_ : place(),
            script_->is_graph,
            registers_,
            ticks_ - start_.value_or(ticks_)};
}

void Interpreter::begin_round() {
    ++runs_;
    for (uint32_t node = 0; node < missing_.size(); ++node) {
        missing_[node] = script_->nodes[node].after.size();
        if (missing_[node] == 0) {
            ready_.push_back(node);
        }
    }
}

Interpreter::Request Interpreter::step_graph() {
    if (ready_.empty()) {
        if (unfinished() != 0) {
            return wait();
        }
        if (script_->again == kNoRegister || registers_[script_->again] == 0) {
            return event(Event::Kind::kEnd, runs_);
        }
        if (runs_ == script_->max_runs) {
            fail(Reason::kRuns, node_);
            return {};
        }
        begin_round();
        return is_later_release_ ? Request(event(Event::Kind::kRound, runs_ - 1)) : Request();
    }
    const ScriptNode& node = script_->nodes[node_ = ready_.front()];
    bool skipped = false;
    if (!std::exchange(node_has_begun_, true)) {
        ++work_;
        pc_ = steps_ = 0;
        skipped = node.skip_if_zero != kNoRegister && registers_[node.skip_if_zero] == 0;
    }
    Request request;
    const bool submits = !skipped && node.kind == ScriptNode::Kind::kCommand;
    if (submits ? submit(script_->templates[node.command], request)
                : skipped || run_code(request)) {
        ready_.pop_front();
        node_has_begun_ = false;
        if (!submits) {
            complete(node_);
        }
    }
    return request;
}

void Interpreter::complete(uint32_t node) {
    for (const uint32_t later : successors_[node]) {
        if (--missing_[later] == 0) {
            ready_.push_back(later);
        }
    }
}

bool Interpreter::run_code(Request& request) {
    const std::vector<Operation>& code = script_->nodes[node_].code;
    for (uint32_t turn = 0; turn < kOperationsPerStep && request.index() == 0; ++turn) {
        if (pc_ == code.size()) {
            return true;
        }
        if (steps_ == script_->max_steps) {
            fail(Reason::kSteps, place());
            return false;
        }
        const Operation& operation = code[pc_];
        uint32_t& a = registers_[operation.a];
        const uint32_t b = registers_[operation.b];
        const uint32_t c = registers_[operation.c];
        bool jumps = false;
        switch (operation.opcode) {
            case Opcode::kSet:
                a = operation.value;
                break;
            case Opcode::kMov:
                a = b;
                break;
            case Opcode::kAdd:
                a = b + c;
                break;
            case Opcode::kSub:
                a = b - c;
                break;
            case Opcode::kMul:
                a = b * c;
                break;
            case Opcode::kAnd:
                a = b & c;
                break;
            case Opcode::kMod:
                if (c == 0) {
                    fail(Reason::kModZero, place());
                    return false;
                }
                a = b % c;
                break;
            case Opcode::kAddi:
                a = b + operation.value;
                break;
            case Opcode::kShr:
                a = b >> (operation.value & 31);
                break;
            case Opcode::kRand:
                registers_[kRandomRegister] = xorshift(registers_[kRandomRegister]);
                a = registers_[kRandomRegister];
                break;
            case Opcode::kJmp:
                jumps = true;
                break;
            case Opcode::kJlt:
                jumps = a < b;
                break;
            case Opcode::kJeq:
                jumps = a == b;
                break;
            case Opcode::kJnz:
                jumps = a != 0;
                break;
            default:
                // The timer moves only between steps.
                if ((operation.opcode == Opcode::kTime && turn != 0) ||
                    !run_stream_operation(operation, request)) {
                    return false;
                }
        }
        pc_ = jumps ? operation.value : pc_ + 1;
        ++steps_;
        ++work_;
    }
    return false;
}

bool Interpreter::run_stream_operation(const Operation& operation, Request& request) {
    uint32_t& a = registers_[operation.a];
    switch (operation.opcode) {
        case Opcode::kSubmit:
            return submit(script_->templates[operation.value], request);
        case Opcode::kWait:
            waiting_ = unfinished() > operation.value;
            return !waiting_;
        case Opcode::kResult:
            a = last_result_;
            return true;
        case Opcode::kEvent:
            request = event(Event::Kind::kProgress, a);
            return true;
        case Opcode::kTime:
            a = static_cast<uint32_t>(ticks_);
            return true;
        default:
            request = unfinished() != 0 ? wait() : event(Event::Kind::kEnd, a);
            return false;
    }
}

bool Interpreter::submit(const Template& command, Request& request) {
    const bool queued = (command.flags & KM_FLAG_QUEUE) != 0;
    if (queued ? queued_ == kMostQueued : placed_ == kMostPlaced) {
        waiting_ = true;
        return false;
    }
    std::vector<uint32_t> words = command.words;
    for (size_t index = 0; index < words.size(); ++index) {
        words[index] =
            (command.registers >> index & 1) != 0 ? registers_[words[index]] : words[index];
    }
    const uint32_t first = queued ? 0 : words[Template::kFirst];
    const uint32_t count = words[Template::kCount];
    if (count == 0 || uint64_t{first} + count > cores_) {
        fail(queued && count != 0 ? Reason::kNeverFits : Reason::kGroup, place());
        return false;
    }
    ++(queued ? queued_ : placed_);
    words.erase(words.begin(), words.begin() + Template::kArgs);
    request = Submitted{place(),
                        runs_ - (is_later_release_ ? 0 : 1),
                        0,
                        command.handler,
                        first,
                        count,
                        command.flags,
                        std::move(words),
                        queued};
    return true;
}

}  // namespace detail
}  // namespace sunfleck::engines
