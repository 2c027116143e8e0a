#include "base/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "base/assert.hpp"
#include "base/os/process.hpp"
#include "sunfleck/settings.hpp"

namespace sunfleck::settings {
namespace {

/// Each row's variable. They are spelt at compile time, since matmul reads one on every call.
constexpr auto kVariables = [] {
    std::array<std::array<char, 48>, std::size(kTable)> variables{};
    for (size_t index = 0; index < variables.size(); ++index) {
        constexpr std::string_view kPrefix = "SUNFLECK_";
        size_t length = 0;
        for (const std::string_view part : {kPrefix, kTable[index].name}) {
            for (const char letter : part) {
                const bool is_lower = letter >= 'a' && letter <= 'z';
                variables[index][length++] =
                    is_lower ? static_cast<char>(letter - 'a' + 'A') : letter;
            }
        }
        variables[index][length] = '\0';
    }
    return variables;
}();

/// Null if the variable is unset or empty.
const char* environment(const char* variable) {
    const char* text = variable != nullptr ? std::getenv(variable) : nullptr;
    return text != nullptr && *text != '\0' ? text : nullptr;
}

size_t index_named(std::string_view name) {
    std::vector<std::string_view> names;
    for (size_t index = 0; index < std::size(kTable); ++index) {
        if (kTable[index].name == name) {
            return index;
        }
        if (kTable[index].reach == Reach::kEveryWay) {
            names.push_back(kTable[index].name);
        }
    }
    throw std::invalid_argument(
        fmt::format("there is no setting '{}'; there are {}", name, fmt::join(names, ", ")));
}

std::vector<std::string_view> choices_of(const Row& row) {
    std::vector<std::string_view> choices;
    for (size_t start = 0; start < row.choices.size(); start += choices.back().size() + 1) {
        choices.push_back(row.choices.substr(start, row.choices.find(' ', start) - start));
    }
    return choices;
}

/// NaN if the text is not one number.
double number_in(std::string_view text) {
    uint32_t whole = 0;
    const char* const last = text.data() + text.size();
    if (const auto [end, error] = std::from_chars(text.data(), last, whole);
        error == std::errc() && end == last) {
        return whole;
    }
    // In the C locale, since the program's may want a decimal comma.
    const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    const std::string terminated(text);
    char* end = nullptr;
    const double number = strtod_l(terminated.c_str(), &end, plain);
    freelocale(plain);
    return !text.empty() && end == terminated.c_str() + text.size() ? number : NAN;
}

[[noreturn, gnu::cold]] void refuse_value(const Row& row, std::string_view text,
                                          std::string_view spelling) {
    throw std::invalid_argument(
        fmt::format("the setting {} is '{}'; it must be {}", spelling, text, allowed_values(row)));
}

/// The fields of `Settings` and its `by_name`, as names and texts.
std::vector<std::pair<std::string_view, std::string>> texts_of(const Settings& given) {
    std::vector<std::pair<std::string_view, std::string>> texts(given.by_name.begin(),
                                                                given.by_name.end());
    const auto add = [&]<class T>(const char* name, const std::optional<T>& field) {
        if (!field) {
            return;
        }
        if (given.by_name.contains(name)) {
            throw std::invalid_argument(fmt::format(
                "the setting {} is given both as a field and in by_name; give it once", name));
        }
        if constexpr (std::is_arithmetic_v<T>) {
            texts.emplace_back(name, fmt::to_string(+*field));
        } else {
            texts.emplace_back(name, *field);
        }
    };
    add("threads", given.threads);
    add("numerics", given.numerics);
    add("cache", given.cache);
    add("cache_mb", given.cache_mb);
    add("cxx", given.cxx);
    add("wall_limit", given.wall_limit);
    add("isa", given.isa);
    add("horizon", given.horizon);
    add("check", given.check);
    add("schedule", given.schedule);
    add("rules", given.rules);
    return texts;
}

}  // namespace

std::string default_threads() { return fmt::to_string(os::available_cpus()); }

std::string default_cache() {
    namespace fs = std::filesystem;
    if (const char* caches = environment("XDG_CACHE_HOME")) {
        return fs::path(caches) / "sunfleck";
    }
    const char* home = environment("HOME");
    return home != nullptr ? fs::path(home) / ".cache/sunfleck" : fs::temp_directory_path();
}

Values::Values(const Settings& given, Machine machine) {
    for (auto& [name, text] : texts_of(given)) {
        if ((kTable[index_named(name)].machines & machine) == 0) {
            throw std::invalid_argument(
                fmt::format("the setting {} means nothing to the {}; leave it out", name,
                            machine == kBlackhole ? "Blackhole card"
                            : machine == kAscend  ? "Ascend core"
                                                  : "host"));
        }
        give(name, std::move(text));
    }
    for (size_t index = 0; index < std::size(kTable); ++index) {
        const std::optional<Found> found = look_up(index);
        // The others, such as the profile's, are read only when they are needed.
        if (found && (kTable[index].machines & machine) != 0 &&
            kTable[index].reach == Reach::kEveryWay) {
            parse(index, *found);
        }
    }
}

void Values::give(std::string_view name, std::string text) {
    const size_t index = index_named(name);
    if (kTable[index].reach != Reach::kEveryWay) {
        throw std::invalid_argument(
            fmt::format("the setting {} is for a whole process; set the variable {}", name,
                        kVariables[index].data()));
    }
    parse(index, {text, name});
    std::erase_if(given_, [&](const auto& earlier) { return earlier.first == index; });
    given_.emplace_back(index, std::move(text));
}

Values Values::pinned() const {
    Values copy;
    copy.is_pinned_ = true;
    for (size_t index = 0; index < std::size(kTable); ++index) {
        if (const std::optional<Found> found = look_up(index)) {
            copy.given_.emplace_back(index, found->text);
        }
    }
    return copy;
}

std::pair<std::string, std::string_view> Values::text_of(const Row& row) const {
    const size_t index = index_named(row.name);
    const std::optional<Found> found = look_up(index);
    return {found ? std::string(found->text) : default_of(index), found.value_or(Found{}).spelling};
}

std::optional<Values::Found> Values::look_up(size_t index) const {
    for (const auto& [given_index, text] : given_) {
        if (given_index == index) {
            return Found{text, kTable[index].name};
        }
    }
    if (is_pinned_) {
        return std::nullopt;
    }
    for (const char* variable : {kVariables[index].data(), kTable[index].second_variable}) {
        if (const char* text = environment(variable)) {
            return Found{text, variable};
        }
    }
    return std::nullopt;
}

std::string Values::default_of(size_t index) {
    const Row& row = kTable[index];
    return row.find_default != nullptr ? row.find_default() : std::string(row.otherwise);
}

double Values::parse(size_t index, Found found) {
    const Row& row = kTable[index];
    if (row.kind == Kind::kText || row.kind == Kind::kPath) {
        const std::vector<std::string_view> choices = choices_of(row);
        const bool is_unset = found.spelling.empty() && found.text.empty();
        if (!choices.empty() && !is_unset &&
            std::find(choices.begin(), choices.end(), found.text) == choices.end()) {
            refuse_value(row, found.text, found.spelling);
        }
        return 0;
    }
    const double number = number_in(found.text);
    const double most = row.kind == Kind::kSwitch ? 1 : row.most;
    if (!(number >= row.least && number <= most) ||
        (row.kind != Kind::kNumber && number != static_cast<uint32_t>(number))) {
        refuse_value(row, found.text, found.spelling);
    }
    return number;
}

void check(std::string_view name, std::string_view text, std::string_view spelling) {
    Values::parse(index_named(name), {text, spelling});
}

std::span<const Row> rows() { return kTable; }

const char* variable_of(const Row& row) { return kVariables[index_named(row.name)].data(); }

std::string allowed_values(const Row& row) {
    switch (row.kind) {
        case Kind::kWhole:
            return fmt::format("a whole number from {:.10g} to {:.10g}", row.least, row.most);
        case Kind::kNumber:
            return fmt::format("a number from {:.10g} to {:.10g}", row.least, row.most);
        case Kind::kSwitch:
            return "0 or 1";
        case Kind::kText:
        case Kind::kPath:
            break;
    }
    const std::vector<std::string_view> choices = choices_of(row);
    if (choices.empty()) {
        return "";
    }
    SUNFLECK_ASSERT_THAT(choices.size(), >, 1U);
    return fmt::format("'{}' or '{}'", fmt::join(choices.begin(), choices.end() - 1, "', '"),
                       choices.back());
}

}  // namespace sunfleck::settings
