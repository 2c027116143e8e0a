// Circular buffers. Each page carries the time of its last push or pop, so the two ends need not
// run in time order: whoever gets a page moves its own clock up to that time.
#include <fmt/format.h>

#include "base/assert.hpp"
#include "blackhole/tensix/calls.hpp"
#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

using device::WaitEnd;

/// What differs between the two ends of a buffer.
struct Back {
    static CircularBuffer::End& own(CircularBuffer& buffer) { return buffer.back; }
    static uint32_t offered(const CircularBuffer& buffer) { return buffer.free(); }
    static const UnfencedRanges& unfenced(const Processor& cpu) {
        return cpu.transfers.read_targets;
    }
    static constexpr WaitKind kWait = kWaitSpace;
    static constexpr const char* kAdvance = "pushed to";
    static constexpr const char* kOffered = "free";
    static constexpr report::Rule kUngrantedRule = "push-without-reserve";
    static constexpr const char* kGranted = "reserved";
    static constexpr const char* kUngrantedFix = "reserve the pages before pushing them";
    static constexpr report::Rule kSharedRule = "two-producers";
    static constexpr report::Rule kUnfencedRule = "push-before-barrier";
    static constexpr const char* kUnfenced = "a read into them may not have landed";
};

struct Front {
    static CircularBuffer::End& own(CircularBuffer& buffer) { return buffer.front; }
    static uint32_t offered(const CircularBuffer& buffer) { return buffer.filled(); }
    static const UnfencedRanges& unfenced(const Processor& cpu) {
        return cpu.transfers.write_sources;
    }
    static constexpr WaitKind kWait = kWaitPages;
    static constexpr const char* kAdvance = "popped from";
    static constexpr const char* kOffered = "filled";
    static constexpr report::Rule kUngrantedRule = "pop-without-wait";
    static constexpr const char* kGranted = "waited for";
    static constexpr const char* kUngrantedFix = "wait for the pages before popping them";
    static constexpr report::Rule kSharedRule = "two-consumers";
    static constexpr report::Rule kUnfencedRule = "pop-before-flush";
    static constexpr const char* kUnfenced = "a write from them may not have left";
};

/// That of the last of `pages` pages from this end's pointer. There must be one.
uint32_t stamp_of(const CircularBuffer& buffer, const CircularBuffer::End& end, uint32_t pages) {
    const uint32_t last = end.turn + pages - 1;
    return buffer.first_stamp + (last < buffer.pages ? last : last - buffer.pages);
}

/// How often a CPU in step looks whether the replay has got to pages from one that is ahead.
constexpr Cycles kCyclesBetweenLooks = 64;

template <class Side>
[[gnu::always_inline]] inline void grant(Processor& cpu, CircularBuffer::End& end, uint32_t id,
                                         uint32_t pages) {
    end.granted = std::max(end.granted, pages);
    end.holder = &cpu;
    cpu.tell(&Observer::got_pages, id, std::is_same_v<Side, Back>, pages);
}

/// With `may_wrap`, the pages may run past the buffer's end although the wait has a limit.
/// `held` is End::held. A batch pays for only its first wait, as one written by hand would.
template <class Side>
[[gnu::always_inline]] inline WaitEnd await_pages_after(Processor& cpu, uint32_t id, uint32_t held,
                                                        uint32_t pages, const WaitLimit& limit,
                                                        bool may_wrap) {
    CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    CircularBuffer::End& end = Side::own(buffer);
    const bool is_timed = limit.cycles != device::kUntimed;
    if (is_timed && pages > buffer.pages - end.page && !may_wrap) [[unlikely]] {
        cpu.settle();
        cpu.note_give_up(
            fmt::format("because {} pages from page {} run past the end of buffer {}, which has {}",
                        pages, end.page, id, buffer.pages));
        return WaitEnd::kWrapsAround;
    }
    const uint32_t needed = held + pages;
    cpu.now += is_timed && held == 0 ? costs::kTimedWait : 0;
    if (is_timed && limit.cycles <= Tape::kMostLead) {
        cpu.settle();
    }
    // A limit that is near may pass before pages that are there already, but have no time yet.
    const Cycles start = cpu.now;
    const auto is_ready = [&] {
        return Side::offered(buffer) >= needed &&
               (cpu.is_ahead() || !is_timed || cpu.now - start + Tape::kMostLead < limit.cycles ||
                pages == 0 || cpu.tensix.stamps()[stamp_of(buffer, end, needed)].is_known());
    };
    if (!is_ready()) {
        const WaitEnd outcome = cpu.await(limit, is_ready, [&](Cycles until) {
            const bool awaits_replay = Side::offered(buffer) >= needed;
            end.waiting |= 1U << static_cast<unsigned>(cpu.role);
            cpu.park_for_sibling(
                {Side::kWait, id, needed},
                awaits_replay ? std::min(until, cpu.now + kCyclesBetweenLooks) : until);
            end.waiting &= ~(1U << static_cast<unsigned>(cpu.role));
        });
        if (outcome != WaitEnd::kReady) {
            return outcome;
        }
    }
    grant<Side>(cpu, end, id, pages);
    if (pages != 0) {
        cpu.take_step({Step::Kind::kTake, stamp_of(buffer, end, needed)}, {Side::kWait, id});
    }
    cpu.spend(held == 0 ? costs::kBufferWait : 0);
    return WaitEnd::kReady;
}

