// The graphs and streams that the dispatcher runs by itself, between its other work.
#pragma once

#include "komorebi/dispatcher.hpp"
#include "komorebi/graphs/interpreter.hpp"

namespace sunfleck::detail {

/// The command that a graph or stream asks for.
Job job_of(const engines::Submitted& command, const engines::detail::Script& script);

class CardEngines final : public Dispatcher::Agent {
public:
    explicit CardEngines(uint32_t cores) : cores_(cores) {}

    engines::Upload upload(std::span<const std::byte> bytes);
    void release(engines::Upload upload);
    /// These throw EngineRejected. It begins at `time`.
    Handle start(engines::Upload upload, std::span<const uint32_t> registers,
                 std::optional<bool> kept, Cycles time);
    Handle restart(uint32_t req, std::span<const uint32_t> registers, Cycles time);
    void cancel(Handle handle, Cycles time);

    /// So far. The last is its end or its error, once it is no longer running.
    const std::vector<engines::Event>& events_of(Handle handle) const;
    bool is_running(Handle handle) const { return running_.contains(handle); }
    std::vector<Handle> unfinished() const override;
    bool is_idle() const override { return running_.empty(); }
    /// The CommandTimeout of its first command that was given up, or null.
    std::exception_ptr failure_of(Handle handle) const {
        return failures_.contains(handle) ? failures_.at(handle) : nullptr;
    }
    void forget(Handle handle) {
        events_.erase(handle);
        failures_.erase(handle);
    }

    void on_event(const Job& job, const Event& event, Cycles time) override;
    Cycles ready_at(const Dispatcher& dispatcher) const override;
    void act(Dispatcher& dispatcher, Cycles time) override;

private:
    using Script = std::shared_ptr<const engines::detail::Script>;

    struct Engine {
        engines::detail::Interpreter interpreter;
        Cycles ready_at;
        /// It has asked for this, and does nothing until the dispatcher takes it.
        std::optional<Job> offer{};
    };
    struct Kept {
        Script script;
        uint64_t upload;
    };

    Handle begin(const Script& script, std::span<const uint32_t> registers, Cycles time);
    /// The one that has been ready longest, or 0.
    Handle next_engine(const Dispatcher& dispatcher) const;
    void fail(Engine& engine, engines::Reason reason, uint32_t place);

    const uint32_t cores_;
    /// Far from the handles of commands, so that one is never taken for the other.
    Handle last_handle_ = Handle{1} << 48;
    std::map<uint64_t, engines::Bytes> uploads_;
    /// By req.
    std::map<uint32_t, Kept> kept_;
    std::map<Handle, Engine> running_;
    std::map<Handle, std::vector<engines::Event>> events_;
    std::map<Handle, std::exception_ptr> failures_;
};

}  // namespace sunfleck::detail
