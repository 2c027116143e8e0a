#include "blackhole/tensix/processor.hpp"

#include <cstdarg>
#include <cstdio>

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

std::string pages_text(uint32_t pages, const char* adjective) {
    return std::to_string(pages) + adjective + (pages == 1 ? " page" : " pages");
}

std::string buffer_text(const CircularBuffer& buffer, uint32_t index) {
    return " in buffer " + std::to_string(index) + ", which holds " +
           std::to_string(buffer.filled()) + " of " + std::to_string(buffer.pages);
}

}  // namespace

std::string text_of(const device::WaitLabel& label) {
    std::string text = label.text != nullptr ? label.text : "";
    for (const uint32_t number : {label.first, label.second}) {
        const size_t field = text.find("{}");
        if (const size_t group = text.find("{group}"); group < field) {
            text.replace(
                group, 7,
                "(" + std::to_string(number & 0xFFFF) + ", " + std::to_string(number >> 16) + ")");
        } else if (field != std::string::npos) {
            text.replace(field, 2, std::to_string(number));
        }
    }
    return text;
}

Processor::Processor(Tensix& core, Role cpu_role)
    : Cpu(core, kRoleNames[static_cast<int>(cpu_role)],
          core.index * kRoles + static_cast<unsigned>(cpu_role)),
      tensix(core),
      role(cpu_role) {
    static_assert(offsetof(engine::Clock, view) == device::kViewOffset);
    view = &own_view;
}

void Processor::reset() {
    halt();
    interruptible = label_is_for_space = label.may_expire = false;
    polling = {};
    now = unit_done = operations = site = spin_site = 0;
    transfers = {};
    give_up.reset();
    waypoint = nullptr;
    printing = {};
    warned_.clear();
}

void Processor::finish() {
    if (!printing.line.empty()) {
        print("\n");
    }
    for (const UnfencedRanges* ranges : {&transfers.read_targets, &transfers.write_sources}) {
        if (const UnfencedRanges::Range* transfer = ranges->any();
            transfer != nullptr && !stop_requested()) {
            Warning warning{"transfer-outstanding",
                            "the kernel returned with no barrier after this transfer",
                            "end with noc_async_read_barrier() or noc_async_write_barrier()",
                            tensix.index,
                            role,
                            now};
            warning.backtrace.push(transfer->site);
            tensix.output().warnings.push_back(std::move(warning));
        }
    }
}

bool Processor::stop_requested() const { return tensix.stop_requested(); }

void Processor::note_give_up(std::string reason) {
    if (give_up == nullptr) {
        give_up = std::make_unique<GiveUp>(GiveUp{std::move(reason)});
        give_up->backtrace.capture();
    }
}

void Processor::note_stop() {
    if (!label.is_idle || (wait().kind != kWaitWord && wait().kind != kWaitLabelled)) {
        note_give_up("at the stop flag, waiting for " + wait_text());
    }
}

std::string Processor::wait_text() const {
    const auto [kind, object, amount] = wait();
    switch (kind) {
        case kWaitPages:
            return pages_text(amount, "") + buffer_text(*tensix.find_buffer(object), object);
        case kWaitSpace:
            return label_is_for_space ? text_of(label)
                                      : pages_text(amount, " free") +
                                            buffer_text(*tensix.find_buffer(object), object);
        case kWaitBarrier:
            return (object & device::kReadsLanded) != 0 ? "its reads to land"
                                                        : "its writes to be acknowledged";
        case kWaitNetwork:
            return "the NoC to take another transfer";
        case kWaitWord:
            return label.is_idle ? text_of(label)
                                 : text_of(label) + " (the word holds " +
                                       std::to_string(tensix.word(object)) + ")";
        case kWaitMailbox:
            return "the answer of unpack's wait";
        case kWaitSpin:
            return "memory to change, in a loop that spins on it";
        default:
            return text_of(label);
    }
}

void Processor::warn(const char* rule, Call other, const char* fix, const char* format, ...) {
    const std::pair key(rule, site);
    if (std::find(warned_.begin(), warned_.end(), key) != warned_.end()) {
        return;
    }
    warned_.push_back(key);
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    Warning warning{rule, message, fix, tensix.index, role, now, {}, other.site, other.role};
    warning.backtrace.capture();
    tensix.output().warnings.push_back(std::move(warning));
}

void Processor::print(std::string_view text) {
    constexpr size_t kLongestLine = 1 << 16;
    for (const char letter : text) {
        if (letter != '\n') {
            printing.line += letter;
        }
        if (letter == '\n' || printing.line.size() == kLongestLine) {
            tensix.output().lines.push_back({now, tensix.index, role, std::move(printing.line)});
            printing.line.clear();
        }
    }
}

}  // namespace sunfleck::blackhole
