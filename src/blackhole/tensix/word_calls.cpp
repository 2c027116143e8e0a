// Waiting on words in L1, on the compute CPUs' mailbox and on the clock.
#include "blackhole/observe/checker.hpp"
#include "blackhole/tensix/calls.hpp"
#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

using device::Until;
using device::WaitEnd;
using device::WaitLabel;

uint32_t word_address(Processor& cpu, uint32_t local) {
    const uint32_t address = cpu.tensix.checked_address(cpu, local, sizeof(uint32_t));
    if (address % sizeof(uint32_t) != 0) [[unlikely]] {
        cpu.fail("misaligned", "the word at L1 address 0x%x is not on a multiple of 4", address);
    }
    return address;
}

void note_seen(Processor& cpu, uint32_t address) {
    if (cpu.tensix.checker != nullptr) [[unlikely]] {
        cpu.tensix.checker->saw_word(cpu, address);
    }
}

void store_word(uint32_t local, uint32_t value) {
    Processor& cpu = Processor::enter();
    const uint32_t address = word_address(cpu, local);
    cpu.now += costs::kL1Store;
    cpu.catch_up();
    cpu.tensix.word(address) = value;
    if (cpu.tensix.checker != nullptr) [[unlikely]] {
        cpu.tensix.checker->stored_word(cpu, address);
    }
    cpu.tensix.notify_store(cpu.now);
}

uint32_t load_word(uint32_t local) {
    Processor& cpu = Processor::enter();
    const uint32_t address = word_address(cpu, local);
    cpu.now += costs::kL1Load;
    cpu.catch_up();
    note_seen(cpu, address);
    return cpu.tensix.word(address);
}

bool passes(uint32_t word, Until test, uint32_t value) {
    switch (test) {
        case Until::kEqual:
            return word == value;
        case Until::kAtLeast:
            return word >= value;
        case Until::kDifferent:
            return word != value;
        default:
            return static_cast<int32_t>(word - value) >= 0;
    }
}

WaitEnd await_word(uint32_t local, Until test, uint32_t value, uint64_t limit,
                   const WaitLabel& label) {
    Processor& cpu = Processor::enter();
    const uint32_t address = word_address(cpu, local);
    const volatile uint32_t& word = cpu.tensix.word(address);
    cpu.catch_up();
    const WaitEnd outcome = cpu.await(
        limit, [&] { return passes(word, test, value); },
        [&](Cycles until) {
            cpu.label = label;
            cpu.park_on_word({kWaitWord, address}, &word, until);
        });
    cpu.now += costs::kL1Load;
    note_seen(cpu, address);
    return outcome;
}

device::WordChange await_change(uint32_t local, uint32_t seen, uint64_t limit,
                                const WaitLabel& label) {
    Processor& cpu = Processor::enter();
    const uint32_t address = word_address(cpu, local);
    const volatile uint32_t& word = cpu.tensix.word(address);
    cpu.catch_up();
    cpu.label = label;
    const WaitEnd outcome = cpu.await(
        limit, [&] { return word != seen; },
        [&](Cycles until) { cpu.park_on_word({kWaitLabelled}, &word, until); });
    cpu.label.may_expire = false;
    cpu.now += costs::kL1Load;
    note_seen(cpu, address);
    return {outcome, word};
}

void await_activity(uint64_t until, const WaitLabel& label) {
    Processor& cpu = Processor::enter();
    Polling& polling = cpu.polling;
    if (polling.since == kNever) {
        polling.since = cpu.now;
        cpu.tensix.notify(cpu.now);
        cpu.set_observing(true);
        cpu.catch_up();
    } else if (polling.changes_seen == cpu.tensix.changes()) {
        // Otherwise the condition yielded after it looked, and has to look again. One that reads
        // the clock is tried again after a small part of the time waited so far.
        constexpr Cycles kBackOff = 256;
        if (polling.read_clock) {
            until = std::min<Cycles>(until, cpu.now + (cpu.now - polling.since) / kBackOff);
        }
        cpu.label = label;
        cpu.park_on_activity({kWaitLabelled}, std::min<Cycles>(until, polling.retry_at));
    }
    polling = {.since = polling.since, .changes_seen = cpu.tensix.changes()};
}

void end_polling() {
    Processor& cpu = Processor::enter();
    cpu.set_observing(false);
    cpu.polling = {};
}

void set_stop_word(uint32_t local) {
    Processor& cpu = Processor::enter();
    cpu.tensix.set_stop_word(word_address(cpu, local));
}

void mailbox_send(uint32_t value) {
    Processor& cpu = Processor::enter();
    Mailbox& mailbox = cpu.tensix.mailbox;
    const char* const what = "math and pack to take the answers of its earlier waits";
    cpu.await({what}, [&] {
        return mailbox.sent - mailbox.received[0] < Mailbox::kDepth &&
               mailbox.sent - mailbox.received[1] < Mailbox::kDepth;
    });
    const uint32_t slot = mailbox.sent++ % Mailbox::kDepth;
    cpu.note_wait(mailbox.taken_at[slot], what);
    cpu.now = std::max(cpu.now, mailbox.taken_at[slot]) + costs::kMailbox;
    mailbox.slots[slot] = {cpu.now, value};
    if (cpu.tensix.checker != nullptr) [[unlikely]] {
        cpu.tensix.checker->sent_mail(cpu, slot);
    }
    for (const Role role : {Role::kMath, Role::kPack}) {
        if (Processor& receiver = cpu.tensix.cpu(role); receiver.wait().kind == kWaitMailbox) {
            receiver.wake(cpu.now);
        }
    }
}

uint32_t mailbox_receive() {
    Processor& cpu = Processor::enter();
    Mailbox& mailbox = cpu.tensix.mailbox;
    uint32_t& received = mailbox.received[cpu.role == Role::kPack ? 1 : 0];
    while (received == mailbox.sent) {
        cpu.park({kWaitMailbox});
    }
    const bool was_full = mailbox.sent - received == Mailbox::kDepth;
    const uint32_t slot = received++ % Mailbox::kDepth;
    cpu.note_wait(mailbox.slots[slot].first, {kWaitMailbox});
    cpu.now = std::max(cpu.now, mailbox.slots[slot].first) + costs::kMailbox;
    mailbox.taken_at[slot] = std::max(mailbox.taken_at[slot], cpu.now);
    if (Processor& unpack = cpu.tensix.cpu(Role::kUnpack);
        was_full && unpack.wait().kind == kWaitLabelled) {
        unpack.wake(unpack.now);
    }
    if (cpu.tensix.checker != nullptr) [[unlikely]] {
        cpu.tensix.checker->got_mail(cpu, slot);
    }
    return mailbox.slots[slot].second;
}

uint64_t read_clock() {
    Processor& cpu = Processor::enter();
    cpu.polling.read_clock = true;
    return cpu.now += costs::kClockRead;
}

}  // namespace

void add_word_calls(device::CommonCalls& calls) {
    calls.store_word = &store_word;
    calls.load_word = &load_word;
    calls.await_word = &await_word;
    calls.await_change = &await_change;
    calls.await_activity = &await_activity;
    calls.end_polling = &end_polling;
    calls.has_passed = [](uint64_t time) { return Processor::enter().now >= time; };
    calls.set_stop_word = &set_stop_word;
    calls.mailbox_send = &mailbox_send;
    calls.mailbox_receive = &mailbox_receive;
    calls.clock = &read_clock;
    calls.spend = [](uint64_t cycles) { Processor::enter().spend(cycles); };
}

}  // namespace sunfleck::blackhole
