// Routed messages: compute sends a few words to a rank that the data picks, and the run ends when
// every message has been consumed. The stock reader and writer carry them.
#pragma once

#include "komorebi/device/detail/km_message_run.hpp"
#if defined(COMPILE_FOR_BRISC)
#include "komorebi/device/detail/km_message_reader.hpp"
#elif defined(COMPILE_FOR_NCRISC)
#include "komorebi/device/detail/km_message_writer.hpp"
#endif

namespace km {

/// How many program arguments `Program.dynamic` puts before the program's own.
constexpr uint32_t kMessagesArgs = 8;
constexpr uint32_t kMessagesCArgs = 3;
/// The most messages in a packet.
constexpr uint32_t kMessagesPacket = 32;

static_assert(sizeof(detail::MessageArgs) == 4 * kMessagesArgs &&
              offsetof(detail::MessageArgs, queue_address) == 4 * kMessagesCArgs &&
              kMessagesPacket == detail::kChunk);

#ifndef COMPILE_FOR_TRISC

/// The stock kernels' work, for a reader or writer that has other handlers too. Sunfleck's own.
class MessageService {
public:
    /// Make it before calling `run`.
    explicit MessageService(const Core& core) : core_(core), args_(detail::message_args(core)) {
#ifdef COMPILE_FOR_BRISC
        detail::MessageReader::prepare();
#endif
    }

    /// Carries the messages of a run; does nothing for another command. False if it gave up.
    bool serve(const km_command_t& command) const {
        if (args_.starts_run(handler(command))) {
#ifdef COMPILE_FOR_BRISC
            detail::MessageReader(core_, command).run();
#else
            detail::MessageWriter(core_, command).run();
#endif
        }
        return !core_.stop();
    }

private:
    const Core& core_;
    const detail::MessageArgs args_;
};

#else

/// Bytes in L1 that travel with a message.
struct Body {
    uint32_t address;
    uint32_t bytes;

    FORCE_INLINE const volatile tt_l1_ptr uint32_t* words() const { return l1(address); }
};

/// Some messages that have arrived. They are valid until `Messages::done`.
class Packet {
public:
    union {
        uint32_t count = 0;
        uint32_t n;  ///< Its name before release 0.1.0 of Komorebi.
    };
    uint32_t base = 0;
    uint32_t message_bytes = 0;

    explicit operator bool() const { return count != 0; }

    FORCE_INLINE const volatile tt_l1_ptr uint32_t* operator[](uint32_t index) const {
        return detail::words_at(*latest_ = address_of(index));
    }

    /// `bytes` is 0 if the message has none.
    FORCE_INLINE Body body(uint32_t index) const {
        const uint32_t address = address_of(index);
        return {address + message_bytes,
                slot_bytes_ == message_bytes ? 0 : detail::words_at(address)[1]};
    }

private:
    friend class Messages;

    FORCE_INLINE uint32_t address_of(uint32_t index) const {
        if (__builtin_expect(index >= count, 0)) {
            sunfleck::device::fail("outside-packet", {"message {} was read from a packet of {}; "
                                                      "stay below packet.count",
                                                      index, count});
        }
        return base + index * slot_bytes_;
    }

    uint32_t slot_bytes_ = 0;
    uint32_t number_ = 0;
    uint32_t* latest_ = nullptr;
};

/// Compute's part in a run. All three threads make the same calls; unpack does the sending.
class Messages : detail::MessageRun {
public:
    Messages(const Compute& compute, const km_command_t& command)
        : MessageRun(compute, command),
          pages_(detail::buffer_start(detail::kPacketBuffer)),
          outbox_(detail::buffer_start(detail::kOutboxBuffer)),
          handler_(km::handler(command)),
          seeding_(!counter()) {
        if (!args_.starts_run(handler_)) {
            sunfleck::device::fail("not-dynamic", {"km::Messages was made in a command of handler "
                                                   "{}, which Program.dynamic does not name",
                                                   handler_});
        }
        const uint32_t sharers =
            detail::kX280Ranks + (args_.quota_by_group != 0
                                      ? ranks_
                                      : compute.args().cores - args_.counters * islands());
        counts_.quota = counter() ? 0 : args_.max_live / sharers;
        UNPACK(detail::expect_exclusive(command));
        publish_counts();
    }
    Messages(const Messages&) = delete;
    Messages& operator=(const Messages&) = delete;

