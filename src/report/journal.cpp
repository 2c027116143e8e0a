#include "report/journal.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>

namespace sunfleck::check {
namespace {

const char* journal_path() { return std::getenv("SUNFLECK_CHECK_JOURNAL"); }

std::string quoted(const std::string& text) {
    std::string json = "\"";
    for (const unsigned char letter : text) {
        char escape[8];
        std::snprintf(escape, sizeof escape, "\\u%04x", letter);
        json += letter < ' ' || letter == '"' || letter == '\\' ? std::string(escape)
                                                                : std::string(1, char(letter));
    }
    return json + "\"";
}

std::string json_of(const Finding& finding) {
    std::string cores;
    for (const unsigned core : finding.cores) {
        cores += (cores.empty() ? "" : ",") + std::to_string(core);
    }
    std::string sites;
    for (const Site& site : finding.sites) {
        sites += std::string(sites.empty() ? "" : ",") + "{\"actor\":" + quoted(site.actor) +
                 ",\"action\":" + quoted(site.action) + ",\"file\":" + quoted(site.location.file) +
                 ",\"line\":" + std::to_string(site.location.line) + "}";
    }
    return "{\"severity\":" + quoted(finding.severity == Severity::kError ? "error" : "warning") +
           ",\"rule\":" + quoted(finding.rule) + ",\"message\":" + quoted(finding.message) +
           ",\"fix\":" + quoted(finding.fix) + ",\"cores\":[" + cores + "],\"sites\":[" + sites +
           "]}";
}

void append(const char* key, const std::string& json) {
    if (std::FILE* file = std::fopen(journal_path(), "ae")) {
        // Unbuffered, so that the lines of several processes do not mix.
        std::setvbuf(file, nullptr, _IONBF, 0);
        std::fputs(("{" + quoted(key) + ":" + json + "}\n").c_str(), file);
        std::fclose(file);
    }
}

void fail_at_exit() {
    static const pid_t process = getpid();
    on_exit(
        [](int status, void*) {
            if (status == 0 && getpid() == process) {
                std::exit(1);  // glibc goes on with the remaining handlers.
            }
        },
        nullptr);
}

}  // namespace

void record(const Finding& finding) {
    if (journal_path() != nullptr) {
        append("finding", json_of(finding));
    } else if (const char* check = std::getenv("SUNFLECK_CHECK");
               check != nullptr && std::string_view(check) == "1") {
        static std::once_flag once;
        std::call_once(once, fail_at_exit);
    }
}

void record_suspicion(const Finding& finding) {
    if (journal_path() != nullptr) {
        append("suspicion", json_of(finding));
    }
}

void record_data(Data direction, const std::string& name, std::span<const std::byte> bytes) {
    if (journal_path() != nullptr) {
        const size_t digest = std::hash<std::string_view>{}(
            {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
        append(direction == Data::kInput ? "input" : "output",
               "[" + quoted(name) + "," + std::to_string(digest) + "]");
    }
}

}  // namespace sunfleck::check