template <class Side>
[[gnu::noinline]] WaitEnd await_pages_in_batch(Processor& cpu, uint32_t id, uint32_t pages,
                                               WaitLimit limit, bool may_wrap) {
    cpu.trial->prepare_wait(id, std::is_same_v<Side, Back>, pages);
    const uint32_t held = Side::own(cpu.tensix.buffer(cpu, id)).held;
    return await_pages_after<Side>(cpu, id, held, pages, limit, may_wrap);
}

template <class Side>
[[gnu::always_inline]] inline WaitEnd await_pages_on(Processor& cpu, uint32_t id, uint32_t pages,
                                                     const WaitLimit& limit, bool may_wrap) {
    if (cpu.is_in_batch()) [[unlikely]] {
        return await_pages_in_batch<Side>(cpu, id, pages, limit, may_wrap);
    }
    return await_pages_after<Side>(cpu, id, 0, pages, limit, may_wrap);
}

template <class Side>
WaitEnd await_pages(uint32_t id, uint32_t pages, uint64_t limit) {
    Processor& cpu = Processor::enter_ahead();
    return await_pages_on<Side>(cpu, id, pages, cpu.tensix.wait_limit(cpu, limit), false);
}

WaitEnd reserve_for(uint32_t id, uint32_t pages, uint64_t limit, const device::WaitLabel& label) {
    Processor& cpu = Processor::enter_ahead();
    cpu.set_label(cpu.label_at(&label));
    cpu.set_space_is_labelled(true);
    const WaitEnd outcome =
        await_pages_on<Back>(cpu, id, pages, cpu.tensix.wait_limit(cpu, limit), true);
    cpu.set_space_is_labelled(false);
    return outcome;
}

template <class Side>
bool test_pages(uint32_t id, uint32_t pages) {
    Processor& cpu = Processor::enter();
    CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    CircularBuffer::End& end = Side::own(buffer);
    cpu.now += costs::kBufferWait;
    cpu.catch_up();
    if (Side::offered(buffer) < pages) {
        return false;
    }
    if (const Stamp stamp =
            pages == 0 ? Stamp{} : cpu.tensix.stamps()[stamp_of(buffer, end, pages)];
        !stamp.is_known() || stamp.time > cpu.now) {
        cpu.poll_again_at(stamp.is_known() ? stamp.time : cpu.now + kCyclesBetweenLooks);
        return false;
    }
    grant<Side>(cpu, end, id, pages);
    return true;
}

/// For a CPU in step. The other end may be ahead, and then some of its hand-overs are yet to come.
template <class Side>
uint32_t offered_by_now(Processor& cpu, CircularBuffer& buffer) {
    const CircularBuffer::End& end = Side::own(buffer);
    const Processor* other = (&end == &buffer.back ? buffer.front : buffer.back).cpu;
    uint32_t pages = Side::offered(buffer);
    for (; pages > end.granted && other != nullptr && other->is_ahead(); --pages) {
        const Stamp& stamp = cpu.tensix.stamps()[stamp_of(buffer, end, pages)];
        if (stamp.is_known() && stamp.time <= cpu.now) {
            break;
        }
    }
    return pages;
}

