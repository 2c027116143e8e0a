// Broadcast: one core multicasts a series of blocks into the same buffer of a row or a column.
//
// The buffer has `window` slots. The sender writes a block, waits for the acknowledgements, and
// multicasts a mark that says it is valid. Each receiver tells the sender how many blocks its
// compute has popped, and a slot is written again only when all of them have left it.
#pragma once

#include "komorebi/device/detail/km_talking.hpp"
#include "komorebi/device/km_group.hpp"
#include "komorebi/device/km_worker.hpp"

namespace km {

#ifdef SUNFLECK_KOMOREBI_0_6
constexpr uint32_t kBroadcastArgs = 14;
#else
constexpr uint32_t kBroadcastArgs = 11;
#endif
constexpr uint32_t kBroadcastNone = 0xFF;
constexpr uint32_t kBroadcastCoresMax = 16;
constexpr uint32_t kBroadcastWindowMax = 8;
constexpr uint32_t kBroadcastBlocksMax = 32767;
constexpr uint32_t kBroadcastPagesMax = 65535;

/// What the host's `broadcast_args` gives each core.
struct BroadcastArgs {
    uint32_t broadcast;
    uint32_t group;
    uint32_t rank;
    uint32_t receivers;
    uint32_t sender;
    uint32_t mc_start;
    uint32_t mc_end;
    uint32_t noc;
    uint32_t cb;
    uint32_t window;
    uint32_t pages;
#ifdef SUNFLECK_KOMOREBI_0_6
    // Over islands, each part has a broadcast of its own, and its first core passes the blocks on.
    uint32_t next;  ///< The first rank of the next part, or all ones.
    uint32_t fed;   ///< 1 if its blocks come from the part before,
    uint32_t from;  ///< whose first rank this is.
#endif
};

static_assert(sizeof(BroadcastArgs) == 4 * kBroadcastArgs &&
              kBroadcastCoresMax == detail::kMostReceivers + 1 &&
              kBroadcastWindowMax == detail::kWidestWindow);

namespace detail {

/// The blocks that bring the buffer's pointers back to slot 0 at the end of a command.
constexpr uint32_t padding_blocks(uint32_t window, uint32_t blocks) {
    return window == 0 ? 0 : (window - blocks % window) % window;
}

}  // namespace detail

#ifndef COMPILE_FOR_TRISC

/// One broadcast of one command, on the mover whose NoC it uses. After a failure every call fails.
class Broadcast {
public:
    /// Reads its BroadcastArgs from this kernel's program arguments, from `first_word` on.
    Broadcast(const Core& core, const km_command_t& command, uint32_t first_word)
        : core_(core), sequence_(command.sequence) {
        for (uint32_t index = 0; index < kBroadcastArgs; ++index) {
            reinterpret_cast<uint32_t*>(&args_)[index] = core.arg(first_word + index);
        }
        if (!suits(command) || !included()) {
            return;
        }
        detail::expect_exclusive(command);
        if (has_buffer()) {
            await_own(args_.window, {"compute to pop what an earlier command left in buffer {} "
                                     "(did it call broadcast_end?)",
                                     args_.cb});
        }
    }
    Broadcast(const Broadcast&) = delete;
    Broadcast& operator=(const Broadcast&) = delete;

    ~Broadcast() {
        if (ok_ && included() && !finished_ && blocks_ != 0 && !core_.stop() &&
            !core_.is_aborted()) {
            detail::common().report("broadcast-not-finished",
                                    {"broadcast {} was left after {} blocks without finish()",
                                     args_.broadcast, blocks_},
                                    "call finish() after the last block, on every included core");
        }
    }

    bool ok() const { return ok_; }
    bool included() const { return args_.rank != kBroadcastNone; }
    bool sender() const { return args_.rank == 0 && !is_fed(); }
    uint32_t rank() const { return args_.rank; }
    uint32_t pages() const { return args_.pages; }
    uint32_t window() const { return args_.window; }
    /// Cast or arrived so far.
    uint32_t blocks() const { return blocks_; }
    /// The word of the latest block; 0 if it had none.
    uint32_t word() const { return word_; }

