// From what the host asks for to a dispatcher's job.
#pragma once

#include "komorebi/job.hpp"

namespace sunfleck::detail {

class CommandCheck {
public:
    /// `programs` must outlive it.
    CommandCheck(std::span<const Program> programs, uint32_t ranks, Holdings holdings,
                 bool over_islands)
        : programs_(programs),
          ranks_(ranks),
          over_islands_(over_islands),
          holdings_(std::move(holdings)) {}

    /// Throws std::invalid_argument for a bad command, and std::out_of_range for an unknown name.
    Job job_of(const Command& command) const;
    /// The same for a change of program, which later commands may then rely on.
    Job change_of_program(uint32_t program, layout::Group group);

    /// Whether a command for cores that lack its program is refused here.
    bool checks_programs = true;

private:
    uint32_t handler_of(const Command& command) const;
    const Program& program_at(uint32_t field) const;
    void check_group(layout::Group group) const;

    const std::span<const Program> programs_;
    const uint32_t ranks_;
    const bool over_islands_;
    /// As they will be once all that the host has submitted is done.
    Holdings holdings_;
};

}  // namespace sunfleck::detail
