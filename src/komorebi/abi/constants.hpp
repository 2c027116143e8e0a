// Finds and evaluates the constants of a tokenized source.
#pragma once

#include <functional>

#include "komorebi/abi/tokens.hpp"
#include "sunfleck/abi.hpp"

namespace sunfleck::detail {

struct ConstantScan {
    abi::Constants sizes{};
    /// Names that expressions may use. Whatever is found is added.
    abi::Constants known{};
    /// Whether it is a HeaderError if this constant cannot be read; otherwise it is left out.
    std::function<bool(const std::string& name)> is_required = [](const std::string&) {
        return false;
    };
    /// Also take constants of any name and integer type, in functions too.
    bool takes_everything = false;

    /// What this source defines.
    abi::Constants read(const TokenizedSource& source);
};

/// See abi::struct_fields.
std::vector<std::string> fields_of(const TokenizedSource& source, const std::string& name);

}  // namespace sunfleck::detail
