#include "report/profile_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>
#include <system_error>

#include "base/settings.hpp"
#include "report/line_file.hpp"

namespace sunfleck::profile {
namespace {

// Readers know a line that was cut short by its start, so "version" must stay the first key.
using Json = nlohmann::ordered_json;

constexpr uint64_t kMostBytesWithTimelines = uint64_t{32} << 20;
constexpr uint64_t kMostBytesWithDetails = uint64_t{128} << 20;
/// Up to here a run still gets its details if it is the first of its name, so each has a limit.
constexpr uint64_t kMostBytesWithSamples = uint64_t{160} << 20;

/// Tables are stored as one flat list, which is quicker to read.
template <size_t kWidth>
std::vector<uint64_t> flat(const std::vector<std::array<uint64_t, kWidth>>& table) {
    std::vector<uint64_t> numbers;
    for (const auto& row : table) {
        numbers.insert(numbers.end(), row.begin(), row.end());
    }
    return numbers;
}

/// An object's text without its braces, so that a timeline can stand among its members.
std::string members_of(const Json& object) {
    // A file's name need not be UTF-8.
    const std::string text = object.dump(-1, ' ', false, Json::error_handler_t::replace);
    return text.substr(1, text.size() - 2);
}

/// A timeline has millions of numbers. They go straight to text: as Json values they would take
/// several times the memory and the time.
template <class Items, class RowOf>
void append_timeline(std::string& line, std::string_view key, const Items& items, RowOf row_of) {
    line += fmt::format(",\"{}\":[", key);
    for (const auto& item : items) {
        const auto row = row_of(item);
        char text[std::tuple_size_v<decltype(row)> * 21];  // 20 digits and a comma.
        char* end = text;
        for (const uint64_t number : row) {
            end = std::to_chars(end, end + 20, number).ptr;
            *end++ = ',';
        }
        line.append(text, end - text);
    }
    line.resize(line.size() - (items.empty() ? 0 : 1));
    line += ']';
}

void append_track(std::string& line, const Track& track, uint64_t end) {
    std::vector<uint64_t> totals;
    for (const Track::Total& total : track.totals) {
        if (total.cycles != 0) {
            totals.insert(totals.end(), {total.cause, total.cycles});
        }
    }
    line +=
        '{' +
        members_of(
            {{"core", track.core}, {"name", track.name}, {"rest", track.rest}, {"totals", totals}});
    append_timeline(line, "spans", track.spans, [&](const Track::Span& span) {
        return std::array<uint64_t, 3>{track.totals[span.total].cause, span.start, span.end};
    });
    line +=
        ',' + members_of({{"left_out", track.left_out}, {"cut", track.cut.value_or(end)}}) + '}';
}

Json summary_of(const Record& record) {
    return {{"version", kFormatVersion},
            {"machine", record.machine},
            {"name", record.name},
            {"cycles_per_microsecond", record.cycles_per_microsecond},
            {"end", record.end}};
}

Json heading_of(const Record& record, double from_microseconds) {
    Json causes = Json::array();
    for (const Cause& cause : record.causes) {
        causes.push_back({{"kind", cause.kind},
                          {"text", cause.text},
                          {"peer", cause.peer},
                          {"file", cause.location.file},
                          {"line", cause.location.line}});
    }
    Json heading = summary_of(record);
    heading.update(
        {{"causes", std::move(causes)},
         {"start", static_cast<uint64_t>(from_microseconds * record.cycles_per_microsecond)},
         {"cut_short", int{record.cut_short}},
         {"caller", record.caller.file.empty() ? "" : record.caller.text()}});
    return heading;
}

/// The track, the cause or -1 for the track's rest, and cycles.
std::vector<int64_t> path_of(const Record& record) {
    std::vector<int64_t> numbers;
    for (const PathShare& share : record.path) {
        const int64_t cause = share.cause == PathShare::kRest
                                  ? int64_t{-1}
                                  : record.tracks[share.track].totals[share.cause].cause;
        numbers.insert(numbers.end(), {share.track, cause, static_cast<int64_t>(share.cycles)});
    }
    return numbers;
}

Json json_of(const Windows& windows) {
    return {{"step", windows.step},
            {"busy", flat(windows.busy)},
            {"some_bank_full", windows.some_bank_full},
            {"banks_busy_meanwhile", windows.banks_busy_meanwhile},
            {"banks_full", windows.banks_full},
            {"some_link_full", windows.some_link_full},
            {"links_full", flat(windows.links_full)}};
}

Json totals_of(const Record& record) {
    Json nocs = Json::array();
    for (const Noc& noc : record.nocs) {
        nocs.push_back({{"active", noc.active},
                        {"bytes", noc.bytes},
                        {"links", flat(noc.links)},
                        {"banks", flat(noc.banks)}});
    }
    return {{"transfers_left_out", record.transfers_left_out},
            {"nocs", std::move(nocs)},
            {"places", flat(record.places)},
            {"first_cluster", record.first_cluster.value_or(record.places.size())},
            {"ethernet", flat(record.ethernet)},
            {"operations", record.operations},
            {"memory_bytes", record.memory_bytes},
            {"peak_operations", record.peak_operations},
            {"peak_bytes", record.peak_bytes},
            {"card_cores", record.card_cores},
            {"path", path_of(record)},
            {"windows", record.windows ? json_of(*record.windows) : Json()},
            {"hbm_read_bytes", record.hbm_read_bytes},
            {"reading", record.reading}};
}

std::string line_of(const Record& record, double from_microseconds) {
    std::string line = '{' + members_of(heading_of(record, from_microseconds)) + R"(,"tracks":[)";
    for (const Track& track : record.tracks) {
        line += &track == record.tracks.data() ? "" : ",";
        append_track(line, track, record.end);
    }
    line += ']';
    append_timeline(line, "transfers", record.transfers, [](const auto& row) { return row; });
    line += ',' + members_of(totals_of(record)) + "}\n";
    return line;
}

void drop_timeline(Record& record) {
    for (Track& track : record.tracks) {
        track.left_out += track.spans.size();
        track.spans.clear();
        track.cut = 0;
    }
    record.transfers_left_out += record.transfers.size();
    record.transfers.clear();
}

bool is_first_of_its_name(const Options& options, const Record& record) {
    static std::mutex mutex;
    static auto& seen = *new std::set<std::pair<std::string, std::string>>;
    const std::lock_guard lock(mutex);
    return seen.emplace(options.path, record.name).second;
}

}  // namespace

std::optional<Options> Options::from_environment() {
    const settings::Values values;
    const std::optional<std::string> path = values.find<"profile">();
    if (!path) {
        return std::nullopt;
    }
    Options options{*path, values.get<"profile_events">(), values.get<"profile_from">()};
    try {
        const report::LineFile file(*path);
    } catch (const std::system_error& error) {
        throw std::invalid_argument(
            fmt::format("SUNFLECK_PROFILE is '{}', which cannot be written: {}", *path,
                        error.code().message()));
    }
    return options;
}

size_t Options::events_for(bool first, size_t cores) const {
    const size_t extra = events / 4;
    return (events - extra) / std::max<size_t>(cores, 1) + (first ? extra : 0);
}

void append(const Options& options, Record record) {
    try {
        const report::LineFile file(options.path);
        const uint64_t size = file.size();
        if (size >= kMostBytesWithTimelines) {
            drop_timeline(record);
        }
        const bool has_room =
            size < kMostBytesWithDetails ||
            (size < kMostBytesWithSamples && is_first_of_its_name(options, record));
        file.append(has_room ? line_of(record, options.from_microseconds)
                             : '{' + members_of(summary_of(record)) + "}\n");
    } catch (const std::system_error& error) {
        // Not fmt::print, which throws if stderr is as full as the file.
        std::fputs(fmt::format("sunfleck: cannot write the profile to {}: {}\n", options.path,
                               error.code().message())
                       .c_str(),
                   stderr);
    }
}

}  // namespace sunfleck::profile