    /// Sends each mark right behind its block, without waiting for the acknowledgements.
    void valid_when_sent() { valid_when_sent_ = true; }

    /// On the sender: the L1 address to fill with `block`, once its own compute has left that
    /// slot. 0 if it gave up.
    uint32_t reserve(uint32_t block) {
        if (!may_handle(block, true)) {
            return 0;
        }
        if (!has_buffer()) {
            return refuse({"broadcast {} carries only words, and has no slot", args_.broadcast});
        }
        reserved_ = await_slot();
        return reserved_ ? get_write_ptr(args_.cb) : 0;
    }

    /// On the sender: waits for its reads and for room on every receiver, sends the reserved slot,
    /// and pushes it to its own compute.
    bool cast(uint32_t block) { return send(block, 0, false); }
    /// The same, with a word that the receivers get from `word()`.
    bool cast(uint32_t block, uint32_t word) { return send(block, word, true); }

    /// On a receiver: waits for `block`, and pushes it to compute.
    bool arrive(uint32_t block) {
        using namespace detail;
        if (!may_handle(block, false) || (has_buffer() && !release_slots())) {
            return false;
        }
        const uint32_t mark = block_mark(sequence_, block + 1);
        const WaitLabel label{args_.broadcast == 0 ? "block {} of broadcast 0 from core {}"
                                                   : "block {} of broadcast 1 from core {}",
                              block, source_rank()};
        for (uint32_t seen = common().load_word(line_address()); seen != mark;) {
            if (!await_change(line_address(), seen, kWhereBroadcastValid, label)) {
                return false;
            }
        }
        const ValidLine& line = state().valid[slot_];
        word_ = line.word;
        if (line.has_word != 0 && has_buffer()) {
            tell_sender(offsetof(BroadcastState, taken), block + 1);
        }
        if (is_fed() && !cast_on(block, line.word, line.has_word != 0)) {
            return false;
        }
        hand_over();
        if (!has_buffer()) {
            clear_marks();
            tell_sender(offsetof(BroadcastState, released), reported_ = blocks_);
        }
        return true;
    }

    /// Waits until every block has been popped: here, and on the sender everywhere.
    bool finish() {
        using namespace detail;
        if (!ok_ || !included() || finished_) {
            return ok_;
        }
        if (has_buffer() && !drain()) {
            return false;
        }
        if (args_.rank == 0) {
            if (!await_releases(blocks_)) {
                return false;
            }
            noc_async_write_barrier();
            clear_marks();
            clear_reports();
        }
        if (!sender() && reported_ != blocks_) {
            // The sender may begin another broadcast as soon as it has this report.
            clear_marks();
            tell_sender(offsetof(BroadcastState, released), blocks_);
        }
        noc_async_write_barrier();
        ++state().done;
        return finished_ = true;
    }

private:
    using WaitLabel = detail::WaitLabel;

    /// The next part's first core counts as this receiver, so a part that has one is a core
    /// shorter.
    static constexpr uint32_t kNextPart = detail::kMostReceivers - 1;
#ifdef SUNFLECK_KOMOREBI_0_6
    bool is_fed() const { return islands() > 1 && args_.fed != 0; }
    bool has_next() const { return islands() > 1 && args_.next != ~0U; }
    uint32_t next_rank() const { return args_.next; }
    uint32_t source_rank() const { return is_fed() ? args_.from : args_.sender; }
#else
    static constexpr bool is_fed() { return false; }
    static constexpr bool has_next() { return false; }
    static constexpr uint32_t next_rank() { return 0; }
    uint32_t source_rank() const { return args_.sender; }
#endif
    uint32_t receivers() const { return args_.receivers + (has_next() ? 1 : 0); }
    uint32_t place_of(uint32_t receiver) const {
        return has_next() && receiver == args_.receivers ? kNextPart : receiver;
    }