template <class Side>
[[gnu::cold, gnu::noinline]] void judge_advance(Processor& cpu, CircularBuffer& buffer, uint32_t id,
                                                uint32_t pages) {
    CircularBuffer::End& end = Side::own(buffer);
    if (pages > buffer.pages - end.page) {
        cpu.fail("crosses-buffer-end",
                 "{} pages were {} buffer {} at page {} of {}, across its end; the counts of each "
                 "lap must add up to the buffer's size",
                 pages, Side::kAdvance, id, end.page, buffer.pages);
    }
    if (end.cpu != nullptr && end.cpu != &cpu) {
        cpu.report(Side::kSharedRule, {.earlier_cpu = end.cpu, .earlier_site = end.site},
                   "pages were {} buffer {} by two CPUs, which keep separate counts on the card",
                   Side::kAdvance, id);
    } else if (pages > end.granted) {
        cpu.report(Side::kUngrantedRule, {.fix = Side::kUngrantedFix},
                   "{} pages were {} buffer {}, but {} were {}", pages, Side::kAdvance, id,
                   end.granted, Side::kGranted);
    }
    if (pages > end.granted) {
        cpu.settle();  // A rule that is excused leaves the CPU ahead.
        cpu.catch_up();
        if (std::is_same_v<Side, Front> && buffer.is_on_tensor && buffer.back.cpu == nullptr) {
            buffer.back.count = end.count + pages;  // The tensor's pages are there with no push.
        }
        if (const uint32_t offered = offered_by_now<Side>(cpu, buffer); pages > offered) {
            cpu.fail(Side::kUngrantedRule, "{} pages were {} buffer {}, but only {} were {}; {}",
                     pages, Side::kAdvance, id, offered, Side::kOffered, Side::kUngrantedFix);
        }
        end.granted = pages;
    }
    end.cpu = &cpu;
}

template <class Side>
[[gnu::cold, gnu::noinline]] void warn_unfenced(Processor& cpu, uint32_t id,
                                                const UnfencedRanges::Range& transfer) {
    const char* const fix = fix_for_unfenced(transfer, std::is_same_v<Side, Back>);
    if (transfer.missed_by != 0) {
        cpu.report("wrong-barrier",
                   {.fix = fix, .earlier_cpu = &cpu, .earlier_site = transfer.missed_by},
                   "pages were {} buffer {} while {}: the barrier before is for another kind of "
                   "transfer, another NoC or another id",
                   Side::kAdvance, id, Side::kUnfenced);
    } else {
        cpu.report(Side::kUnfencedRule,
                   {.fix = transfer.is_posted ? fix : "",
                    .earlier_cpu = &cpu,
                    .earlier_site = transfer.site},
                   "pages were {} buffer {} while {}", Side::kAdvance, id, Side::kUnfenced);
    }
}

[[gnu::always_inline]] inline void move_pointer(const Processor& cpu, const CircularBuffer& buffer,
                                                CircularBuffer::End& end, uint32_t pages) {
    end.page += pages;
    if (end.page == buffer.pages) {
        end.page = end.skew = 0;
    }
    end.granted -= pages;
    end.site = cpu.site();
}

/// Lets the other end have the pages.
template <class Side, class Other>
[[gnu::always_inline]] inline void hand_over(Processor& cpu, CircularBuffer& buffer,
                                             uint32_t pages) {
    CircularBuffer::End& end = Side::own(buffer);
    const uint32_t in_this_lap = std::min(pages, buffer.pages - end.turn);
    if (in_this_lap != pages) [[unlikely]] {
        cpu.take_step({Step::Kind::kGive, buffer.first_stamp, pages - in_this_lap});
    }
    const Cycles time =
        cpu.take_step({Step::Kind::kGive, buffer.first_stamp + end.turn, in_this_lap});
    end.turn += pages - (end.turn + pages >= buffer.pages ? buffer.pages : 0);
    end.count += pages;
    SUNFLECK_DEBUG_ASSERT_THAT(buffer.filled(), <=, buffer.pages);
    if constexpr (std::is_same_v<Side, Back>) {
        buffer.packed = 0;
    }
    for (unsigned waiting = Other::own(buffer).waiting; waiting != 0; waiting &= waiting - 1) {
        Processor& waiter = cpu.tensix.cpu(static_cast<Role>(std::countr_zero(waiting)));
        if (Other::offered(buffer) >= waiter.wait().amount) {
            waiter.wake(time);
        }
    }
    cpu.tensix.notify(time);
}

