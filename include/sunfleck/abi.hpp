// Reads constants and structs from the headers that a program shares with its kernels.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "sunfleck/export.hpp"

namespace sunfleck::abi {

/// A header holds something that cannot be read without a compiler. The text has its line.
struct SUNFLECK_API HeaderError : std::invalid_argument {
    using std::invalid_argument::invalid_argument;
};

using Constants = std::map<std::string, uint32_t>;

/// Every `constexpr uint32_t k...`, object-like `#define KM*_*` and value of an unnamed enum.
/// Expressions may use `sizeof` of the types in `sizes`, and the names in `known`, which are not
/// returned. Throws HeaderError, and SourceNotFound.
SUNFLECK_API Constants constants(const std::vector<std::filesystem::path>& paths,
                                 const Constants& sizes = {}, const Constants& known = {});

/// The members of a struct of plain `uint32_t`, in order.
SUNFLECK_API std::vector<std::string> struct_fields(const std::filesystem::path& path,
                                                    const std::string& name);

/// `kHandlerOnlyOne = 1` gives "only_one". It may be a constant, a macro or an enumerator, in any
/// namespace or struct, and in a header beside this one that it includes. Other constants may be of
/// any kind. Throws HeaderError if there is no handler.
SUNFLECK_API Constants handlers(const std::filesystem::path& path);

/// The same for `kOverlayOnlyOne`.
SUNFLECK_API Constants overlays(const std::filesystem::path& path);

/// The runtime's own headers.
struct Headers {
    std::filesystem::path abi;
    std::filesystem::path core;
    /// km_command.hpp, km_group.hpp, km_port.hpp and km_broadcast.hpp.
    std::vector<std::filesystem::path> device;
    Constants constants;
};

SUNFLECK_API const Headers& headers();

}  // namespace sunfleck::abi
