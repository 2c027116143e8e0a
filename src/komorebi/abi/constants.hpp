// Finds and evaluates the constants of a tokenized source.
#pragma once

#include <functional>

#include "komorebi/abi/scopes.hpp"
#include "komorebi/abi/tokens.hpp"
#include "sunfleck/abi.hpp"

namespace sunfleck::detail {

struct ConstantScan {
    enum class Takes {
        kPlain,       ///< What abi::constants describes.
        kRequired,    ///< The required names, however they are declared.
        kEverything,  ///< Constants of any name and integer type, in functions too.
    };

    abi::Constants sizes{};
    /// Names that expressions may use, in whatever scope, if no source declares them.
    abi::Constants given{};
    /// Whether it is a HeaderError if this constant cannot be read; otherwise it is left out.
    std::function<bool(const std::string& name)> is_required = [](const std::string&) {
        return false;
    };
    Takes takes = Takes::kPlain;
    /// Takes what stands under an #if that cannot be decided. Of two values, the first counts.
    bool is_lenient = false;

    /// All that has been taken from any source so far.
    abi::Constants known{};
    Scopes scopes{};

    /// What this source defines.
    abi::Constants read(const TokenizedSource& source);
};

/// See abi::struct_fields.
std::vector<std::string> fields_of(const TokenizedSource& source, const std::string& name);

}  // namespace sunfleck::detail
