#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace sunfleck::os {

struct ProcessResult {
    bool succeeded = false;
    std::string output;  ///< Standard output and standard error, interleaved.
};

/// Runs a program to its end. No shell sees the arguments. `environment` holds NAME=value entries
/// that override this process's. Throws std::system_error if the program cannot be started.
ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::vector<std::string>& environment = {});

/// The executable that a shell would run for this name.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// The same for each folder of PATH that has one, in their order.
std::vector<std::filesystem::path> find_programs(const std::string& name);

/// A variable of other programs, empty if it is unset. Ours are read through base/settings.hpp.
std::string foreign_variable(const char* name);

/// How many CPUs this process may use, by its affinity and its container's quota.
unsigned available_cpus();

/// Whether a debugger is attached to this process.
bool is_being_debugged();

}  // namespace sunfleck::os
