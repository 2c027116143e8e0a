#include "komorebi/command_check.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "komorebi/program.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::detail {

const Program& CommandCheck::program_at(uint32_t field) const {
    if (field >= programs_.size()) {
        throw std::invalid_argument(fmt::format("the run has no program {}", field));
    }
    return programs_[field];
}

uint32_t CommandCheck::handler_of(const Command& command) const {
    const auto* name = std::get_if<std::string>(&command.handler);
    if (name == nullptr || !command.cluster) {
        return name != nullptr ? program_at(command.program).handler(*name)
                               : std::get<uint32_t>(command.handler);
    }
    for (const Program& program : programs_) {
        for (const Thread& thread : program.threads) {
            if ((*command.cluster - thread.cluster) % kThreadsOnAnIsland == 0 &&
                thread.handlers.contains(*name)) {
                return thread.handlers.at(*name);
            }
        }
    }
    throw std::out_of_range(
        fmt::format("the thread on cluster {} has no handler '{}'", *command.cluster, *name));
}

void CommandCheck::check_group(layout::Group group) const {
    if (group.count == 0 || uint64_t{group.first} + group.count > ranks_) {
        throw std::invalid_argument(
            fmt::format("group ({}, {}) is not inside {} {}", group.first, group.count, ranks_,
                        over_islands_ || follows_later_release() ? "ranks" : "cores"));
    }
}

Job CommandCheck::job_of(const Command& command) const {
    const Program& program = program_at(command.program);
    Job job{.handler = handler_of(command),
            .flags = (command.exclusive ? KM_FLAG_EXCLUSIVE : 0U) |
                     (command.result ? KM_FLAG_RESULT : 0U) |
                     (command.queued ? KM_FLAG_QUEUE : 0U) |
                     (command.block.empty() ? 0U : KM_FLAG_BLOCK),
            .group = command.group.value_or(layout::Group{0, ranks_}),
            .block = command.block,
            .program = command.program};
    job.group.first = command.queued ? 0 : job.group.first;
    if (job.handler > KM_HANDLER_USER_MAX) {
        throw std::invalid_argument(
            fmt::format("handler {}: not NOP and not in 1..KM_HANDLER_USER_MAX", job.handler));
    }
    if (command.cluster && (command.group || !command.block.empty() || *command.cluster > 0xFF)) {
        throw std::invalid_argument(
            "a command for a thread has a cluster below 256, and neither a group nor a block");
    }
    check_group(job.group);
    if (const size_t most = command.block.empty() ? KM_COMMAND_ARGS : 7;
        command.args.size() > most) {
        throw std::invalid_argument(
            fmt::format("{} arguments; a command {}has {}", command.args.size(),
                        command.block.empty() ? "" : "with a block ", most));
    }
    if (command.block.size() > KM_BLOCK_BYTES_MAX) {
        throw std::invalid_argument(
            fmt::format("a block has 1 to 1024 bytes, not {}", command.block.size()));
    }
    if (command.queued && command.exclusive) {
        throw std::invalid_argument(
            "a queued command gets free cores, and cannot be exclusive too");
    }
    if (command.cluster) {
        job.group = {KM_FIRST_THREAD + *command.cluster, 1};
    } else if (checks_programs && !command.queued && !holdings_.suit(job, job.group)) {
        throw std::invalid_argument(
            fmt::format("handler {0} of {1}: group ({2}, {3}) does not hold {1}", job.handler,
                        program.name, job.group.first, job.group.count));
    } else if (program.messages && program.messages->hold_links && job.group.count != ranks_ &&
               std::ranges::count(program.messages->handlers, job.handler) != 0) {
        throw std::invalid_argument(
            fmt::format("with hold_links, a run of messages is of all {} ranks", ranks_));
    }
    if (const std::optional<Dynamic>& messages = program.messages; messages && !command.cluster) {
        const auto later =
            std::span(messages->handlers)
                .subspan(std::min<size_t>(messages->handlers.size(), km::detail::kMostHandlers));
        if (std::ranges::count(later, job.handler) != 0) {
            throw std::invalid_argument(fmt::format(
                "handler {} cannot start a run of messages: only the first 4 of dynamic() can",
                job.handler));
        }
    }
    std::copy(command.args.begin(), command.args.end(), job.args.begin());
    return job;
}

Job CommandCheck::change_of_program(uint32_t program, layout::Group group) {
    if (!holdings_.can_change()) {
        throw std::invalid_argument(
            "run.load is for a run whose programs have groups: session.load({program: (first, "
            "count), ...})");
    }
    check_group(group);
    for (uint32_t rank = group.first; rank < group.first + group.count; ++rank) {
        require_same_options(program_at(holdings_.program_of(rank).value_or(0)),
                             program_at(program));
    }
    holdings_.give(group, program);
    return {
        .handler = KM_HANDLER_LOAD, .flags = KM_FLAG_EXCLUSIVE, .group = group, .args = {program}};
}

}  // namespace sunfleck::detail
