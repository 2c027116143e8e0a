#include "jit/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <optional>
#include <sstream>
#include <system_error>
#include <utility>
#include <vector>

#include "base/os/files.hpp"
#include "jit/fixes.hpp"

namespace sunfleck::jit {
namespace {

constexpr size_t kMostNotes = 8;
constexpr size_t kMostErrors = 5;
constexpr size_t kLongestRemark = 300;

/// A line such as `file:12:5: note: text`.
struct Remark {
    enum class Kind : uint8_t { kError, kWarning, kNote, kInstantiation, kInclusion };

    Kind kind;
    std::string file;
    size_t line;
    std::string place;  ///< all before `text`
    std::string text;
    std::string quote;  ///< the lines below it, which show the source
};

/// An error, with its notes and the instantiations that led to it, the innermost first.
struct Complaint {
    Remark error;
    std::vector<Remark> notes;
    std::vector<Remark> instantiations;
    std::vector<Remark> inclusions;
};

std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
        lines.push_back(line.substr(0, line.find_last_not_of('\r') + 1));
    }
    return lines;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

std::optional<Remark> remark_in(const std::string& line) {
    using Kind = Remark::Kind;
    size_t mark = std::string::npos;
    Kind kind{};
    for (const auto& [start, its_kind] : {std::pair{": error: ", Kind::kError},
                                          {": fatal error: ", Kind::kError},
                                          {": warning: ", Kind::kWarning},
                                          {": note: ", Kind::kNote},
                                          {":   ", Kind::kInstantiation}}) {
        if (const size_t found = line.find(start); found < mark) {
            mark = found;
            kind = its_kind;
        }
    }
    if (mark == std::string::npos || mark == 0) {
        return std::nullopt;
    }
    const size_t colon = line.find(':', line.find_last_not_of(":0123456789", mark));
    size_t number = 0;
    if (colon >= mark ||
        std::from_chars(line.data() + colon + 1, line.data() + mark, number).ec != std::errc()) {
        return std::nullopt;
    }
    std::string text = line.substr(mark + 2);
    if (text.starts_with("note: in ") || text.starts_with("note: while ")) {
        kind = Kind::kInstantiation;
    }
    return Remark{kind, line.substr(0, colon), number, line.substr(0, mark), std::move(text), ""};
}

std::optional<Remark> inclusion_in(const std::string& line) {
    for (const std::string_view start : {"In file included from ", "                 from "}) {
        if (line.starts_with(start)) {
            std::optional<Remark> remark =
                remark_in(line.substr(start.size(), line.size() - start.size() - 1) + ": note: ");
            if (remark) {
                remark->kind = Remark::Kind::kInclusion;
            }
            return remark;
        }
    }
    return std::nullopt;
}

bool is_caret_line(std::string_view line) {
    return line.find_first_not_of(" ~^") == line.npos && line.find('^') != line.npos;
}

bool is_scenery(std::string_view line) {
    return line.starts_with("In file included from") ||
           line.starts_with("compilation terminated") || line.ends_with(" generated.") ||
           line.starts_with("fatal error: too many errors") ||
           (line.ends_with(':') && has_any(line, {": In ", ": At "}));
}

struct Parsed {
    std::vector<Remark> remarks;
    std::string other_text;
};

Parsed parsed(std::string_view output) {
    Parsed result;
    const std::vector<std::string> lines = lines_of(std::string(output));
    bool is_below_remark = false;
    for (size_t index = 0; index < lines.size(); ++index) {
        const std::string& line = lines[index];
        if (std::optional<Remark> inclusion = inclusion_in(line)) {
            result.remarks.push_back(std::move(*inclusion));
            is_below_remark = false;
            continue;
        }
        // clang++ 14 does not indent the source that it quotes.
        const bool is_indented = line.starts_with(' ') || is_caret_line(line) ||
                                 (index + 1 < lines.size() && is_caret_line(lines[index + 1]));
        if (is_indented) {
            if (is_below_remark) {
                result.remarks.back().quote += line + '\n';
            }
            continue;
        }
        std::optional<Remark> remark = remark_in(line);
        is_below_remark = remark.has_value();
        if (remark) {
            result.remarks.push_back(std::move(*remark));
        } else if (!is_scenery(line)) {
            result.other_text += line + '\n';
        }
    }
    return result;
}

// g++ lists the instantiations before their error, and clang++ after it, as notes.
std::vector<Complaint> complaints_in(const std::vector<Remark>& remarks) {
    using Kind = Remark::Kind;
    std::vector<Complaint> complaints;
    std::vector<Remark> before;
    std::vector<Remark> inclusions;
    bool is_about_error = false;
    for (const Remark& remark : remarks) {
        if (remark.kind == Kind::kError || remark.kind == Kind::kWarning) {
            is_about_error = remark.kind == Kind::kError;
            if (is_about_error) {
                complaints.push_back({remark, {}, before, inclusions});
            }
            before.clear();
            inclusions.clear();
        } else if (remark.kind == Kind::kInclusion) {
            inclusions.push_back(remark);
        } else if (!remark.text.starts_with("note: ")) {
            before.push_back(remark);
        } else if (is_about_error) {
            Complaint& last = complaints.back();
            (remark.kind == Kind::kNote ? last.notes : last.instantiations).push_back(remark);
        }
    }
    return complaints;
}

/// Generated files are gone by now, so they do not count either.
bool is_in_users_file(const Remark& remark) {
    const std::string prefix = os::installation_prefix();
    std::error_code error;
    return !remark.file.starts_with(prefix + "/device/") &&
           !remark.file.starts_with(prefix + "/include") &&
           !has_any(remark.file, {"/include/c++/", "/usr/include/", "/lib/clang/", "/lib/gcc/"}) &&
           std::filesystem::is_regular_file(remark.file, error);
}

/// With the types that users know, and without the end of a long template's name.
std::string line_at(const std::string& place, std::string text) {
    for (const auto& [ours, known] : {std::pair<std::string_view, std::string_view>{
                                          "sunfleck::ascend::detail::Float16<5>", "half"},
                                      {"sunfleck::ascend::detail::Float16<8>", "bfloat16_t"}}) {
        for (size_t at = 0; (at = text.find(ours, at)) != std::string::npos;) {
            text.replace(at, ours.size(), known);
        }
    }
    // A static assertion's own words come last.
    const size_t head = text.rfind(' ', kLongestRemark / 2);
    if (text.size() > kLongestRemark && has_any(text.substr(0, kLongestRemark), {"<"})) {
        const size_t tail = text.find(' ', text.size() - kLongestRemark / 2);
        text.replace(head, tail - head, " ...");
    }
    return fmt::format("{}: {}\n", place, text);
}

/// AscendC is rewritten before it is compiled, so the compiler may quote what nobody wrote.
std::string source_under(const Remark& remark) {
    const std::vector<std::string> lines = lines_of(os::read_file(remark.file).value_or(""));
    if (remark.line == 0 || remark.line > lines.size()) {
        return remark.quote;
    }
    const std::string& line = lines[remark.line - 1];
    return has_any(remark.quote, {line + '\n'}) ? remark.quote
                                                : fmt::format("{:5} | {}\n", remark.line, line);
}

/// The user's own lines on the way to the error, the innermost first.
std::vector<Remark> users_lines(const Complaint& complaint) {
    std::vector<Remark> lines{complaint.error};
    lines.insert(lines.end(), complaint.instantiations.begin(), complaint.instantiations.end());
    std::erase_if(lines, std::not_fn(is_in_users_file));
    const auto inclusion = std::ranges::find_if(complaint.inclusions, is_in_users_file);
    if (lines.empty() && inclusion != complaint.inclusions.end()) {
        lines.push_back(*inclusion);
    }
    return lines;
}

std::string text_of(const Complaint& complaint, Built built) {
    const Remark& error = complaint.error;
    const std::vector<Remark> users = users_lines(complaint);
    const Remark& lead = users.empty() ? error : users.front();

    std::string text = line_at(lead.place, error.text) + source_under(lead);
    if (lead.place != error.place) {
        text += line_at(error.place, "note: found here");
    }
    if (users.size() > 1) {
        text += line_at(users.back().place, "note: reached from here") + source_under(users.back());
    }
    for (size_t index = 0; index < std::min(complaint.notes.size(), kMostNotes); ++index) {
        const Remark& note = complaint.notes[index];
        // Beside a call that it refuses, a header may have a comment that says what to do. And
        // clang++ gives a candidate's parameters only in its quote.
        const bool is_telling =
            has_any(note.quote, {"// "}) || note.text.starts_with("note: candidate ");
        text += line_at(note.place, note.text) + (is_telling ? note.quote : "");
    }
    if (complaint.notes.size() > kMostNotes) {
        text += fmt::format("and {} more notes{}\n", complaint.notes.size() - kMostNotes,
                            built == Built::kProgram ? ", which -v shows" : "");
    }
    return text;
}

}  // namespace

std::string condensed_errors(std::string_view output, Built built, const std::string& cause) {
    const auto advice = [&](std::string_view error) {
        return cause.empty() ? fix_for(error, built) : cause;
    };
    const Parsed all = parsed(output);
    const std::vector<Complaint> complaints = complaints_in(all.remarks);
    if (complaints.empty()) {
        const std::string fix = advice(output);
        return std::string(output) + (fix.empty() || output.ends_with('\n') ? "" : "\n") + fix;
    }
    // clang++ may give the reason only in a note.
    std::string fix = advice(complaints[0].error.text);
    for (const Remark& note : complaints[0].notes) {
        fix = fix.empty() ? advice(note.text) : fix;
    }
    std::string text = text_of(complaints[0], built) + fix;
    size_t shown = 1;
    for (size_t index = 1; index < complaints.size() && shown < kMostErrors; ++index) {
        if (const Remark& error = complaints[index].error; is_in_users_file(error)) {
            text += line_at(error.place, error.text);
            ++shown;
        }
    }
    if (complaints.size() > shown) {
        text += fmt::format("and {} more, which may follow from the first\n",
                            complaints.size() - shown);
    }
    return text + all.other_text;
}

}  // namespace sunfleck::jit