template <class Side, class Other>
void advance(uint32_t id, uint32_t pages) {
    Processor& cpu = Processor::enter_ahead();
    Tensix& core = cpu.tensix;
    CircularBuffer& buffer = core.buffer(cpu, id);
    CircularBuffer::End& end = Side::own(buffer);
    if (pages > end.granted || pages > buffer.pages - end.page || end.cpu != &cpu) [[unlikely]] {
        judge_advance<Side>(cpu, buffer, id, pages);
    }
    if (cpu.trial != nullptr && cpu.trial->holds_pages(id, std::is_same_v<Side, Back>, pages))
        [[unlikely]] {
        end.held += pages;
        return move_pointer(cpu, buffer, end, pages);
    }
    if (const UnfencedRanges::Range* transfer = Side::unfenced(cpu).overlap(
            buffer.address_at(end), buffer.address_at(end, pages))) [[unlikely]] {
        warn_unfenced<Side>(cpu, id, *transfer);
    }

    if (cpu.role == Role::kUnpack) {
        core.units().before_pop(cpu);
    } else if (cpu.role == Role::kPack) {
        core.units().settle();
    }
    cpu.now += costs::kBufferAdvance;
    hand_over<Side, Other>(cpu, buffer, pages);
    move_pointer(cpu, buffer, end, pages);
    cpu.tell(&Observer::gave_pages, id, std::is_same_v<Side, Back>);
    if (cpu.role == Role::kUnpack) {
        core.units().after_pop(cpu);
    }
}

template <class Side>
uint32_t pointer(uint32_t id) {
    Processor& cpu = Processor::enter_ahead();
    CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    cpu.tell(&Observer::located_buffer, id);
    // Each CPU has its own copy of both pointers, which only its own pushes and pops move.
    const CircularBuffer::End& end = Side::own(buffer);
    return end.cpu == nullptr || end.cpu == &cpu ? buffer.address_at(end) : buffer.address;
}

void set_pointer(uint32_t id, bool of_back, uint32_t address) {
    Processor& cpu = Processor::enter_ahead();
    CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    CircularBuffer::End& end = of_back ? buffer.back : buffer.front;
    const uint32_t page = (address - buffer.address) / buffer.page_bytes;
    end.page = page < buffer.pages ? page : 0;
    end.skew = address - buffer.address - end.page * buffer.page_bytes;
    cpu.tensix.checked_address(cpu, address, (buffer.pages - end.page) * buffer.page_bytes);
}

void set_packed(uint32_t id, uint32_t bytes) {
    Processor& cpu = Processor::enter_ahead();
    CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    if (bytes % buffer.page_bytes != 0) {
        cpu.fail("not-modelled", "Sunfleck packs to whole pages, and not {} bytes into buffer {}",
                 bytes, id);
    }
    buffer.packed = bytes / buffer.page_bytes;
}

device::BufferShape shape(uint32_t id) {
    Processor& cpu = Processor::enter_ahead();
    const CircularBuffer* buffer = cpu.tensix.find_buffer(id);
    cpu.tell(&Observer::located_buffer, id);
    return buffer != nullptr
               ? device::BufferShape{buffer->address, buffer->page_bytes, buffer->pages}
               : device::BufferShape{};
}

}  // namespace

void hand_over_held_pages(Processor& cpu, uint32_t id, bool at_back) {
    CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    CircularBuffer::End& end = at_back ? buffer.back : buffer.front;
    if (end.cpu == &cpu && end.held != 0) {
        const uint32_t pages = std::exchange(end.held, 0);
        at_back ? hand_over<Back, Front>(cpu, buffer, pages)
                : hand_over<Front, Back>(cpu, buffer, pages);
    }
}

void add_buffer_calls(device::CommonCalls& calls) {
    calls.reserve_back = &await_pages<Back>;
    calls.reserve_for = &reserve_for;
    calls.wait_front = &await_pages<Front>;
    calls.push_back = &advance<Back, Front>;
    calls.pop_front = &advance<Front, Back>;
    calls.write_pointer = &pointer<Back>;
    calls.read_pointer = &pointer<Front>;
    calls.set_pointer = &set_pointer;
    calls.set_packed = &set_packed;
    calls.can_reserve = &test_pages<Back>;
    calls.is_available = &test_pages<Front>;
    calls.buffer_shape = &shape;
    calls.name_scratch = [](uint32_t local, uint32_t bytes) {
        Processor::enter_ahead().tell(&Observer::named_scratch, local, bytes);
    };
}

}  // namespace sunfleck::blackhole
