#include "report/profile_record.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace sunfleck::profile {
namespace {

constexpr off_t kMostBytesWithTimelines = off_t{32} << 20;
constexpr off_t kMostBytes = off_t{128} << 20;
constexpr double kDefaultEvents = 50'000;
constexpr double kMostEvents = 2'000'000;
constexpr double kLatestMicroseconds = 1e12;

double number_in(const char* variable, double otherwise, double most) {
    const char* text = std::getenv(variable);
    if (text == nullptr || *text == '\0') {
        return otherwise;
    }
    char* end = nullptr;
    const double number = std::strtod(text, &end);
    if (*end != '\0' || !(number >= 0 && number <= most)) {
        throw std::invalid_argument(std::string(variable) + " is '" + text +
                                    "', but must be a number from 0 to " +
                                    std::to_string(static_cast<uint64_t>(most)));
    }
    return number;
}

int open_for_appending(const std::string& path) {
    return open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

/// Writes JSON. Each value is followed by a comma, which the closing bracket takes back.
class Json {
public:
    Json& key(const char* name) {
        text.append("\"").append(name).append("\":");
        return *this;
    }
    template <class Number>
    void number(Number value) {
        char digits[32];
        text.append(digits, std::to_chars(digits, std::end(digits), value).ptr) += ',';
    }
    void string(const std::string& value) {
        text += '"';
        for (const char letter : value) {
            if (const auto code = static_cast<unsigned char>(letter);
                code < ' ' || letter == '"' || letter == '\\') {
                char escape[8];
                std::snprintf(escape, sizeof escape, "\\u%04x", code);
                text += escape;
            } else {
                text += letter;
            }
        }
        text += "\",";
    }
    template <class Items, class Write>
    void list(const Items& items, Write write) {
        text += '[';
        std::for_each(items.begin(), items.end(), write);
        close(']');
    }
    /// As one flat list, which is quicker to read.
    template <size_t kWidth>
    void rows(const std::vector<std::array<uint64_t, kWidth>>& table) {
        list(table, [&](const auto& row) { numbers(row); });
    }
    template <size_t kWidth>
    void numbers(const std::array<uint64_t, kWidth>& row) {
        for (const uint64_t value : row) {
            number(value);
        }
    }
    void open() { text += '{'; }
    void close(char bracket = '}') {
        if (text.back() == ',') {
            text.pop_back();
        }
        text += {bracket, ','};
    }

    std::string text;
};

void write_track(Json& json, const Track& track, uint64_t end) {
    json.open();
    json.key("core").number(track.core);
    json.key("name").string(track.name);
    json.key("rest").string(track.rest);
    json.key("totals").list(track.totals, [&](const Track::Total& total) {
        json.numbers<2>({total.cause, total.cycles});
    });
    json.key("spans").list(track.spans, [&](const Track::Span& span) {
        json.numbers<3>({track.totals[span.total].cause, span.start, span.end});
    });
    json.key("left_out").number(track.left_out);
    json.key("cut").number(track.cut.value_or(end));
    json.close();
}

std::string line_of(const Record& record, double from_microseconds) {
    Json json;
    json.open();
    json.key("version").number(kFormatVersion);
    json.key("machine").string(record.machine);
    json.key("name").string(record.name);
    json.key("cycles_per_microsecond").number(record.cycles_per_microsecond);
    json.key("start").number(
        static_cast<uint64_t>(from_microseconds * record.cycles_per_microsecond));
    json.key("end").number(record.end);
    json.key("cut_short").number(int{record.cut_short});
    json.key("causes").list(record.causes, [&](const Cause& cause) {
        json.open();
        json.key("kind").string(cause.kind);
        json.key("text").string(cause.text);
        json.key("peer").string(cause.peer);
        json.key("file").string(cause.location.file);
        json.key("line").number(cause.location.line);
        json.close();
    });
    json.key("tracks").list(record.tracks,
                            [&](const Track& track) { write_track(json, track, record.end); });
    json.key("transfers").rows(record.transfers);
    json.key("transfers_left_out").number(record.transfers_left_out);
    json.key("nocs").list(record.nocs, [&](const Noc& noc) {
        json.open();
        json.key("active").number(noc.active);
        json.key("bytes").number(noc.bytes);
        json.key("links").rows(noc.links);
        json.key("banks").rows(noc.banks);
        json.close();
    });
    json.key("places").rows(record.places);
    json.key("operations").number(record.operations);
    json.key("memory_bytes").number(record.memory_bytes);
    json.key("peak_operations").number(record.peak_operations);
    json.key("peak_bytes").number(record.peak_bytes);
    json.close();
    json.text.back() = '\n';
    return std::move(json.text);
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

bool write_all(int file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(file, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) {
            return false;
        }
        bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
    return true;
}

}  // namespace

std::optional<Options> Options::from_environment() {
    const char* path = std::getenv("SUNFLECK_PROFILE");
    if (path == nullptr || *path == '\0') {
        return std::nullopt;
    }
    Options options{
        path,
        static_cast<size_t>(number_in("SUNFLECK_PROFILE_EVENTS", kDefaultEvents, kMostEvents)),
        number_in("SUNFLECK_PROFILE_FROM", 0, kLatestMicroseconds)};
    const int file = open_for_appending(options.path);
    if (file < 0) {
        throw std::invalid_argument("SUNFLECK_PROFILE is '" + options.path +
                                    "', which cannot be written: " + std::strerror(errno));
    }
    close(file);
    return options;
}

size_t Options::events_for(bool first, size_t cores) const {
    const size_t extra = events / 4;
    return (events - extra) / std::max<size_t>(cores, 1) + (first ? extra : 0);
}

void append(const Options& options, Record record) {
    const int file = open_for_appending(options.path);
    bool written = false;
    if (file >= 0) {
        flock(file, LOCK_EX);
        const off_t size = lseek(file, 0, SEEK_END);
        if (size >= kMostBytesWithTimelines) {
            drop_timeline(record);
        }
        written =
            write_all(file, size < kMostBytes ? line_of(record, options.from_microseconds) : "\n");
    }
    if (!written) {
        std::fprintf(stderr, "sunfleck: cannot write the profile to %s: %s\n", options.path.c_str(),
                     std::strerror(errno));
    }
    if (file >= 0) {
        close(file);
    }
}

}  // namespace sunfleck::profile
