// The value of a constant's expression.
#pragma once

#include <functional>
#include <span>

#include "komorebi/abi/tokens.hpp"
#include "sunfleck/abi.hpp"

namespace sunfleck::detail {

/// Thrown where it would take a compiler to be sure.
struct Unreadable {
    std::string why;
};

/// Gives the value of a name such as "a::kBase", or throws Unreadable.
using ValueOfName = std::function<uint32_t(const std::string& name)>;

/// In unsigned arithmetic that must stay within 32 bits. Throws Unreadable.
uint32_t evaluate(std::span<const Token> tokens, const abi::Constants& sizes,
                  const ValueOfName& value_of);

/// "kBase" of "a::kBase".
std::string unqualified(const std::string& name);

}  // namespace sunfleck::detail
