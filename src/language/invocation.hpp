// A command line of `sunfleck c++`, sorted by what each word is for, with what its sources hold.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace sunfleck::language {

using Words = std::vector<std::string>;

struct Source {
    std::filesystem::path path;
    size_t place_in_link;  ///< its index in `link_words`
    /// It is named .asc, follows `-x asc`, or has a launch.
    bool is_ascendc = false;
    bool mentions_kernels = false;
    /// It includes Sunfleck's own C++ interface or templates, which need C++20.
    bool needs_cxx20 = false;
};

struct Invocation {
    enum class Goal : uint8_t { kLink, kObject, kAssembly, kSyntax, kPreprocess };

    /// Reads the sources, and the user's headers that they may include. A bad word of the card's
    /// compiler is kept in `refusal`.
    explicit Invocation(const Words& arguments);

    /// Whether the program has launches or is declared to be AscendC. Its kernels are then
    /// compiled once for each kind of core.
    bool is_ascendc() const;
    /// Otherwise one call of the host's compiler does it all.
    bool needs_driver() const { return is_ascendc() || has_original_catlass; }

    /// What each of the two kinds of command ends with, for Sunfleck's headers and library.
    Words own_includes() const;
    static Words own_link_words();

    Goal goal = Goal::kLink;
    std::optional<std::filesystem::path> output;
    std::vector<Source> sources;
    Words preprocessor_flags;
    Words dependency_flags;
    Words compiler_flags;  ///< for all steps
    Words link_words;      ///< inputs and libraries, in their order

    bool lists_dependencies = false;  ///< in place of the preprocessed text
    bool has_original_catlass = false;
    bool has_card_flags = false;
    bool auto_sync = true;
    std::string refusal;

private:
    /// Returns whether the word is one of the card's compiler.
    bool take_card_flag(const std::string& word, const std::string& value);
    void scan(Source& source) const;

    std::vector<std::filesystem::path> include_folders_;
};

/// What every compilation starts with, but for the standard. Stack probes keep a large array in a
/// kernel from leaping over the guard of its stack.
inline const Words kDefaultFlags{"-O2", "-gdwarf-4", "-g1", "-fstack-clash-protection"};

}  // namespace sunfleck::language
