// Stacks, and switching between them without the operating system.
#pragma once

#include <cstddef>

#include "base/os/mapping.hpp"

#if defined(__SANITIZE_ADDRESS__)
#define SUNFLECK_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SUNFLECK_ASAN 1
#endif
#endif

extern "C" void sunfleck_switch_stack(void** save, void* resume);

namespace sunfleck::sim {

/// A stack with a guard on either side.
class Stack {
public:
    static constexpr size_t kBytes = 256 << 10;
    static constexpr size_t kGuardBytes = 64 << 10;

    /// Stacks with different numbers start in different sets of the cache. The number also decides
    /// how deep a kernel gets before it overflows, so it must be the same in every run.
    explicit Stack(size_t number);
    /// In kBytes of memory that has holes round it.
    Stack(os::Mapping memory, size_t number);
    Stack(Stack&&) = default;
    ~Stack();

    std::byte* bottom() const { return bottom_; }
    std::byte* top() const { return top_; }
    /// Whether it is in the guard that the stack grows towards.
    bool guards(const void* address) const {
        return address >= bottom() - kGuardBytes && address < bottom();
    }

private:
    os::Mapping memory_;
    std::byte* bottom_;
    std::byte* top_;
};

/// Where a suspended fiber, or a thread that entered one, goes on.
class Context {
public:
    using Entry = void (*)(void* argument);

    /// The next switch here calls `entry`, which must call `entered()` first and never return.
    /// Whatever was on the stack is abandoned.
    void prepare(const Stack& stack, Entry entry, void* argument);
    /// Of a suspended fiber: where the switch has left its registers.
    void* const& stack_pointer() const { return stack_pointer_; }

#ifdef SUNFLECK_ASAN
    void switch_to(Context& next);
    void entered();

private:
    Context* resumed_from_ = nullptr;
    const void* bottom_ = nullptr;
    size_t bytes_ = 0;
#else
    /// Suspends the caller into this context and resumes `next`.
    void switch_to(Context& next) { sunfleck_switch_stack(&stack_pointer_, next.stack_pointer_); }
    void entered() {}

private:
#endif
    void* stack_pointer_ = nullptr;
};

}  // namespace sunfleck::sim
