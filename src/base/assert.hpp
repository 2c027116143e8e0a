// Checks of Sunfleck's own invariants. A user's mistake is never one of these: it breaks a rule.
#pragma once

#include <stdexcept>
#include <string>

namespace sunfleck {

/// A bug in Sunfleck. On a kernel's fiber it ends the run like any other fault.
struct InternalError : std::logic_error {
    using std::logic_error::logic_error;
};

namespace base {

/// Throws InternalError. `values` may be empty.
[[noreturn, gnu::cold]] void fail_assertion(const char* claim, const char* file, int line,
                                            const std::string& values = {});
[[noreturn, gnu::cold]] void fail_comparison(const char* claim, const char* file, int line,
                                             long double left, long double right);

}  // namespace base
}  // namespace sunfleck

#define SUNFLECK_ASSERT(claim)      \
    (__builtin_expect(!!(claim), 1) \
         ? void()                   \
         : ::sunfleck::base::fail_assertion(#claim, __FILE__, __LINE__))

/// Compares two numbers, and shows both if it fails: SUNFLECK_ASSERT_THAT(index, <, size). A
/// failure evaluates them again.
#define SUNFLECK_ASSERT_THAT(left, op, right)                                                      \
    (__builtin_expect((left)op(right), 1)                                                          \
         ? void()                                                                                  \
         : ::sunfleck::base::fail_comparison(#left " " #op " " #right, __FILE__, __LINE__, (left), \
                                             (right)))

// For what runs once for each packet or tile. Only builds without NDEBUG, such as the sanitized
// one, check these.
#ifdef NDEBUG
#define SUNFLECK_DEBUG_ASSERT(claim) (false ? SUNFLECK_ASSERT(claim) : void())
#define SUNFLECK_DEBUG_ASSERT_THAT(left, op, right) \
    (false ? SUNFLECK_ASSERT_THAT(left, op, right) : void())
#else
#define SUNFLECK_DEBUG_ASSERT SUNFLECK_ASSERT
#define SUNFLECK_DEBUG_ASSERT_THAT SUNFLECK_ASSERT_THAT
#endif
