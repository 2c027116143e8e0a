// The port between a core and the X280 core that serves it: four lines of one message each.
#pragma once

#include "komorebi/device/detail/km_talking.hpp"
#include "komorebi/device/km_worker.hpp"

#ifndef COMPILE_FOR_TRISC
namespace km {

struct X280Msg {
    uint32_t sequence;
    uint32_t w[3];
};

/// Make it once, before `run`. Only one kernel of a core may send. Waits that fail give up.
class X280Port {
public:
    explicit X280Port(const Core& core, uint32_t record = detail::kOwnPart)
        : core_(core), record_(record) {}

    bool served() const { return state().server != 0; }

    /// Returns its sequence number, or 0 if it gave up.
    uint32_t ask(uint32_t a, uint32_t b, uint32_t c) {
        if (asked_ != 0 && detail::common().load_word(kAnswer) != asked_) {
            detail::common().report(
                "port-shared",
                {"ask {} is made before the answer to ask {} has come", asked_ + 1, asked_}, "");
        }
        asked_ = state().asking.sequence + 1;
        return send(false, {asked_, {a, b, c}}) ? asked_ : 0;
    }
    bool answered(uint32_t sequence, X280Msg& message) const {
        return detail::common().load_word(kAnswer) == sequence && copy(state().answer, message);
    }
    bool wait_answer(uint32_t sequence, X280Msg& message) const {
        return await(kAnswer, detail::Until::kEqual, sequence,
                     {"the X280's answer to ask {}", sequence}) &&
               copy(state().answer, message);
    }
    bool call(uint32_t a, uint32_t b, uint32_t c, X280Msg& message) {
        const uint32_t sequence = ask(a, b, c);
        return sequence != 0 && wait_answer(sequence, message);
    }

    /// It follows this CPU's earlier writes, and replaces a tell that the X280 has not seen.
    bool tell(uint32_t a, uint32_t b, uint32_t c) {
        return send(true, {state().telling.sequence + 1, {a, b, c}});
    }
    /// True once for each newer tell of the X280's.
    bool told(X280Msg& message) {
        if (detail::common().load_word(kTold) == heard_) {
            return false;
        }
        copy(state().told, message);
        heard_ = message.sequence;
        return true;
    }
    bool wait_told(X280Msg& message) {
        return await(kTold, detail::Until::kDifferent, heard_, {"a tell from the X280"}) &&
               told(message);
    }

    /// The next range of a pull. Returns its count: 0 if none is left, or if it gave up.
    uint32_t next(uint32_t& first, uint32_t& word) {
        const bool is_asked = is_pulling_ && pulling_in_ == core_.command().sequence;
        X280Msg range{};
        pull_gave_up_ = (!is_asked && ask(0, 0, 0) == 0) || !wait_answer(asked_, range);
        is_pulling_ = range.w[1] != 0 && ask(0, 0, 0) != 0;
        pulling_in_ = core_.command().sequence;
        first = range.w[0];
        word = range.w[2];
        return range.w[1];
    }
    uint32_t next(uint32_t& first) {
        uint32_t word = 0;
        return next(first, word);
    }
    bool pull_gave_up() const { return pull_gave_up_; }

private:
    static constexpr uint32_t kAnswer = SUNFLECK_KM_TALK(x280.answer);
    static constexpr uint32_t kTold = SUNFLECK_KM_TALK(x280.told);

    static detail::X280PortState& state() { return detail::talk().x280; }

    static bool copy(const detail::PortLine& line, X280Msg& message) {
        message = __builtin_bit_cast(X280Msg, line);
        return true;
    }

    bool give_up(uint32_t code) const {
        core_.gave_up(record_, code, kWhereX280, slot(core_.command()), core_.command().sequence);
        return false;
    }

    bool await(uint32_t line, detail::Until test, uint32_t value,
               const detail::WaitLabel& what) const {
        const detail::WaitEnd end = detail::common().await_word(
            line, test, value, core_.wait_cycles(), detail::placed(what, kWhereX280));
        return end == detail::WaitEnd::kReady || give_up(static_cast<uint32_t>(end));
    }

    bool send(bool tells, const detail::PortLine& line) const {
        using namespace detail;
        using namespace sunfleck::device;
        if (!served()) {
            common().explain_give_up({"no X280 core serves this core; name it in program.ports()"});
            return give_up(kGaveBadItem);
        }
        if (state().sender != 0 && state().sender != kOwnPart + 1) {
            common().report("port-shared",
                            {"the reader and the writer both send on this core's X280 port"}, "");
        }
        state().sender = kOwnPart + 1;
        if (tells) {
            noc_async_write_barrier();
        }
        (tells ? state().telling : state().asking) = line;
        noc_async_write(tells ? SUNFLECK_KM_TALK(x280.telling) : SUNFLECK_KM_TALK(x280.asking),
                        noc_address(kX280X, x280_y(state().server),
                                    port_mail(core_on_island(core_.me()), tells)),
                        sizeof line);
        noc_async_writes_flushed();
        return true;
    }

    const Core& core_;
    const uint32_t record_;
    uint32_t asked_ = 0;
    uint32_t heard_ = 0;
    uint32_t pulling_in_ = 0;
    bool is_pulling_ = false;
    bool pull_gave_up_ = false;
};

}  // namespace km
#endif
