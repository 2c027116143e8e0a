#include "blackhole/chip/kernel_cpu.hpp"

#include <fmt/format.h>

#include <cstring>

namespace sunfleck::blackhole {
namespace {

/// Where on the stack the frame of the caller's next call will begin.
[[gnu::noinline]] const std::byte* next_frame() {
    return static_cast<const std::byte*>(__builtin_frame_address(0));
}

/// Inlined, two of these would share one reading of the thread pointer, although the fiber may have
/// moved to another thread between them.
[[gnu::noinline]] KernelCpu& running_now() { return KernelCpu::running(); }

}  // namespace

std::string text_of(const device::WaitLabel& label) {
    std::string text = label.text != nullptr ? label.text : "";
    for (const uint32_t number : {label.first, label.second}) {
        const size_t field = text.find("{}");
        if (const size_t group = text.find("{group}"); group < field) {
            text.replace(group, 7, fmt::format("({}, {})", number & 0xFFFF, number >> 16));
        } else if (field != std::string::npos) {
            text.replace(field, 2, fmt::to_string(number));
        }
    }
    return text;
}

KernelCpu::KernelCpu(const Home& home, const char* name, const char* title, unsigned number)
    : Cpu(home.core, name, home.addresses.make_stack(number)),
      window_(home.addresses.base()),
      tile_(home.tile),
      kind_(home.kind),
      rare_(new Rare{name, title, home.addresses, home.output, home.severities, home.settings}) {}

KernelCpu::~KernelCpu() = default;

void KernelCpu::load(KernelCode code, const Start& start) {
    SUNFLECK_ASSERT(state() == State::kOff);
    rare_->code = std::move(code);
    library_ = rare_->code.library.get();
    library_->initialise_data(window_);
    code_start_ = library_->library().base();
    observers_ = start.observers;
    may_go_ahead_ = start.may_go_ahead;
    stamps_ = start.stamps;
    effort_.not_busy = rare_->loaded_at = start.time;
    Cpu::start([main = library_->library().symbol<bool()>("sunfleck_enter")] { run_kernel(main); },
               start.time);
}

void KernelCpu::unload() {
    halt();
    now = site_ = spin_site_ = streak_ = 0;
    patience_ = kLeastPatience;
    effort_ = {};
    tape_ = {.entries = tape_.entries};
    cancel_word_ = nullptr;
    observers_ = {};
    label_ = {};
    polling_ = {};
    rare_->code = {};
    rare_->printing = {};
    rare_->waypoint = nullptr;
    rare_->give_up.reset();
    rare_->warned.clear();
    rare_->texts.clear();
    poll_watch_ = {};
}

void KernelCpu::run_kernel(bool (*main)()) {
    running_now().rare_->kernel_frames = next_frame();
    const bool has_entry = main();
    KernelCpu& cpu = running_now();
    cpu.settle();
    if (!has_entry) {
        cpu.fail("no-entry-point", "the source defines no void kernel_main()");
    }
    if (!cpu.rare_->printing.line.empty()) {
        cpu.print("\n");
    }
    cpu.finish();
}

char* KernelCpu::bytes_at(uintptr_t pointer, size_t bytes) {
    const auto address = static_cast<uint32_t>(pointer);
    if (const uint32_t room = rare_->addresses.room_at(address); room < bytes) {
        stop_core(address < device::kZerosAddress ? sim::Fault::Kind::kNullPointer
                                                  : sim::Fault::Kind::kBadAddress,
                  address + room);
    }
    return reinterpret_cast<char*>(window_ + address);
}

std::string_view KernelCpu::string_at(uintptr_t pointer, size_t most) {
    const size_t room = rare_->addresses.room_at(pointer);
    const size_t letters = strnlen(bytes_at(pointer, 0), std::min(most, room));
    return {bytes_at(pointer, std::min(letters + 1, most)), letters};
}

const char* KernelCpu::lasting_copy(const char* text) {
    constexpr size_t kLongest = 256;
    const std::string_view letters = string_at(reinterpret_cast<uintptr_t>(text), kLongest);
    return rare_->texts.emplace(letters).first->c_str();
}

std::string KernelCpu::wait_text() const {
    return wait().kind == kWaitSpin ? "memory to change, in a loop that spins on it"
                                    : text_of(label_);
}

void KernelCpu::await_activity(Cycles until, const device::WaitLabel& what) {
    if (polling_.since == kNever) {
        polling_.since = now;
        core().notify(now);
        set_observing(true);
        catch_up();
    } else if (polling_.changes_seen == core().changes()) {
        // Otherwise the condition yielded after it looked, and has to look again. One that reads
        // the clock is tried again after a small part of the time waited so far.
        constexpr Cycles kBackOff = 256;
        if (polling_.read_clock) {
            until = std::min(until, now + (now - polling_.since) / kBackOff);
        }
        label_ = what;
        park_on_activity({kWaitLabelled}, std::min(until, polling_.retry_at));
    }
    polling_ = {.since = polling_.since, .changes_seen = core().changes()};
}

void KernelCpu::end_polling() {
    set_observing(false);
    polling_ = {};
}

void KernelCpu::spin(uintptr_t loop_site, unsigned cycles) {
    settle();
    poll_watch_.end();
    if (spin_site_ == loop_site && spin_time_ == now) {
        // The loop has come round with nothing in between, and can end only when memory changes.
        park_on_activity({kWaitSpin});
    } else {
        core().notify(now);
        catch_up();
    }
    // No yield from here to the next turn, or a change could fall between the test and the park.
    now += cycles;
    spin_site_ = loop_site;
    spin_time_ = now;
}

void KernelCpu::yield_from_acting(bool is_private) {
    if (is_ahead()) {
        return settle();
    }
    const bool was_watching = poll_watch_.is_watching();
    poll_watch_.end();
    is_private && !was_watching ? yield_from_private_code() : yield();
}

void KernelCpu::yield_from_looking(const std::byte* state, bool is_private) {
    if (is_ahead()) {
        return settle();
    }
    if (!poll_watch_.is_watching()) {
        is_private ? yield_from_private_code() : yield();
        if (is_private || !poll_watch_.is_due()) {
            return;
        }
        poll_watch_.begin();
    }
    const std::span<const std::byte> all(state, rare_->kernel_frames);
    switch (poll_watch_.see(all)) {
        case PollWatch::Verdict::kWorks:
            return yield_from_acting(is_private);
        case PollWatch::Verdict::kPolls:
            spin_site_ = 0;
            park_on_activity({kWaitSpin});
            poll_watch_.begin();
            poll_watch_.see(all);
            break;
        default:
            break;
    }
    limit = private_limit = call_limit =
        0;  // Every block now calls, and nobody else runs in between.
}

void KernelCpu::note_give_up(std::string reason) {
    if (!rare_->give_up) {
        rare_->give_up.emplace(GiveUp{std::move(reason)}).backtrace.capture();
    }
}

// Another kernel's limit may come first and cancel this wait, although this wait is the cause.
void KernelCpu::note_cancellation() {
    if (!wait_is_idle()) {
        note_give_up("at the stop flag, waiting for " + wait_text());
    }
}

void KernelCpu::note_expiry() {
    if (!wait_has_label() || !label_.may_expire) {
        note_give_up("waiting for " + wait_text());
    }
}

void KernelCpu::print(std::string_view text) {
    constexpr size_t kLongestLine = 1 << 16;
    std::string& line = rare_->printing.line;
    for (const char letter : text) {
        if (letter != '\n') {
            line += letter;
        }
        if (letter == '\n' || line.size() == kLongestLine) {
            rare_->output.lines.push_back({now, tile_, rare_->name, std::exchange(line, {})});
            rare_->output.is_new = true;
        }
    }
}

UnlocatedFinding KernelCpu::describe(report::Rule rule, const Detail& detail,
                                     std::string message) const {
    UnlocatedFinding found{
        now, {.rule = rule, .message = std::move(message), .fix = detail.fix, .cores = {tile_}}};
    if (detail.site != 0) {
        found.add_site(title(), detail.site);
    } else {
        found.add_site(title(), sim::Backtrace{});
        found.backtraces[0].capture();
    }
    if (detail.earlier_site != 0) {
        found.add_site(detail.earlier_cpu->title(), detail.earlier_site, "earlier");
    }
    return found;
}

void KernelCpu::report_formatted(report::Rule rule, const Detail& detail, fmt::string_view format,
                                 fmt::format_args values) {
    settle();
    const report::Severity severity = rare_->severities.of(rule);
    if (severity == report::Severity::kError) {
        fail_formatted(rule, detail, format, values);
    }
    const std::pair key(rule, detail.site != 0 ? detail.site : site_);
    auto& warned = rare_->warned;
    if (severity == report::Severity::kWarning &&
        std::find(warned.begin(), warned.end(), key) == warned.end()) {
        warned.push_back(key);
        rare_->output.findings.push_back(describe(rule, detail, fmt::vformat(format, values)));
        rare_->output.is_new = true;
    }
}

void KernelCpu::fail_formatted(report::Rule rule, const Detail& detail, fmt::string_view format,
                               fmt::format_args values) {
    settle();
    rare_->output.failure = describe(rule, detail, fmt::vformat(format, values));
    stop_core();
}

}  // namespace sunfleck::blackhole
