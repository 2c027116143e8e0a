#include "blackhole/chip/kernel_cpu.hpp"
#include "sim/zero_divisor.hpp"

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

KernelCpu::KernelCpu(const Home& home, const char* name, const char* title, unsigned number)
    : Cpu(home.core, name, home.addresses.make_stack(number)),
      window_(home.addresses.base()),
      tile_(home.tile),
      kind_(home.kind),
      number_(number),
      rare_(new Rare{name, title, home.addresses, home.output, home.severities, home.settings,
                     home.rank}) {}

KernelCpu::~KernelCpu() = default;

void KernelCpu::load(KernelCode code, const Start& start) {
    SUNFLECK_ASSERT(state() == State::kOff);
    rare_->code = std::move(code);
    library_ = rare_->code.library.get();
    library_->initialise_data(window_);
    code_start_ = library_->library().base();
    stack_limit_ = stack().bottom() + kStackForCalls;
    observers_ = start.observers;
    may_go_ahead_ = start.may_go_ahead;
    stamps_ = start.stamps;
    rare_->excused = start.excused;
    rare_->free_zone = start.free_zone;
    effort_.not_busy = rare_->loaded_at = start.time;
    Cpu::start([main = library_->library().symbol<bool()>("sunfleck_enter")] { run_kernel(main); },
               start.time);
}

// Most kernels stay within the allowance, and then the size of their globals is never looked up.
void KernelCpu::limit_stack(uint32_t private_bytes) {
    rare_->private_bytes = private_bytes;
    stack_limit_ = stack().top() - kStackAllowance;
}

void KernelCpu::judge_stack(uintptr_t deepest, uintptr_t site) {
    // Our own code must not overflow the stack: it might hold the heap's lock just then.
    const std::byte* const lowest = stack().bottom() + kStackForCalls;
    if (deepest < reinterpret_cast<uintptr_t>(lowest)) {
        stop_core(sim::Fault::Kind::kStackOverflow);
    }
    const size_t used = reinterpret_cast<uintptr_t>(rare_->kernel_frames) - deepest;
    const size_t globals = rare_->code.binary.writable_bytes();
    const size_t room = rare_->private_bytes - std::min<size_t>(globals, rare_->private_bytes);
    // The longer a kernel, the more temporaries of our headers lie on the host's stack.
    if (const size_t most = room + kStackAllowance + rare_->code.binary.instructions;
        used <= most) {
        stack_limit_ = rare_->kernel_frames - std::min<size_t>(most, rare_->kernel_frames - lowest);
        return;
    }
    stack_limit_ = lowest;
    report("stack-size", {.site = site},
           "the stack takes about {} bytes and the globals {}, and this CPU has {} for both", used,
           globals, rare_->private_bytes);
}

void KernelCpu::unload() {
    halt();
    now = site_ = spin_site_ = streak_ = 0;
    patience_ = kLeastPatience;
    charged_bits_ = kAllBits;
    is_in_batch_ = false;
    effort_ = {};
    tape_ = {.entries = tape_.entries};
    cancel_word_ = nullptr;
    observers_ = {};
    label_ = {};
    polling_ = {};
    rare_->code = {};
    rare_->printing = {};
    rare_->waypoint = nullptr;
    rare_->zero_divisor_at = 0;
    rare_->give_up.reset();
    rare_->task = {};
    rare_->warned.clear();
    rare_->texts.clear();
    poll_watch_ = {};
}

void KernelCpu::run_kernel(bool (*main)()) {
    running_now().rare_->kernel_frames = next_frame();
    const bool has_entry = running_now().run(main);
    KernelCpu& cpu = running_now();
    cpu.end_batch();
    cpu.settle();
    if (!has_entry) {
        cpu.fail("no-entry-point", "the source defines no void kernel_main()");
    }
    if (!cpu.rare_->printing.line.empty()) {
        cpu.print("\n");
    }
    if (const uintptr_t site = cpu.rare_->zero_divisor_at; site != 0) {
        cpu.report("divide-by-zero", {.site = site}, "an integer is divided by zero");
    }
    cpu.finish();
}

// A finding allocates, so it waits for the kernel's end.
bool KernelCpu::pass_division(ucontext_t& context) {
    if (rare_->severities.of("divide-by-zero") == report::Severity::kError) {
        return false;
    }
    rare_->zero_divisor_at = sim::finish_division(context);
    return rare_->zero_divisor_at != 0;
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
            rare_->output.lines.push_back({now, rare_->rank, rare_->name, std::exchange(line, {})});
            rare_->output.is_new = true;
        }
    }
}

UnlocatedFinding KernelCpu::describe(report::Rule rule, const Detail& detail,
                                     std::string message) const {
    UnlocatedFinding found{now, {.rule = rule, .message = std::move(message), .fix = detail.fix}};
    if (kind_ == TileKind::kTensix) {
        found.finding.cores = {rare_->rank};
    }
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
    if (std::ranges::count(rare_->excused, rule) != 0) {
        return;
    }
    settle();
    const report::Severity severity = rare_->severities.of(rule);
    if (severity == report::Severity::kError) {
        fail_formatted(rule, detail, format, values);
    }
    const std::pair key(rule, detail.site != 0 ? detail.site : site_);
    auto& warned = rare_->warned;
    if (severity != report::Severity::kOff &&
        std::find(warned.begin(), warned.end(), key) == warned.end()) {
        warned.push_back(key);
        rare_->output.findings.push_back(describe(rule, detail, fmt::vformat(format, values)));
        rare_->output.is_new = true;
        stop_debugger_at(rare_->output.findings.back(), severity);
    }
}

void KernelCpu::fail_formatted(report::Rule rule, const Detail& detail, fmt::string_view format,
                               fmt::format_args values) {
    settle();
    rare_->output.failure = describe(rule, detail, fmt::vformat(format, values));
    stop_debugger_at(*rare_->output.failure, report::Severity::kError);
    stop_core();
}

}  // namespace sunfleck::blackhole
