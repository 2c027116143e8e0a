#include "host/ascend_what_if.hpp"

#include <algorithm>
#include <string>

namespace sunfleck::ascend {
namespace {

Alteration::Change alteration_of(const nlohmann::json& asked) {
    return {.staged_events = asked.value("staged_events", std::vector<std::string>()),
            .issues_ahead = asked.value("issues_ahead", false),
            .faster_pipe = asked.value("faster_pipe", ""),
            .is_of_cube = asked.value("is_of_cube", false),
            .free_file = asked.value("free_file", ""),
            .free_line = asked.value("free_line", 0U)};
}

}  // namespace

WhatIfLaunch::WhatIfLaunch(sunfleck::detail::WhatIf what_if, uint32_t blocks)
    : what_if_(std::move(what_if)),
      alteration_(alteration_of(what_if_.change()), size_t{blocks} * kCoresPerBlock) {}

void WhatIfLaunch::join(std::vector<Observer*>& observers) {
    if (what_if_.surveys()) {
        observers.push_back(this);
    }
    if (!what_if_.change().empty()) {
        observers.push_back(&alteration_);
    }
}

void WhatIfLaunch::on_execution(const Execution& execution) {
    if (execution.core >= surveys_.size()) {
        return;
    }
    Survey& survey = surveys_[execution.core];
    const Instruction& instruction = execution.instruction;
    if (const Access& target = instruction.write) {
        const auto space = static_cast<size_t>(target.space);
        survey.used[space] = std::max(survey.used[space], target.at.end());
        survey.written[instruction.pipe][space] += target.at.bytes * target.at.runs();
    }
    if (const Access& source = instruction.reads[0]) {
        survey.read[instruction.pipe][static_cast<size_t>(source.space)] +=
            source.at.bytes * source.at.runs();
    }
}

void WhatIfLaunch::on_span(const PipeSpan& span) {
    if (span.flag >= 0 && span.core < surveys_.size()) {
        const Site& site = span.label.site;
        const char* const event = event_of(span.flag).name;
        ++surveys_[span.core].waits[{event, site.file, site.line}];
        if (const uint32_t id = span.flag % kFlagsPerEvent; id != kInsertedId) {
            uint32_t& ids = surveys_[span.core].ids[event];
            ids = std::max(ids, id + 1);
        }
    }
}

nlohmann::json WhatIfLaunch::facts_of(const Survey& survey) {
    nlohmann::json found{{"waits", nlohmann::json::array()}};
    for (size_t space = 0; space < kSpaces; ++space) {
        nlohmann::json& entry = found["spaces"][kSpaceFacts[space].name];
        entry["free"] = kSpaceFacts[space].bytes - survey.used[space];
        for (size_t pipe = 0; pipe < kPipes; ++pipe) {
            entry["written"][kPipeNames[pipe]] = survey.written[pipe][space];
            entry["read"][kPipeNames[pipe]] = survey.read[pipe][space];
        }
    }
    for (const auto& [event, ids] : survey.ids) {
        found["free_ids"][event] = kIdsPerEvent - ids;
    }
    for (const auto& [key, count] : survey.waits) {
        found["waits"].push_back(
            nlohmann::json::array({std::get<0>(key), std::get<1>(key), std::get<2>(key), count}));
    }
    return found;
}

void WhatIfLaunch::finish(double microseconds) const {
    nlohmann::json found{{"has_read_clock", alteration_.has_read_clock}};
    if (what_if_.surveys()) {
        found["cube"] = facts_of(surveys_[0]);
        found["vector"] = facts_of(surveys_[1]);
    }
    what_if_.answer(microseconds, std::move(found));
}

}  // namespace sunfleck::ascend
