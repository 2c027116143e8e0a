#include "komorebi/graphs/card_engines.hpp"

#include <fmt/format.h>

#include <atomic>

namespace sunfleck::detail {
namespace {

namespace costs = blackhole::costs;
using engines::Reason;

constexpr size_t kMostStreams = 4;
constexpr size_t kMostGraphs = 2;
constexpr size_t kMostKept = 8;

[[noreturn]] void reject(Reason reason, const std::string& text) {
    EngineRejected rejected(text);
    rejected.reason = reason;
    throw rejected;
}

}  // namespace

Job job_of(const engines::Submitted& command, const engines::detail::Script& script) {
    Job job{.handler = command.handler,
            .flags = command.flags,
            .group = {command.first, command.count},
            .deadline = script.deadline_microseconds * costs::kCyclesPerMicrosecond,
            .place = command.node};
    std::copy(command.args.begin(), command.args.end(), job.args.begin());
    return job;
}

engines::Upload CardEngines::upload(std::span<const std::byte> bytes) {
    static std::atomic<uint64_t> uploads_in_process{0};
    const uint64_t id = ++uploads_in_process;
    uploads_[id].assign(bytes.begin(), bytes.end());
    return {id};
}

void CardEngines::release(engines::Upload upload) {
    uploads_.erase(upload.id);
    std::erase_if(kept_, [&](const auto& entry) { return entry.second.upload == upload.id; });
}

Handle CardEngines::start(engines::Upload upload, std::span<const uint32_t> registers,
                          std::optional<bool> kept, Cycles time) {
    const auto found = uploads_.find(upload.id);
    if (found == uploads_.end()) {
        throw std::invalid_argument("that upload has been released, or is another run's");
    }
    Script script;
    try {
        script =
            std::make_shared<const engines::detail::Script>(engines::detail::decode(found->second));
    } catch (const engines::detail::Malformed& error) {
        // Sunfleck 0.1.0 refused at once. That holds for all the damage that a program could do
        // then.
        if (engines::detail::is_in_first_encoding(found->second) ||
            (error.reason == Reason::kHeader && !follows_later_release())) {
            reject(error.reason,
                   error.what() + std::string(follows_later_release()
                                                  ? ""
                                                  : ". With SUNFLECK_KOMOREBI=0.6, start() takes "
                                                    "it and wait_engine() raises"));
        }
        const auto [is_graph, req] = engines::detail::kind_and_req_of(found->second);
        events_[++last_handle_] = {
            {engines::Event::Kind::kError, req, 0, error.reason, error.place, is_graph}};
        return last_handle_;
    }
    const bool keeps = kept.value_or(script->keep);
    if (keeps && !script->is_graph) {
        throw std::invalid_argument("only a graph can be kept; start a stream's upload again");
    }
    if (keeps && !kept_.contains(script->req) && kept_.size() == kMostKept) {
        reject(Reason::kKeptFull, "8 graphs are kept already (kept_full); release one's upload");
    }
    const Handle handle = begin(script, registers, time);
    if (keeps) {
        kept_[script->req] = {script, upload.id};
    }
    return handle;
}

Handle CardEngines::restart(uint32_t req, std::span<const uint32_t> registers, Cycles time) {
    const auto found = kept_.find(req);
    if (found == kept_.end()) {
        reject(Reason::kReq, fmt::format("no graph with req {} is kept; start it with keep", req));
    }
    return begin(found->second.script, registers, time);
}

Handle CardEngines::begin(const Script& script, std::span<const uint32_t> registers, Cycles time) {
    const engines::Registers first = engines::detail::first_registers(*script, registers);
    size_t of_its_kind = 0;
    for (const auto& [handle, engine] : running_) {
        if (engine.interpreter.script().req == script->req) {
            reject(Reason::kReq, fmt::format("a graph or stream with req {} is running; wait for "
                                             "it, or give each its own req",
                                             script->req));
        }
        of_its_kind += engine.interpreter.script().is_graph == script->is_graph ? 1 : 0;
    }
    if (of_its_kind == (script->is_graph ? kMostGraphs : kMostStreams)) {
        reject(Reason::kBusy, fmt::format("{}{} are running, which is the most; wait for one",
                                          of_its_kind, script->is_graph ? " graphs" : " streams"));
    }
    running_.emplace(++last_handle_, Engine{{script, first, cores_}, time});
    events_[last_handle_];
    return last_handle_;
}

void CardEngines::cancel(Handle handle, Cycles time) {
    events_of(handle);
    if (const auto found = running_.find(handle); found != running_.end()) {
        fail(found->second, Reason::kCancelled, found->second.interpreter.place());
        found->second.ready_at = std::max(found->second.ready_at, time);
    }
}

void CardEngines::fail(Engine& engine, Reason reason, uint32_t place) {
    if (const std::optional<Job> job = std::exchange(engine.offer, std::nullopt)) {
        engine.interpreter.withdraw(job->flags);
    }
    engine.interpreter.fail(reason, place);
}

const std::vector<engines::Event>& CardEngines::events_of(Handle handle) const {
    const auto found = events_.find(handle);
    if (found == events_.end()) {
        throw std::invalid_argument(fmt::format(
            "handle {} is not that of a graph or stream, or has been waited for", handle));
    }
    return found->second;
}

std::vector<Handle> CardEngines::unfinished() const {
    std::vector<Handle> handles;
    handles.reserve(running_.size());
    for (const auto& [handle, engine] : running_) {
        handles.push_back(handle);
    }
    return handles;
}

void CardEngines::on_event(const Job& job, const Event& event, Cycles time) {
    if (job.source != Job::Source::kEngine) {
        return;
    }
    Engine& engine = running_.at(job.engine);
    if (event.kind == Event::Kind::kTimeout && job.failure) {
        engine.interpreter.withdraw(job.flags);
        fail(engine, Reason::kDeadline, job.place);
        failures_.try_emplace(job.engine, job.failure);
    } else if (event.kind == Event::Kind::kTimeout) {
        events_[job.engine].push_back(
            engine.interpreter.abandon(Reason::kDeadline, job.place, time / costs::kCyclesPerTick));
        running_.erase(job.engine);
    } else if (event.kind == Event::Kind::kRejected) {
        engine.interpreter.withdraw(job.flags);
        fail(engine, Reason::kTemplate, job.place);
    } else {
        engine.interpreter.finish(job.place, job.flags, event.result.value_or(0));
    }
}

Handle CardEngines::next_engine(const Dispatcher& dispatcher) const {
    std::pair<Cycles, Handle> best{kNever, 0};
    for (const auto& [handle, engine] : running_) {
        if (engine.offer ? dispatcher.has_room_for(*engine.offer)
                         : !engine.interpreter.is_waiting()) {
            best = std::min(best, {engine.ready_at, handle});
        }
    }
    return best.second;
}

Cycles CardEngines::ready_at(const Dispatcher& dispatcher) const {
    const Handle handle = next_engine(dispatcher);
    return handle == 0 ? kNever : running_.at(handle).ready_at;
}

void CardEngines::act(Dispatcher& dispatcher, Cycles time) {
    const Handle handle = next_engine(dispatcher);
    Engine& engine = running_.at(handle);
    engine.ready_at = time;
    if (engine.offer) {
        dispatcher.take(*std::exchange(engine.offer, std::nullopt));
        return;
    }
    const uint64_t before = engine.interpreter.work();
    const auto request = engine.interpreter.step(time / costs::kCyclesPerTick);
    dispatcher.work(costs::kEngineOperation *
                    std::max<uint64_t>(engine.interpreter.work() - before, 1));
    if (const auto* command = std::get_if<engines::Submitted>(&request)) {
        engine.offer = job_of(*command, engine.interpreter.script());
        engine.offer->source = Job::Source::kEngine;
        engine.offer->engine = handle;
    } else if (const auto* event = std::get_if<engines::Event>(&request)) {
        events_[handle].push_back(*event);
        if (event->is_last()) {
            running_.erase(handle);
        }
    }
}

}  // namespace sunfleck::detail