    uint32_t rank() const { return rank_; }
    /// The ranks that take messages: the group without its counter cores.
    uint32_t count() const { return ranks_; }
    bool counter() const { return rank_ >= ranks_; }
    /// How many X280 cores are ranks too. They are numbered from `count()` on.
    uint32_t x280() const { return detail::kX280Ranks; }
    const km_command_t& command() const { return role_.command(); }
    /// Word `index` of compute's list in `Program(args=...)`.
    uint32_t arg(uint32_t index) const { return role_.arg(kMessagesCArgs + index); }

    /// True until `seeded` or the first `next`; never on a counter core.
    bool seeding() const { return seeding_; }
    void seeded() { seeding_ = false; }

    /// How many more messages this core may `send`.
    uint32_t quota() const { return counts_.quota; }

    /// Of the message last read with `packet[i]`; before any, the command's.
    FORCE_INLINE uint32_t handler() const {
        return latest_ == 0 ? handler_ : *detail::words_at(latest_) >> detail::kHandlerShift & 0xFF;
    }

    /// Makes a new message from words 1 and up. False, and nothing is sent, if the quota is 0.
    FORCE_INLINE bool send(uint32_t destination, const uint32_t* message, uint32_t handler,
                           Body body = {}) {
        if (counts_.quota == 0) {
            return false;
        }
        --counts_.quota;
        ++counts_.sent;
        post(destination, message, handler, body);
        return true;
    }
    FORCE_INLINE bool send(uint32_t destination, const uint32_t* message, Body body = {}) {
        return send(destination, message, handler(), body);
    }

    /// `send`, but with no quota the run fails.
    template <class... HandlerAndBody>
    FORCE_INLINE bool send_or_give_up(uint32_t destination, const uint32_t* message,
                                      HandlerAndBody... rest) {
        if (send(destination, message, rest...)) {
            return true;
        }
        UNPACK(stop(
            kWhereMessagesQuota,
            {args_.quota_by_group != 0 ? "send_or_give_up found no quota left, after {} sends and "
                                         "{} consumes; raise max_live"
                                       : "send_or_give_up found no quota left, after {} sends and "
                                         "{} consumes; raise max_live, or share it among the group "
                                         "alone with quota=\"group\" or SUNFLECK_KOMOREBI=0.6",
             counts_.sent, counts_.consumed}));
        return false;
    }

    /// Ends a message that has arrived by sending it on. It takes no quota.
    FORCE_INLINE void forward(uint32_t destination, const uint32_t* message, uint32_t handler,
                              Body body = {}) {
        ++counts_.forwarded;
        expect_one_end();
        post(destination, message, handler, body);
    }
    FORCE_INLINE void forward(uint32_t destination, const uint32_t* message, Body body = {}) {
        forward(destination, message, handler(), body);
    }

    // The compiler quotes these lines.
    // clang-format off
    bool send(uint32_t, const volatile uint32_t*, ...) = delete;  // Copy the words of packet[index] into your own array first.
    void forward(uint32_t, const volatile uint32_t*, ...) = delete;  // Copy the words of packet[index] into your own array first.
    // clang-format on

    /// `forward`, from L1 to L1 through the slot of a declared pair. False, and nothing is sent,
    /// while the receiver has not emptied that.
    bool direct(uint32_t destination, const uint32_t* message, uint32_t handler, Body body = {}) {
#ifdef TRISC_UNPACK
        const bool is_free = take_slot_at(destination);
        detail::common().mailbox_send(is_free);
#else
        const bool is_free = detail::common().mailbox_receive() != 0;
#endif
        if (is_free) {
            ++counts_.forwarded;
            expect_one_end();
            post(destination | detail::kDirectBit, message, handler, body);
        }
        return is_free;
    }
    bool direct(uint32_t destination, const uint32_t* message, Body body = {}) {
        return direct(destination, message, handler(), body);
    }

    /// Ends a message that has arrived, which gives this core one more to send.
    FORCE_INLINE void consume() {
        ++counts_.quota;
        ++counts_.consumed;
        expect_one_end();
    }

    /// Waits for messages. The packet is empty at the end of the run, or after a give-up.
    FORCE_INLINE Packet next() {
        using namespace detail;
        seeding_ = false;
        Packet packet;
        if (over_) {
            return packet;
        }
        const uint32_t page = pages_ + taken_ % kPacketPages * args_.packet_page_bytes();
#ifdef TRISC_UNPACK
        packet.count = await_packet() ? *words_at(page) : 0;
        common().mailbox_send(packet.count);
#else
        packet.count = common().mailbox_receive();
#endif
        if (packet.count == 0) {
            leave();
            return packet;
        }
        counts_.received += packet.count;
        packet.base = page + kLineBytes;
        packet.message_bytes = args_.message_bytes();
        packet.slot_bytes_ = slot_bytes_;
        packet.number_ = ++taken_;
        packet.latest_ = &latest_;
        return packet;
    }

