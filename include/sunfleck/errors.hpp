// What the host API throws. Beside these, a bad argument is a std::invalid_argument (ValueError in
// Python), and an unknown name a std::out_of_range (KeyError).
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "sunfleck/export.hpp"

namespace sunfleck {

struct CoreState;

/// The base of all below; `KomorebiError` in Python.
struct SUNFLECK_API Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A kernel does not compile, there is no compiler, or a program's description is wrong.
struct SUNFLECK_API ProgramError : Error {
    using Error::Error;
};

/// The kernels do not fit the part of L1 that holds them.
struct SUNFLECK_API KernelSizeError : ProgramError {
    using ProgramError::ProgramError;
};

/// A kernel needs an instruction that the card's CPUs lack.
struct SUNFLECK_API KernelInstructionError : ProgramError {
    using ProgramError::ProgramError;
};

/// The buffers do not fit L1.
struct SUNFLECK_API L1BudgetError : ProgramError {
    using ProgramError::ProgramError;
    /// Of a Komorebi program: a line for each use of L1.
    std::string table{};
};

/// Programs that share cores declare one buffer in different ways.
struct SUNFLECK_API L1LayoutError : L1BudgetError {
    using L1BudgetError::L1BudgetError;
};

/// A part of an overlay cannot be built, or cannot run from a slot.
struct SUNFLECK_API OverlayError : ProgramError {
    using ProgramError::ProgramError;
};

/// A thread's C cannot be built, or would not link on the card.
struct SUNFLECK_API BuildError : ProgramError {
    using ProgramError::ProgramError;
};

/// A transfer during a run needs the host channel, and the session has none.
struct SUNFLECK_API ChannelError : Error {
    using Error::Error;
};

/// A kernel or header is not where the program says; `FileNotFoundError` in Python.
struct SUNFLECK_API SourceNotFound : Error {
    using Error::Error;
};

/// A run ended because a kernel crashed, broke a rule or missed a deadline.
struct SUNFLECK_API KernelFailed : Error {
    explicit KernelFailed(const std::string& message, std::vector<uint32_t> failed_cores = {})
        : Error(message), cores(std::move(failed_cores)) {}

    std::vector<uint32_t> cores;
};

/// A command missed its deadline. That ends the run, and `cores` are those that did not report,
/// unless it was `given_up`: then they are all of its group, and the run goes on.
struct SUNFLECK_API CommandTimeout : KernelFailed {
    using KernelFailed::KernelFailed;

    uint64_t handle = 0;
    uint32_t slot = 0;
    uint32_t sequence = 0;
    uint32_t first = 0;
    uint32_t count = 0;
    uint32_t island = 0;
    bool given_up = false;
    /// If so: the cores that had to be reset, and `cores` as they were at the deadline.
    std::vector<uint32_t> recovered{};
    std::shared_ptr<const std::vector<CoreState>> states{};
};

/// A run of routed messages missed its deadline because a core gave up, as `send_or_give_up` does.
struct SUNFLECK_API MessagesGaveUp : CommandTimeout {
    explicit MessagesGaveUp(const CommandTimeout& timeout) : CommandTimeout(timeout) {}

    struct Gave {
        uint32_t core = 0;
        std::string where;
        uint32_t position = 0;
        std::string text;
    } gave{};
};

/// The host's timeout passed. The commands go on, and can be waited for again.
struct SUNFLECK_API WaitTimeout : Error {
    using Error::Error;

    std::vector<uint64_t> pending;
};

/// The same, in `Run::stop`.
struct SUNFLECK_API StopTimeout : WaitTimeout {
    explicit StopTimeout(const WaitTimeout& timeout) : WaitTimeout(timeout) {}
};

/// The dispatcher refused a command. The run goes on.
struct SUNFLECK_API CommandRejected : Error {
    using Error::Error;

    uint64_t handle = 0;
    uint32_t reason = 0;
    std::string reason_name;
};

/// The kernels did not all reach their `run` loops.
struct SUNFLECK_API StartError : Error {
    using Error::Error;
};

/// The kernels did not return after the stop.
struct SUNFLECK_API GridTimeout : Error {
    using Error::Error;
};

/// A run has used up its wall-clock limit. The text says where each kernel was.
struct SUNFLECK_API WallLimitExceeded : Error {
    using Error::Error;
};

}  // namespace sunfleck