    bool has_buffer() const { return args_.window != 0; }
    detail::BroadcastState& state() const {
        return detail::talk().broadcasts[args_.broadcast % KM_BROADCASTS];
    }
    uint32_t address_of(uint32_t member, uint32_t index = 0) const {
        return SUNFLECK_KM_TALK(broadcasts) + args_.broadcast * sizeof(detail::BroadcastState) +
               member + 4 * index;
    }
    uint32_t line_address() const { return address_of(slot_ * sizeof(detail::ValidLine)); }

    bool suits(const km_command_t& command) {
        if (args_.broadcast >= KM_BROADCASTS) {
            return refuse({"broadcast {} does not exist; a core has {}. Is first_word right?",
                           args_.broadcast, KM_BROADCASTS});
        }
        if (args_.group != command.group) {
            return refuse(
                {"its broadcast's numbers were made for group {group}, but the command "
                 "is for group {group}; give broadcast_args the command's group",
                 args_.group, command.group});
        }
        return !included() || suits_this_core();
    }

    bool suits_this_core() {
        if (args_.noc != noc_index) {
            return refuse({"its broadcast's numbers were made for NoC {}, but it uses NoC {}",
                           args_.noc, noc_index});
        }
        if (args_.receivers >= kBroadcastCoresMax || args_.rank > args_.receivers) {
            return refuse({"a broadcast cannot have rank {} and {} receivers. Is first_word right?",
                           args_.rank, args_.receivers});
        }
        if (args_.window == 0 && args_.pages == 0) {
            return true;
        }
        if (args_.window - 1 >= kBroadcastWindowMax || args_.pages == 0 ||
            args_.pages > kBroadcastPagesMax / args_.window) {
            return refuse({"a broadcast cannot have a window of {} blocks of {} pages",
                           args_.window, args_.pages});
        }
        const detail::BufferShape shape = detail::common().buffer_shape(args_.cb);
        block_bytes_ = args_.pages * shape.page_bytes;
        return shape.pages == args_.window * args_.pages ||
               refuse({"its broadcast's buffer has {} pages, but must have exactly window x pages "
                       "= {}",
                       shape.pages, args_.window * args_.pages});
    }

    bool may_handle(uint32_t block, bool as_sender) {
        if (!ok_) {
            return false;
        }
        if (!included() || sender() != as_sender || finished_) {
            return refuse({!included() ? "this core is not in broadcast {}; test included()"
                           : finished_ ? "broadcast {} has been finished"
                                       : "only the sender of broadcast {} reserves and casts, and "
                                         "only the others arrive; test sender()",
                           args_.broadcast});
        }
        if (block != blocks_) {
            return refuse({"block {} of its broadcast came when block {} was due", block, blocks_});
        }
        return block < kBroadcastBlocksMax ||
               refuse({"a broadcast has at most {} blocks in a command", kBroadcastBlocksMax});
    }

    bool send(uint32_t block, uint32_t word, bool has_word) {
        using namespace detail;
        if (!may_handle(block, true)) {
            return false;
        }
        if (has_buffer() ? !reserved_ : !has_word) {
            return refuse({has_buffer() ? "block {} of its broadcast was cast without a reserve"
                                        : "block {} of a broadcast of words was cast without one",
                           block});
        }
        noc_async_read_barrier();
        if (!cast_on(block, word, has_word)) {
            return false;
        }
        reserved_ = false;
        hand_over();
        return true;
    }

    FORCE_INLINE bool cast_on(uint32_t block, uint32_t word, bool has_word) {
        using namespace detail;
        const uint32_t ahead = has_buffer() ? args_.window - 1 : 0;
        if ((block > ahead && !await_releases(block - ahead)) || !await_word_taken()) {
            return false;
        }
        if (receivers() != 0) {
            if (has_buffer()) {
                multicast(get_write_ptr(args_.cb), block_bytes_);
            }
            valid_when_sent_ ? noc_async_writes_flushed() : noc_async_write_barrier();
            state().valid[slot_] = {block_mark(sequence_, block + 1), word, has_word};
            multicast(line_address(), sizeof(ValidLine));
            if (is_fed()) {
                noc_async_writes_flushed();  // The part before writes this line again.
            }
        }
        word_ = word;
        word_is_out_ = has_word && has_buffer();
        sent_words_ |= word_is_out_;
        return true;
    }