    /// Gives the packet's page back. Call it once for each packet, in order.
    FORCE_INLINE void done(const Packet& packet) {
        using namespace detail;
        if (!packet) {
            return;
        }
        if (__builtin_expect(packet.number_ != ++done_, 0)) {
            sunfleck::device::fail("packet-order", {"done() was called on packet {} when packet {} "
                                                    "was due; call it once for each, in order",
                                                    packet.number_, done_});
        }
        handler_ = handler();
        latest_ = 0;
        counts_.handled += packet.count;
        UNPACK(pay(Toll::kBufferTurn));  // The card's kernel waits for the page, and pops it.
        common().store_word(kOwnDone, done_);
    }

    /// The whole of a run whose handlers are overlays. It is for the stock kernel.
    void run_parts() {
        Packet some;
        if (!counter() && !call_part(handler_, some)) {
            return;
        }
        while (const Packet packet = next()) {
            some = packet;
            for (uint32_t first = 0; first < packet.count; first += some.count) {
                const auto handler_at = [&](uint32_t index) {
                    return *detail::words_at(packet.address_of(index)) >> detail::kHandlerShift &
                           0xFF;
                };
                some.base = packet.address_of(first);
                for (some.count = 1; first + some.count < packet.count &&
                                     handler_at(first + some.count) == handler_at(first);) {
                    ++some.count;
                }
                if (!call_part(handler_at(first), some)) {
                    return;
                }
            }
            done(packet);
        }
    }

    /// Waits for the stop flag.
    bool wait_stop() const {
        using namespace detail;
        common().await_word(SUNFLECK_KM_CONTROL(stop), Until::kDifferent, 0,
                            sunfleck::device::kUntimed, {"the stop flag"});
        return true;
    }

private:
    static constexpr uint32_t kOwnDone = SUNFLECK_KM_MESSAGES(done) + 4 * COMPILE_FOR_TRISC;

    bool call_part(uint32_t handler, Packet some) {
        const uint32_t overlay = detail::overlay_of_handler(handler);
        if (!detail::load_overlay(role_, overlay)) {
            return false;
        }
        handler_ = handler;
        latest_ = 0;
        detail::call_overlay(overlay, this, &some);
        return true;
    }

    FORCE_INLINE void publish_counts() const { UNPACK(state_.counts = counts_); }

    FORCE_INLINE void expect_one_end() const {
#ifdef TRISC_UNPACK
        if (__builtin_expect(newer(counts_.forwarded + counts_.consumed, counts_.received), 0)) {
            detail::common().report(
                "message-ended-twice",
                {"this core has forwarded or consumed {} messages, but only {} have come to it",
                 counts_.forwarded + counts_.consumed, counts_.received},
                "end each message with one forward or one consume, and make new ones with send");
        }
#endif
    }

#ifndef TRISC_UNPACK
    FORCE_INLINE void post(uint32_t, const uint32_t*, uint32_t, Body) {}
#else
    [[gnu::noinline, gnu::flatten]] void post(uint32_t destination, const uint32_t* message,
                                              uint32_t handler, Body body) {
        using namespace detail;
        const uint32_t rank = kDirectBook != 0 ? destination & ~kDirectBit : destination;
        if (__builtin_expect(rank >= open_ranks_ || body.bytes != 0, 0) && !may_post(rank, body)) {
            return;
        }
        const uint32_t pages = args_.outbox_pages();
        if (!await_count(SUNFLECK_KM_MESSAGES(sorted), sorted_, posted_ - (pages - 1) * kPostStep,
                         kWhereMessagesOutPage, {"the writer to make room in the outbox"})) {
            open_ranks_ = 0;
            return;
        }
        uint32_t* const entry =
            words_at(outbox_ + (posted_ / kPostStep & (pages - 1)) * slot_bytes_);
        copy_lines(entry, message, args_.message_lines);
        entry[0] = destination | (handler & 0xFF) << kHandlerShift;
        if (args_.body_lines != 0) {
            entry[1] = body.bytes;
            if (body.bytes != 0) {
                copy_lines(entry + args_.message_bytes() / 4, words_at(body.address),
                           (body.bytes + kLineBytes - 1) / kLineBytes);
            }
        }
        pay(Toll::kBufferTurn);
        pay(Toll::kLineToL1, args_.message_lines + (body.bytes + kLineBytes - 1) / kLineBytes);
        common().store_word(SUNFLECK_KM_MESSAGES(posted), posted_ += kPostStep);
    }

