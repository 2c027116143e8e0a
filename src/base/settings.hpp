// Reads the settings of base/settings_table.hpp. Nothing outside base/ reads the environment.
//
// However a value arrives (a variable, a field, a keyword, a flag), it arrives as text and passes
// the one parser here. An empty variable counts as unset. Nothing is cached and nothing is locked:
// each read sees the environment as it is then, and is safe in a forked child.
#pragma once

#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/settings_table.hpp"
#include "sunfleck/export.hpp"

namespace sunfleck {
struct Settings;
}

namespace sunfleck::settings {

/// A row's name as a template argument, so that a wrong name does not compile.
struct Name {
    constexpr Name(const char* text) {
        while (index < std::size(kTable) && kTable[index].name != text) {
            ++index;
        }
    }
    size_t index = 0;
};

/// The settings of one device or one call: what the program gave, else the environment, else the
/// default. `Values()` has the last two alone and misses a keyword, so use a device's where there
/// is one. Whatever meets a bad value throws std::invalid_argument, naming the setting and what it
/// may be.
class Values {
public:
    Values() = default;
    /// Takes the fields that are set. Refuses a setting that `machine` does not heed, and checks
    /// the environment's value of each that it does.
    Values(const Settings& given, Machine machine);

    /// Puts a value in front of the environment's.
    void give(std::string_view name, std::string text);

    /// A copy that keeps today's values and never looks at the environment again. The machines get
    /// one, since their workers read it while the program may be changing its variables.
    Values pinned() const;

    /// The value, in the type of the row's kind.
    template <Name kName>
    auto get() const {
        static_assert(kName.index < std::size(kTable), "no such row in base/settings_table.hpp");
        const std::optional<Found> found = look_up(kName.index);
        return found ? read<kName.index>(*found) : read<kName.index>({default_of(kName.index), {}});
    }

    /// The same without the default: nothing, if nobody has set it.
    template <Name kName>
    auto find() const {
        static_assert(kName.index < std::size(kTable), "no such row in base/settings_table.hpp");
        const std::optional<Found> found = look_up(kName.index);
        return found ? std::optional(read<kName.index>(*found)) : std::nullopt;
    }

    /// For a message: how the value was set, such as "cxx", "SUNFLECK_CXX" or "CXX". Empty if not.
    template <Name kName>
    std::string_view spelling() const {
        return look_up(kName.index).value_or(Found{}).spelling;
    }

    /// For what walks the table: the value or default as text, unchecked, and its `spelling`.
    std::pair<std::string, std::string_view> text_of(const Row& row) const;

private:
    struct Found {
        std::string_view text;
        std::string_view spelling;  ///< Empty for the default.
    };

    std::optional<Found> look_up(size_t index) const;
    static std::string default_of(size_t index);
    /// Checks the text against the row. Returns its number, if it is of a kind that has one.
    static double parse(size_t index, Found found);

    template <size_t kIndex>
    static auto read(Found found) {
        [[maybe_unused]] const double number = parse(kIndex, found);
        if constexpr (kTable[kIndex].kind == Kind::kWhole) {
            return static_cast<uint32_t>(number);
        } else if constexpr (kTable[kIndex].kind == Kind::kNumber) {
            return number;
        } else if constexpr (kTable[kIndex].kind == Kind::kSwitch) {
            return number != 0;
        } else {
            return std::string(found.text);
        }
    }

    friend void check(std::string_view name, std::string_view text, std::string_view spelling);

    std::vector<std::pair<size_t, std::string>> given_;
    bool is_pinned_ = false;
};

/// Throws std::invalid_argument unless the setting may have this value. The message calls the
/// setting `spelling`, which is how the user wrote it: "--threads", say.
void check(std::string_view name, std::string_view text, std::string_view spelling);

/// kTable, for the Python extension.
SUNFLECK_API std::span<const Row> rows();

/// Of one of `rows()`: "SUNFLECK_THREADS".
SUNFLECK_API const char* variable_of(const Row& row);

/// "a whole number from 1 to 4096", "'card' or 'fast'", or empty if it may be any text.
SUNFLECK_API std::string allowed_values(const Row& row);

}  // namespace sunfleck::settings
