// Threads: C programs on the card's X280 clusters, beside a program's kernels. See docs/threads.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sunfleck/errors.hpp"

namespace sunfleck {

/// DRAM that a thread can address. What `contents` leaves of it is zero.
struct Region {
    std::string name;
    uint64_t bytes = 0;
    std::vector<std::byte> contents{};
};

struct SUNFLECK_API Thread {
    uint32_t cluster = 1;
    std::vector<std::filesystem::path> sources{};
    /// Their ids count from 0.
    std::vector<Region> regions{};
    std::vector<uint32_t> words{};
    /// Of commands to the thread.
    std::map<std::string, uint32_t> handlers{};
    /// Card seconds for `kmx_main`.
    double deadline = 10;
    /// Names of the program's own regions, whose ids follow those of `regions`.
    std::vector<std::string> shared{};
    std::vector<std::filesystem::path> includes{};
    std::map<std::string, std::string> defines{};
    /// If not 0: the lowest of the clusters that run this image together.
    uint32_t lead = 0;

    /// Throws std::invalid_argument.
    void validate() const;
};

/// Which X280 core serves each Tensix core.
struct Ports {
    /// The cluster and its core, by Tensix core. If empty, the cores are shared out evenly.
    std::map<uint32_t, std::pair<uint32_t, uint32_t>> serve{};
    /// The NoC on which the X280 cores write.
    uint32_t noc = 0;
};

struct ThreadResult {
    bool ran = false;
    /// "boot", "running", "done" or "failed".
    std::string state = "boot";
    /// The library's first: "none", "args", "bank", "late", "stopped", "parallel" or "result".
    std::string error = "none";
    uint32_t code = 0;
    std::vector<uint32_t> words{};
    /// The latest `kmx_progress`, and when that was.
    uint32_t where = 0;
    double where_microseconds = 0;
    double microseconds = 0;
    bool stuck = false;
    std::string detail{};
};

/// A thread has failed, or has not ended in time. The run goes on.
struct SUNFLECK_API ThreadFailed : Error {
    using Error::Error;
    uint32_t cluster = 0;
    std::map<uint32_t, ThreadResult> results{};
};

/// Where one of a thread's regions is.
struct RegionPlace {
    uint32_t bank;
    uint32_t address;
    uint64_t bytes;
};

}  // namespace sunfleck
