#include "base/debugger.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <sstream>

#include "base/os/files.hpp"
#include "base/os/mapping.hpp"
#include "base/os/process.hpp"
#include "sunfleck/export.hpp"

namespace sunfleck::debugger {

// gdb reads these two as rows of 64-bit words.

struct Listing {
    Listing* next = nullptr;
    const char* text = nullptr;
    uint64_t bytes = 0;
    Listing* previous = nullptr;
};

struct Board {
    /// Changes with the list, so that gdb knows when to read it again.
    uint64_t edition = 0;
    Listing* first = nullptr;
    int64_t mirror_descriptor = -1;
    const char* news = nullptr;
    uint64_t news_bytes = 0;
};

extern "C" {
SUNFLECK_API Board sunfleck_debugger_board;
[[gnu::noinline]] SUNFLECK_API void sunfleck_debugger_stop() { asm volatile("" ::: "memory"); }
}

namespace {

struct Published {
    std::mutex mutex;
    std::map<const void*, std::pair<Listing, std::string>> cpus;
    std::set<uintptr_t> mirrored_pages;
};

// A launch's thread may still run while the program exits.
Published& published() {
    static auto& all = *new Published;
    return all;
}

/// Replaces this process by python/sunfleck/_commands/debug_child.py, which starts it anew in gdb.
void restart_in_gdb(const std::string& python) {
    std::vector<std::string> words{python, "-m", "sunfleck._commands.debug_child",
                                   std::filesystem::read_symlink("/proc/self/exe")};
    std::istringstream own(os::read_file("/proc/self/cmdline").value_or(""));
    for (std::string word; std::getline(own, word, '\0');) {
        words.push_back(word);
    }
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    execv(arguments[0], arguments.data());
    std::perror("sunfleck debug: cannot start gdb for this program");
}

bool look_for_debugger() {
    if (const std::string python = os::foreign_variable("_SUNFLECK_CHILD_PYTHON");
        !python.empty()) {
        restart_in_gdb(python);
    }
    if (os::foreign_variable("_SUNFLECK_DEBUGGER").empty()) {
        return false;
    }
    if (!os::is_being_debugged()) {
        std::fputs(
            "sunfleck debug: these kernels run in a program that the script has started, where gdb "
            "cannot stop them; use `sunfleck debug --child SCRIPT`\n",
            stderr);
        return false;
    }
    return true;
}

}  // namespace

bool is_attached() {
    static const bool attached = look_for_debugger();
    return attached;
}

Facts& Facts::add_json(std::string_view name, std::string_view json) {
    members_ += fmt::format("{}\"{}\":{}", members_.empty() ? "" : ",", name, json);
    return *this;
}

Facts& Facts::add(std::string_view name, uint64_t number) {
    return add_json(name, fmt::to_string(number));
}

Facts& Facts::add(std::string_view name, std::string_view text) {
    return add_json(name, fmt::format("\"{}\"", text));
}

Facts& Facts::add(std::string_view name, const Facts& part) { return add_json(name, part.json()); }

Facts& Facts::add(std::string_view name, const std::vector<Facts>& parts) {
    std::string list;
    for (const Facts& part : parts) {
        list += (list.empty() ? "" : ",") + part.json();
    }
    return add_json(name, "[" + list + "]");
}

void publish(const void* cpu, const Facts& facts) {
    withdraw(cpu);
    Board& board = sunfleck_debugger_board;
    const std::lock_guard lock(published().mutex);
    auto& [listing, text] = published().cpus[cpu];
    text = facts.json();
    listing = {.next = board.first, .text = text.data(), .bytes = text.size()};
    if (board.first != nullptr) {
        board.first->previous = &listing;
    }
    board.first = &listing;
    ++board.edition;
}

void withdraw(const void* cpu) {
    Board& board = sunfleck_debugger_board;
    const std::lock_guard lock(published().mutex);
    const auto entry = published().cpus.find(cpu);
    if (entry == published().cpus.end()) {
        return;
    }
    const Listing& listing = entry->second.first;
    (listing.previous != nullptr ? listing.previous->next : board.first) = listing.next;
    if (listing.next != nullptr) {
        listing.next->previous = listing.previous;
    }
    ++board.edition;
    published().cpus.erase(entry);
}

// Page by page, since the system keeps the lowest ones to itself, and the program may lie on some.
void mirror(uint32_t first, uint32_t end) {
    int64_t& descriptor = sunfleck_debugger_board.mirror_descriptor;
    const std::lock_guard lock(published().mutex);
    if (descriptor < 0) {
        descriptor = memfd_create("sunfleck-mirror", MFD_CLOEXEC);
    }
    const size_t step = os::page_bytes();
    for (uintptr_t page = first / step * step; page < end; page += step) {
        if (page != 0 && published().mirrored_pages.insert(page).second) {
            (void)mmap(reinterpret_cast<void*>(page), step, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_FIXED_NOREPLACE, static_cast<int>(descriptor),
                       static_cast<off_t>(page));
        }
    }
}

void stop_for(const std::string& news) {
    const std::lock_guard lock(published().mutex);
    sunfleck_debugger_board.news = news.data();
    sunfleck_debugger_board.news_bytes = news.size();
    sunfleck_debugger_stop();
    sunfleck_debugger_board.news = nullptr;
}

}  // namespace sunfleck::debugger
