// Waiting on words in L1, and on the compute CPUs' mailbox.
#include "blackhole/tensix/calls.hpp"
#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

using device::Until;
using device::WaitEnd;
using device::WaitLabel;

void store_word(uint32_t local, uint32_t value) {
    Processor& cpu = Processor::enter();
    const uint32_t address = cpu.tensix.checked_word(cpu, local);
    cpu.now += costs::kL1Store;
    cpu.catch_up();
    cpu.tell(&Observer::storing_word, address, value);
    cpu.tensix.word(address) = value;
    cpu.tensix.notify_store(cpu.now);
}

uint32_t load_word(uint32_t local) {
    Processor& cpu = Processor::enter();
    const uint32_t address = cpu.tensix.checked_word(cpu, local);
    cpu.now += costs::kL1Load;
    cpu.catch_up();
    cpu.tell(&Observer::saw_word, address);
    return cpu.tensix.word(address);
}

WaitEnd await_word(uint32_t local, Until test, uint32_t value, uint64_t limit,
                   const WaitLabel& label) {
    Processor& cpu = Processor::enter();
    const uint32_t address = cpu.tensix.checked_word(cpu, local);
    const volatile uint32_t& word = cpu.tensix.word(address);
    cpu.catch_up();
    const WaitEnd outcome = cpu.await(
        cpu.tensix.wait_limit(cpu, limit), [&] { return passes(word, test, value); },
        [&](Cycles until) {
            cpu.set_label(cpu.label_at(&label));
            cpu.park_on_word({kWaitWord, address, test == Until::kEqual ? value : UINT32_MAX},
                             &word, until);
        });
    cpu.now += costs::kL1Load;
    outcome == WaitEnd::kReady ? cpu.tell(&Observer::awaited_word, address, test, value)
                               : cpu.tell(&Observer::saw_word, address);
    return outcome;
}

device::WordChange await_change(uint32_t local, uint32_t seen, uint64_t limit,
                                const WaitLabel& label) {
    Processor& cpu = Processor::enter();
    const uint32_t address = cpu.tensix.checked_word(cpu, local);
    const volatile uint32_t& word = cpu.tensix.word(address);
    cpu.catch_up();
    cpu.set_label(cpu.label_at(&label));
    const WaitEnd outcome = cpu.await(
        cpu.tensix.wait_limit(cpu, limit), [&] { return word != seen; },
        [&](Cycles until) { cpu.park_on_word({kWaitLabelled}, &word, until); });
    cpu.now += costs::kL1Load;
    cpu.tell(&Observer::saw_word, address);
    return {outcome, word};
}

void mailbox_send(uint32_t value) {
    Processor& cpu = Processor::enter_ahead();
    Mailbox& mailbox = cpu.tensix.mailbox;
    const char* const what = "math and pack to take the answers of its earlier waits";
    cpu.await({what}, [&] {
        return mailbox.sent - mailbox.received[0] < Mailbox::kDepth &&
               mailbox.sent - mailbox.received[1] < Mailbox::kDepth;
    });
    const uint32_t slot = mailbox.sent % Mailbox::kDepth;
    cpu.take_step({Step::Kind::kExchange, kMailStamps + 2 * slot, 2, costs::kMailbox},
                  {kWaitLabelled}, what);
    mailbox.slots[slot] = value;
    ++mailbox.sent;
    cpu.tell(&Observer::sent_mail, slot);
    for (const Role role : {Role::kMath, Role::kPack}) {
        if (Processor& receiver = cpu.tensix.cpu(role); receiver.wait().kind == kWaitMailbox) {
            receiver.wake(cpu.now);
        }
    }
}

uint32_t mailbox_receive() {
    Processor& cpu = Processor::enter_ahead();
    Mailbox& mailbox = cpu.tensix.mailbox;
    const uint32_t receiver = cpu.role == Role::kPack ? 1 : 0;
    uint32_t& received = mailbox.received[receiver];
    while (received == mailbox.sent) {
        cpu.park_for_sibling({kWaitMailbox});
    }
    const uint32_t slot = received % Mailbox::kDepth;
    cpu.take_step({Step::Kind::kExchange, kMailStamps + 2 * slot + receiver, 1, costs::kMailbox},
                  {kWaitMailbox});
    const bool was_full = mailbox.sent - received++ == Mailbox::kDepth;
    if (Processor& unpack = cpu.tensix.cpu(Role::kUnpack);
        was_full && unpack.wait().kind == kWaitLabelled) {
        unpack.wake(unpack.now);
    }
    cpu.tell(&Observer::got_mail, slot);
    return mailbox.slots[slot];
}

}  // namespace

void add_word_calls(device::CommonCalls& calls) {
    calls.store_word = &store_word;
    calls.load_word = &load_word;
    calls.await_word = &await_word;
    calls.await_change = &await_change;
    calls.cancel_waits_by = [](uint32_t local) {
        Processor& cpu = Processor::enter();
        cpu.tensix.set_cancel_word(cpu, local);
    };
    calls.mailbox_send = &mailbox_send;
    calls.mailbox_receive = &mailbox_receive;
}

}  // namespace sunfleck::blackhole
