#include <cstring>

#include "komorebi/threads/running_thread.hpp"

namespace sunfleck::detail {

void ThreadPorts::connect(const std::vector<int>& owners, uint32_t noc) {
    for (const int owner : owners) {
        ports_.push_back({owner});
    }
    noc_ = noc;
}

bool ThreadPorts::Line::has_news(Cycles time) {
    for (; coming.next_time() <= time; coming.pop()) {
        message = coming.front();
    }
    return message.sequence != dealt_with;
}

void ThreadPorts::receive(const blackhole::X280::Mail& mail) {
    const uint32_t core = mail.address / km::detail::port_mail(1, false);
    if (!serves(core) || mail.words.size() != sizeof(kmx_message) / 4) {
        return;
    }
    Line& line =
        mail.address == km::detail::port_mail(core, true) ? ports_[core].tell : ports_[core].ask;
    line.coming.push(mail.time, {mail.words[0], {mail.words[1], mail.words[2], mail.words[3]}});
    // No core is so far behind, and a line that nobody looks at must not grow.
    constexpr Cycles kLongAgo = 1 << 18;
    line.has_news(mail.time - std::min(mail.time, kLongAgo));
    thread_.cpu(ports_[core].owner).wake(mail.time);
}

ThreadPorts::Port* ThreadPorts::own_port(const X280Cpu& cpu, int core) {
    return serves(core) && ports_[core].owner == static_cast<int>(cpu.number()) ? &ports_[core]
                                                                                : nullptr;
}

// The sequence number is read in the middle of the look. A new message takes another.
bool ThreadPorts::look(X280Cpu& cpu, Line& line) {
    const Cycles half =
        thread_.clock(blackhole::x280_costs::kMailboxLook - blackhole::x280_costs::kCall) / 2;
    cpu.spend(half);
    const bool has_news = line.has_news(cpu.now);
    if (has_news) {
        cpu.tell(&blackhole::Observer::took_from, thread_.tile, 0U);
        cpu.now += thread_.clock(blackhole::x280_costs::kMailboxLook);
    }
    cpu.now += half;
    return has_news;
}

void ThreadPorts::send(X280Cpu& cpu, int core, uint32_t address, const kmx_message& message) {
    const Dispatcher& dispatcher = thread_.dispatcher();
    cpu.spend(thread_.clock(blackhole::x280_costs::kNocWrite - blackhole::x280_costs::kCall));
    cpu.tell(&blackhole::Observer::gave_to, thread_.tile, 0U);
    thread_.around.dispatchers.device.card(thread_.island)
        .x280(thread_.cluster)
        .write(cpu.now, dispatcher.tile_of(dispatcher.ranks.first + core), address,
               std::bit_cast<std::array<uint32_t, 4>>(message), noc_);
    thread_.keep_pace(cpu);
}

int ThreadPorts::asked(X280Cpu& cpu, int core, Pointer message) {
    Port* const port = own_port(cpu, core);
    if (port == nullptr || !look(cpu, port->ask)) {
        return port == nullptr ? KMX_BAD : KMX_NONE;
    }
    cpu.store(message, port->ask.message);
    return KMX_OK;
}

int ThreadPorts::answer(X280Cpu& cpu, int core, uint32_t sequence, uint32_t a, uint32_t b,
                        uint32_t c) {
    Port* const port = own_port(cpu, core);
    if (port == nullptr || sequence == 0) {
        return KMX_BAD;
    }
    port->ask.dealt_with = sequence;
    send(cpu, core, SUNFLECK_KM_TALK(x280.answer), {sequence, {a, b, c}});
    return KMX_OK;
}

int ThreadPorts::told(X280Cpu& cpu, int core, Pointer message) {
    Port* const port = own_port(cpu, core);
    if (port == nullptr) {
        return KMX_BAD;
    }
    const bool has_looked = std::exchange(port->looked_at, cpu.site()) != 0;
    if (!look(cpu, port->tell)) {
        return KMX_NONE;
    }
    const uint32_t sequence = port->tell.message.sequence;
    if (const uint32_t seen = std::exchange(port->tell.dealt_with, sequence);
        has_looked && sequence > seen + 1) {
        cpu.report("tell-overwritten", {}, "tell {} of core {} is seen, and tell {} never was",
                   sequence, core, sequence - 1);
    }
    cpu.store(message, port->tell.message);
    return KMX_OK;
}

int ThreadPorts::tell(X280Cpu& cpu, int core, uint32_t a, uint32_t b, uint32_t c) {
    Port* const port = own_port(cpu, core);
    if (port == nullptr) {
        return KMX_BAD;
    }
    send(cpu, core, SUNFLECK_KM_TALK(x280.told), {++port->tells_sent, {a, b, c}});
    return KMX_OK;
}

void ThreadPorts::report_missed_tells(X280Cpu& cpu) {
    for (size_t core = 0; core < ports_.size(); ++core) {
        if (Port& port = ports_[core]; port.looked_at != 0 && port.tell.has_news(cpu.now)) {
            cpu.report("tell-missed", {.site = port.looked_at},
                       "tell {} of core {} came after the last look", port.tell.message.sequence,
                       core);
        }
    }
}

Cycles ThreadPorts::closes_at() const {
    const RunningThread& lead = thread_.lead();
    return lead.ports.is_in_run_
               ? std::min(lead.commands.latest_ends_at(), thread_.lead().interrupted_at())
               : 0;
}

int ThreadPorts::is_open(X280Cpu& cpu) {
    cpu.spend(thread_.clock(blackhole::x280_costs::kMailboxLook - blackhole::x280_costs::kCall));
    return cpu.now < closes_at() ? 1 : 0;
}

int ThreadPorts::run_with(X280Cpu& cpu, const char* call, Pointer command,
                          const ThreadCores::Task& task, Pointer event) {
    int status = ports_.empty() ? KMX_BAD : thread_.cores.await_team(cpu, call);
    if (status == KMX_OK) {
        ThreadCommands::Request request = thread_.commands.read(cpu, command);
        request.is_retried = true;
        status = thread_.commands.post(cpu, request, 0);
    }
    if (status == KMX_OK) {
        is_in_run_ = true;
        status = thread_.cores.run_everywhere(cpu, task);
        is_in_run_ = false;
    }
    return status != KMX_OK ? status : thread_.commands.finish_latest(cpu, UINT64_MAX, event, true);
}

int ThreadPorts::run(X280Cpu& cpu, Pointer command, Pointer function, uint64_t argument,
                     Pointer event) {
    return run_with(cpu, "kmx_port_run", command,
                    {ThreadCores::Task::Form::kClusterAndCore, function, argument}, event);
}

}  // namespace sunfleck::detail
