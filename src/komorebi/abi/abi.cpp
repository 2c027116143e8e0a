#include "sunfleck/abi.hpp"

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
    ConstantScan scan;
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

static Constants named_by(const std::filesystem::path& path, std::string_view prefix) {
    const auto is_named = [&](const std::string& name) {
        return name.starts_with(prefix) && std::isupper(name[prefix.size()]) != 0;
    };
    const detail::TokenizedSource source = tokenize_file(path);
    ConstantScan scan{.is_required = is_named};
    Constants found;
    try {
        found = scan.read(source);
    } catch (const HeaderError&) {  // Few headers need the runtime's constants, which cost time.
        scan.known = headers().constants;
        found = scan.read(source);
    }
    Constants named;
    for (const auto& [name, value] : found) {
        if (is_named(name)) {
            named[snake_case(std::string_view(name).substr(prefix.size()))] = value;
        }
    }
    return named;
}

Constants handlers(const std::filesystem::path& path) { return named_by(path, "kHandler"); }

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
