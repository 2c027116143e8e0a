// Streams, events and errors. All work is done when it is queued, so a stream holds only the error
// of its first launch that failed.
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "acl/runtime.hpp"

namespace sunfleck::ascend {
namespace {

struct RuntimeError {
    aclError code = ACL_SUCCESS;
    std::string message;
};

RuntimeError& last_error() {
    thread_local RuntimeError error;
    return error;
}

struct Queues {
    std::mutex mutex;
    bool is_used = false;
    double microseconds = 0;
    uintptr_t handles_made = 0;
    std::map<aclrtStream, RuntimeError> failures;
    std::map<aclrtEvent, std::optional<double>> events;
};

Queues& all_queues() {
    static Queues& queues = *new Queues;  // A static object's destructor may still use a stream.
    return queues;
}

/// Calls `use(queues)` under their lock.
template <class Use>
auto with_queues(Use use) {
    const std::lock_guard lock(all_queues().mutex);
    return use(all_queues());
}

void* new_handle(Queues& queues) { return reinterpret_cast<void*>(++queues.handles_made * 16); }

/// With no stream, all of them.
aclError synchronise(const char* call, std::optional<aclrtStream> stream) {
    return with_queues([&](Queues& queues) {
        const auto found = stream ? queues.failures.find(*stream) : queues.failures.begin();
        if (found == queues.failures.end()) {
            return ACL_SUCCESS;
        }
        const aclError code = failure(call, found->second.message, found->second.code);
        queues.failures.erase(found, stream ? std::next(found) : queues.failures.end());
        return code;
    });
}

/// Calls `use(queues, the event's time)`.
template <class Use>
aclError with_event(const char* call, aclrtEvent event, Use use) {
    return with_queues([&](Queues& queues) {
        const auto found = queues.events.find(event);
        if (found == queues.events.end()) {
            return failure(call, "the event is not from aclrtCreateEvent, or was destroyed");
        }
        use(queues, found->second);
        return ACL_SUCCESS;
    });
}

}  // namespace

aclError failure(const std::string& call, const std::string& why, aclError code) {
    last_error() = {code, call + ": " + why};
    return code;
}

void note_card_time(double microseconds) {
    with_queues([&](Queues& queues) { queues.microseconds += microseconds; });
}

void note_launch() {
    with_queues([](Queues& queues) { queues.is_used = true; });
}

void note_failed_launch(aclrtStream stream, const std::string& why, aclError code) {
    note_launch();
    last_error() = {code, why};
    with_queues([&](Queues& queues) { queues.failures.try_emplace(stream, last_error()); });
}

bool has_queued_a_launch() {
    return with_queues([](Queues& queues) { return queues.is_used; });
}

}  // namespace sunfleck::ascend

using namespace sunfleck::ascend;

const char* aclGetRecentErrMsg() {
    return last_error().message.empty() ? nullptr : last_error().message.c_str();
}
aclError aclrtPeekAtLastError(aclrtLastErrLevel /*level*/) { return last_error().code; }
aclError aclrtGetLastError(aclrtLastErrLevel /*level*/) {
    return std::exchange(last_error().code, ACL_SUCCESS);
}

aclError aclrtCreateStream(aclrtStream* stream) {
    return give(__func__, stream, with_queues(new_handle));
}
aclError aclrtDestroyStream(aclrtStream /*stream*/) { return ACL_SUCCESS; }
aclError aclrtSynchronizeStream(aclrtStream stream) { return synchronise(__func__, stream); }
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t /*milliseconds*/) {
    return synchronise(__func__, stream);
}
aclError aclrtSynchronizeDevice() { return synchronise(__func__, std::nullopt); }

aclError aclrtCreateEvent(aclrtEvent* event) {
    return give(__func__, event, with_queues([](Queues& queues) {
                    return queues.events.try_emplace(new_handle(queues)).first->first;
                }));
}
aclError aclrtDestroyEvent(aclrtEvent event) {
    return with_event(__func__, event,
                      [&](Queues& queues, auto& /*time*/) { queues.events.erase(event); });
}
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream /*stream*/) {
    return with_event(__func__, event,
                      [](Queues& queues, auto& time) { time = queues.microseconds; });
}
aclError aclrtSynchronizeEvent(aclrtEvent event) {
    return with_event(__func__, event, [](Queues& /*queues*/, auto& /*time*/) {});
}
aclError aclrtStreamWaitEvent(aclrtStream /*stream*/, aclrtEvent event) {
    return aclrtSynchronizeEvent(event);
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
    std::optional<double> from;
    std::optional<double> to;
    with_event(__func__, start, [&](Queues& /*queues*/, auto& time) { from = time; });
    with_event(__func__, end, [&](Queues& /*queues*/, auto& time) { to = time; });
    return from && to ? give(__func__, milliseconds, static_cast<float>((*to - *from) / 1000))
                      : failure(__func__, "both events must have been created and recorded");
}