    void multicast(uint32_t local, uint32_t bytes) const {
        if (has_next()) {
            noc_async_write(local, detail::rank_address(next_rank(), local), bytes);
            if (args_.receivers == 0) {
                return;
            }
        }
        const uint64_t targets =
            get_noc_multicast_addr(args_.mc_start & 0xFFFF, args_.mc_start >> 16,
                                   args_.mc_end & 0xFFFF, args_.mc_end >> 16, local);
        noc_async_write_multicast(local, targets, bytes, args_.receivers);
    }

    void hand_over() {
        if (has_buffer()) {
            cb_push_back(args_.cb, args_.pages);
        }
        slot_ = slot_ + 1 < args_.window ? slot_ + 1 : 0;
        state().last_mark = detail::block_mark(sequence_, ++blocks_);
        ++state().blocks;
        detail::pay(detail::Toll::kBlockCounts);
    }

    void clear_marks() const {
        for (uint32_t slot = 0; slot == 0 || slot < args_.window; ++slot) {
            detail::common().store_word(address_of(slot * sizeof(detail::ValidLine)), 0);
        }
    }

    void clear_reports() const {
        using namespace detail;
        for (uint32_t receiver = 0; receiver < receivers(); ++receiver) {
            common().store_word(address_of(offsetof(BroadcastState, released), place_of(receiver)),
                                0);
            if (sent_words_) {
                common().store_word(address_of(offsetof(BroadcastState, taken), place_of(receiver)),
                                    0);
            }
        }
    }

    void tell_sender(uint32_t member, uint32_t blocks) const {
        noc_inline_dw_write(
            detail::rank_address(source_rank(),
                                 address_of(member, is_fed() ? kNextPart : args_.rank - 1)),
            detail::block_mark(sequence_, blocks));
    }

    /// Waits for the next block's slot, and reports all the blocks that compute has left.
    bool release_slots() {
        if (!await_slot()) {
            return false;
        }
        uint32_t popped = blocks_ < args_.window ? 0 : blocks_ - args_.window + 1;
        popped = popped > reported_ ? popped : reported_;
        while (popped < blocks_ &&
               cb_pages_reservable_at_back(args_.cb,
                                           (args_.window - (blocks_ - popped) + 1) * args_.pages)) {
            ++popped;
        }
        if (popped != reported_) {
            tell_sender(offsetof(detail::BroadcastState, released), reported_ = popped);
        }
        return true;
    }

    bool await_slot() { return await_own(1, not_popped(blocks_ - args_.window)); }

    /// Pads the buffer up to its end, and waits until compute has popped every real block.
    bool drain() {
        const uint32_t padding = detail::padding_blocks(args_.window, blocks_);
        for (uint32_t left = blocks_ < args_.window ? blocks_ : args_.window; left != 0; --left) {
            if (!await_own(args_.window - left + 1, not_popped(blocks_ - left))) {
                return false;
            }
        }
        if (padding != 0) {
            cb_push_back(args_.cb, padding * args_.pages);
        }
        return true;
    }

    WaitLabel not_popped(uint32_t block) const {
        return {"its compute to call broadcast_done on block {} of broadcast {}", block,
                args_.broadcast};
    }

    bool await_own(uint32_t slots, const WaitLabel& label) {
        const uint32_t pages = slots * args_.pages;
        return survived(detail::common().reserve_for(args_.cb, pages, core_.wait_cycles(),
                                                     detail::placed(label, kWhereBroadcastFree)),
                        kWhereBroadcastFree);
    }

    /// On the sender: waits until every receiver has released `blocks`.
    bool await_releases(uint32_t blocks) {
        if (released_ < blocks) {
            released_ =
                await_all(offsetof(detail::BroadcastState, released), blocks,
                          args_.broadcast == 0 ? "core {} to release block {} of broadcast 0"
                                               : "core {} to release block {} of broadcast 1");
        }
        return ok_;
    }

