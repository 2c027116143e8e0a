#include "sunfleck/abi.hpp"

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "base/os/files.hpp"
#include "komorebi/abi/constants.hpp"
#include "sunfleck/settings.hpp"

namespace sunfleck::abi {
namespace {

using detail::ConstantScan;
using detail::tokenize_file;

/// "OnlyOne" gives "only_one", and "READ" gives "read".
std::string snake_case(std::string_view name) {
    std::string text;
    for (size_t index = 0; index < name.size(); ++index) {
        const bool starts_word = index > 0 && std::isupper(name[index]) != 0 &&
                                 name[index - 1] != '_' &&
                                 (std::isupper(name[index - 1]) == 0 ||
                                  (index + 1 < name.size() && std::islower(name[index + 1]) != 0));
        text += starts_word ? "_" : "";
        text += static_cast<char>(std::tolower(name[index]));
    }
    return text;
}

bool has_prefix(const std::string& name, std::string_view prefix) {
    return name.starts_with(prefix) &&
           std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0;
}

Headers read_headers() {
    const std::filesystem::path root = os::installation_prefix() / "device/komorebi";
    Headers headers{.abi = root / "abi/km_abi.h", .core = root / "device/km_core.hpp"};
    for (const char* name : {"km_command.hpp", "km_group.hpp", "km_port.hpp", "km_broadcast.hpp"}) {
        headers.device.push_back(root / "device" / name);
    }
    std::set<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(root / "device")) {
        if (entry.is_regular_file()) {
            files.insert(entry);
        }
    }
    ConstantScan scan{.is_lenient = true};
    scan.read(tokenize_file(headers.abi));
    for (const std::filesystem::path& file : files) {
        scan.read(tokenize_file(file));
    }
    headers.constants = std::move(scan.known);
    headers.constants.erase("kMover");  // It differs between the movers.
    return headers;
}

}  // namespace

Constants constants(const std::vector<std::filesystem::path>& paths, const Constants& sizes,
                    const Constants& known) {
    ConstantScan scan{sizes, known, [](const std::string&) { return true; }};
    Constants all;
    for (const std::filesystem::path& path : paths) {
        for (const auto& [name, value] : scan.read(tokenize_file(path))) {
            all[name] = value;
        }
    }
    return all;
}

std::vector<std::string> struct_fields(const std::filesystem::path& path, const std::string& name) {
    return detail::fields_of(tokenize_file(path), name);
}

/// A name that the scan has passed by, in a template, a function or a macro, is not left out in
/// silence.
static void refuse_unread(const detail::TokenizedSource& source, std::string_view prefix,
                          const Constants& found) {
    const auto refuse = [&](const detail::Token& token) {
        throw HeaderError(
            fmt::format("{}: cannot read {}: declare it as a constexpr uint32_t or in an enum, and "
                        "outside any macro, template or function",
                        source.place_of(token), token.text));
    };
    const auto is_unread = [&](const std::string& name) {
        return has_prefix(name, prefix) && !found.contains(name) &&
               !headers().constants.contains(name);
    };
    for (size_t index = 0; index < source.tokens.size(); ++index) {
        const bool gets_value = source.at(index + 1) == "=" && source.at(index + 2) != "=";
        if ((gets_value || !source.lacks_an_include) && is_unread(source.at(index))) {
            refuse(source.tokens[index]);
        }
    }
    for (const detail::Token& token : source.in_macro_functions) {
        if (token.text == prefix || (!source.lacks_an_include && is_unread(token.text))) {
            refuse(token);
        }
    }
}

static Constants named_by(const std::filesystem::path& path, std::string_view prefix) {
    const detail::TokenizedSource source = tokenize_file(path, detail::Includes::kFollowed);
    const auto read = [&](const Constants& given) {
        return ConstantScan{
            .given = given,
            .is_required = [&](const std::string& name) { return has_prefix(name, prefix); },
            .takes = ConstantScan::Takes::kRequired}
            .read(source);
    };
    Constants found;
    try {
        found = read({});
    } catch (const HeaderError&) {  // Few headers need the runtime's constants, which cost time.
        found = read(headers().constants);
    }
    refuse_unread(source, prefix, found);
    Constants named;
    for (const auto& [name, value] : found) {
        const std::string key = snake_case(std::string_view(name).substr(prefix.size()));
        if (named.try_emplace(key, value).first->second != value) {
            throw HeaderError(fmt::format("{}: {} and another constant are both called '{}'",
                                          source.path, name, key));
        }
    }
    return named;
}

Constants handlers(const std::filesystem::path& path) {
    Constants found = named_by(path, "kHandler");
    if (found.empty()) {
        throw HeaderError(path.string() +
                          " has no handler, such as `constexpr uint32_t kHandlerAdd = 1;`. Name "
                          "them so, or give a dict");
    }
    return found;
}

Constants overlays(const std::filesystem::path& path) { return named_by(path, "kOverlay"); }

const Headers& headers() {
    if (follows_later_release()) {
        static const Headers later = read_headers();
        return later;
    }
    static const Headers first = read_headers();
    return first;
}

}  // namespace sunfleck::abi
