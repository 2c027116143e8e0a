#include "base/assert.hpp"

#include <fmt/format.h>

namespace sunfleck::base {

void fail_assertion(const char* claim, const char* file, int line, const std::string& values) {
    throw InternalError(fmt::format("a bug in Sunfleck, not in your program: {}:{} expects {}{}",
                                    file, line, claim, values));
}

void fail_comparison(const char* claim, const char* file, int line, long double left,
                     long double right) {
    fail_assertion(claim, file, line, fmt::format(", and has {} and {}", left, right));
}

}  // namespace sunfleck::base
