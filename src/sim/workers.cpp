#include "sim/workers.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "base/assert.hpp"
#include "sim/crash_guard.hpp"

namespace sunfleck::sim {
namespace {

/// How often a waiter looks before it gives up its CPU.
constexpr unsigned kSpins = 4000;

base::Pause pause_between_rounds(unsigned tries) {
    return tries <= kSpins ? base::Pause::kSpin : base::Pause::kSleep;
}

/// Takes one position from either end of a share's range; -1 if it is empty.
int claim(std::atomic<uint32_t>& range, bool from_front) {
    uint32_t seen = range.load(std::memory_order_relaxed);
    while ((seen & 0xFFFF) < seen >> 16) {
        if (range.compare_exchange_weak(seen, from_front ? seen + 1 : seen - 0x10000)) {
            return static_cast<int>(from_front ? seen & 0xFFFF : (seen >> 16) - 1);
        }
    }
    return -1;
}

}  // namespace

Workers::Workers(unsigned count, size_t max_items, Job job)
    : count_(count),
      job_(std::move(job)),
      shares_(new Share[count]),
      sizes_(count),
      owners_(max_items) {
    for (size_t item = 0; item < max_items; ++item) {
        owners_[item] = item * count / max_items;
    }
    for (unsigned worker = 0; worker < count; ++worker) {
        shares_[worker].items.resize(max_items);
    }
}

Workers::~Workers() {
    if (threads_ == nullptr) {
        return;
    }
    if (process_ != getpid()) {  // A forked child has the handles but not the threads.
        [[maybe_unused]] auto* never_joined = threads_.release();
        return;
    }
    closing_ = true;
    ++round_.value;
    round_.wake();
    for (std::thread& thread : *threads_) {
        thread.join();
    }
}

// If the system has no room for a thread, the others steal its share.
void Workers::start_threads() {
    process_ = getpid();
    threads_ = std::make_unique<std::vector<std::thread>>();
    try {
        for (unsigned worker = 1; worker < count_; ++worker) {
            threads_->emplace_back(
                [this, worker, stack = CrashGuard::make_signal_stack()] { serve(worker, stack); });
        }
    } catch (const std::system_error&) {
        return;
    }
}

void Workers::run(std::span<const uint16_t> items) {
    SUNFLECK_DEBUG_ASSERT_THAT(items.size(), <=, owners_.size());
    if (threads_ == nullptr) {
        start_threads();
    }
    std::fill(sizes_.begin(), sizes_.end(), 0);
    for (const uint16_t item : items) {
        const unsigned worker = owners_[item];
        shares_[worker].items[sizes_[worker]++] = item;
    }
    unfinished_.store(items.size(), std::memory_order_relaxed);
    for (unsigned worker = 0; worker < count_; ++worker) {
        shares_[worker].range.store(sizes_[worker] << 16, std::memory_order_release);
    }
    ++round_.value;
    round_.wake();
    work(0);
    base::spin_until([&] { return unfinished_.load(std::memory_order_acquire) == 0; }, kSpins);
}

void Workers::serve(unsigned worker, const os::Mapping& signal_stack) {
    // Ctrl-C and the like belong to the program's own threads.
    sigset_t foreign;
    sigemptyset(&foreign);
    for (const int number : {SIGINT, SIGTERM, SIGALRM, SIGCHLD}) {
        sigaddset(&foreign, number);
    }
    pthread_sigmask(SIG_BLOCK, &foreign, nullptr);
    stack_t previous_stack{};
    CrashGuard::use_signal_stack(signal_stack, &previous_stack);

    for (uint32_t seen = 0; !closing_;) {
        seen =
            round_.wait_until([=](uint32_t round) { return round != seen; }, pause_between_rounds);
        work(worker);
    }
    sigaltstack(&previous_stack, nullptr);
}

void Workers::work(unsigned worker) {
    size_t done = 0;
    for (unsigned step = 0; step < count_; ++step) {
        Share& share = shares_[(worker + step) % count_];
        for (int position = 0; (position = claim(share.range, step == 0)) >= 0; ++done) {
            if (step != 0) {
                owners_[share.items[position]] = worker;
            }
            job_(share.items[position], worker);
        }
    }
    if (done != 0) {
        unfinished_.fetch_sub(done, std::memory_order_release);
    }
}

}  // namespace sunfleck::sim