    bool await_word_taken() {
        if (word_is_out_) {
            await_all(offsetof(detail::BroadcastState, taken), blocks_,
                      "core {} to take the word of block {} of its broadcast");
        }
        return ok_;
    }

    /// Returns the least of the receivers' counts.
    uint32_t await_all(uint32_t member, uint32_t blocks, const char* what) {
        using namespace detail;
        uint32_t least = kBroadcastBlocksMax;
        for (uint32_t receiver = 0; receiver < receivers(); ++receiver) {
            const uint32_t address = address_of(member, place_of(receiver));
            uint32_t mark = common().load_word(address);
            while (blocks_marked(mark, sequence_) < blocks) {
                if (!await_change(address, mark, kWhereBroadcastDone,
                                  {what, core_of_receiver(receiver), blocks - 1})) {
                    return 0;
                }
            }
            const uint32_t count = blocks_marked(mark, sequence_);
            least = count < least ? count : least;
        }
        return least;
    }

    uint32_t core_of_receiver(uint32_t receiver) const {
        if (has_next() && receiver == args_.receivers) {
            return next_rank();
        }
        const bool along_row =
            args_.mc_start >> 16 == sunfleck::device::tensix_y(sunfleck::device::this_cpu().row);
        const uint32_t distance = (receiver + 1) * (along_row ? 1 : SUNFLECK_COLUMNS);
        return args_.noc == 0 ? core_.me() + distance : core_.me() - distance;
    }

    bool await_change(uint32_t address, uint32_t& word, uint32_t where, const WaitLabel& label) {
        const uint32_t began = wall();
        const detail::WordChange change = detail::common().await_change(
            address, word, core_.wait_cycles(), detail::placed(label, where));
        state().wait_cycles += wall() - began;
        word = change.word;
        return survived(change.end, where);
    }

    bool survived(detail::WaitEnd end, uint32_t where) {
        return end == detail::WaitEnd::kReady || give_up(static_cast<uint32_t>(end), where);
    }

    [[gnu::cold]] bool refuse(const WaitLabel& reason) {
        detail::common().explain_give_up(reason);
        return give_up(kGaveBadBroadcast, kWhereBroadcastBegin);
    }

    [[gnu::cold]] bool give_up(uint32_t code, uint32_t where) {
        if (state().gave_up.where == 0) {
            state().gave_up = {where, args_.broadcast, blocks_, sequence_};
        }
        return ok_ = core_.give_up(code, where);
    }

    const Core& core_;
    const uint32_t sequence_;
    BroadcastArgs args_{};
    uint32_t block_bytes_ = 0;
    uint32_t blocks_ = 0;
    uint32_t slot_ = 0;
    /// By all of its receivers, and by itself as one.
    uint32_t released_ = 0;
    uint32_t reported_ = 0;
    uint32_t word_ = 0;
    bool ok_ = true;
    bool reserved_ = false;
    bool word_is_out_ = false;
    bool sent_words_ = false;
    bool valid_when_sent_ = false;
    bool finished_ = false;
};

#else

/// Waits for the next block at the front of `cb`, on the sender's core as well.
FORCE_INLINE bool broadcast_receive(const Compute& compute, uint32_t cb, uint32_t pages) {
    return compute.wait_front(cb, pages);
}

/// Frees the block's slot.
FORCE_INLINE void broadcast_done(uint32_t cb, uint32_t pages) { cb_pop_front(cb, pages); }

/// After the last block: pops the padding that the mover's `finish` pushes.
FORCE_INLINE bool broadcast_end(const Compute& compute, uint32_t cb, uint32_t pages,
                                uint32_t window, uint32_t blocks) {
    const uint32_t padding = detail::padding_blocks(window, blocks) * pages;
    if (padding == 0) {
        return true;
    }
    if (!compute.wait_front(cb, padding)) {
        return false;
    }
    cb_pop_front(cb, padding);
    return true;
}

#endif

}  // namespace km