    [[gnu::noinline]] bool may_post(uint32_t destination, Body body) {
        if (role_.stop()) {
            return false;
        }
        if (counter()) {
            return stop(kWhereMessagesCounter, {"a counter core has no message to forward"});
        }
        if (over_) {
            return stop(kWhereMessagesStopped,
                        {"it sent a message after next() had ended the run"});
        }
        if (destination >= ranks_ + x280()) {
            return stop(kWhereMessagesBadDest,
                        {"it sent a message to rank {}, but the run has {} ranks; a destination is "
                         "below messages.count()",
                         destination, ranks_});
        }
        if (body.bytes > args_.body_bytes()) {
            return stop(kWhereMessagesBody,
                        {"a body of {} bytes exceeds the program's body_bytes, {}", body.bytes,
                         args_.body_bytes()});
        }
        return body.address % detail::kLineBytes == 0 ||
               stop(kWhereMessagesBody,
                    {"a body's address, {}, is not a multiple of 64", body.address});
    }

    bool take_slot_at(uint32_t destination) {
        using namespace detail;
        if (kDirectBook == 0 || first_ != 0 || destination >= ranks_ ||
            in_l1<DirectBook>(kDirectBook).slot_at[destination] == 0) {
            return stop(kWhereMessagesDirect, {"it sent directly to rank {}; that needs the pair "
                                               "in dynamic(direct=...), and a group from core 0",
                                               destination});
        }
        if (common().load_word(busy_address(destination)) != 0) {
            return false;
        }
        common().store_word(busy_address(destination), 1);
        return true;
    }

    [[gnu::cold]] bool stop(uint32_t where, const detail::WaitLabel& reason) {
        open_ranks_ = 0;
        publish_counts();
        return refuse(where, counts_.sent + counts_.forwarded, reason);
    }

    [[gnu::noinline, gnu::flatten]] bool await_packet() {
        using namespace detail;
        publish_counts();
        if (role_.stop()) {
            return role_.give_up(kGaveStop, kWhereMessagesNext);
        }
        if (has_packet() ||
            (offered_ = common().load_word(SUNFLECK_KM_MESSAGES(packets)), has_packet())) {
            return true;
        }
        if (hinted_ != posted_) {
            common().store_word(SUNFLECK_KM_MESSAGES(posted), (hinted_ = posted_) | kPostFlush);
        }
        common().store_word(SUNFLECK_KM_MESSAGES(awaited), taken_ + 1);
        while (!has_packet() && offered_ != (kRunEnded | sequence_)) {
            const WordChange change = common().await_change(
                SUNFLECK_KM_MESSAGES(packets), offered_, sunfleck::device::kUntilStop,
                placed({.text = "messages, in next()", .is_idle = true}, kWhereMessagesNext));
            if (change.end != WaitEnd::kReady) {
                return role_.give_up(kGaveStop, kWhereMessagesNext);
            }
            offered_ = change.word;
        }
        return has_packet();
    }

    /// Until the reader has begun, the word may still hold the end of the run before.
    FORCE_INLINE bool has_packet() const {
        return (offered_ & detail::kRunEnded) == 0 && offered_ != (taken_ & ~detail::kRunEnded);
    }
#endif

    /// Leaves the words at 0 for the next run.
    void leave() {
        using namespace detail;
        over_ = true;
        open_ranks_ = 0;
        if (role_.stop()) {
            return;
        }
        common().store_word(kOwnDone, 0);
#ifdef TRISC_UNPACK
        state_.earlier_sent += counts_.sent;
        state_.earlier_consumed += counts_.consumed;
        state_.counts = {.quota = counts_.quota};
        common().store_word(SUNFLECK_KM_MESSAGES(awaited), 0);
        if (!counter()) {
            common().store_word(SUNFLECK_KM_MESSAGES(posted), posted_ | kPostEnd);
        }
#endif
    }

    const uint32_t pages_;
    const uint32_t outbox_;
    detail::MessageCounts counts_{};
    /// The ranks, while this core may send.
    uint32_t open_ranks_ = counter() ? 0 : ranks_ + x280();
    uint32_t handler_;
    /// The address of the message last read, until its packet is done.
    uint32_t latest_ = 0;
    uint32_t taken_ = 0;
    uint32_t done_ = 0;
    uint32_t posted_ = 0;
    uint32_t hinted_ = 0;

    // As last seen.
    uint32_t sorted_ = 0;
    uint32_t offered_ = 0;
    bool seeding_;
    bool over_ = false;
};

/// Its name before release 0.1.0 of Komorebi.
using Dyn = Messages;

#endif

}  // namespace km
