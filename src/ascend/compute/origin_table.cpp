#include "ascend/compute/origin_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

struct CauseTexts {
    report::Rule rule;
    const char* data;  ///< followed by the name of a memory
    const char* action;
    const char* fix = "";
};

CauseTexts texts_of(Cause cause) {
    switch (cause) {
        case Cause::kPadding:
            return {"unwritten-data", "unwritten padding that a copy left in", "picks it up"};
        case Cause::kPastTheEnd:
            return {"out-of-range", "data from past the end of", "picks it up",
                    "copy only what the allocation holds"};
        case Cause::kOverhang:
            return {"beyond-buffer", "data from past the end of a tensor in", "picks it up"};
        case Cause::kLeftOver:
            return {"stale-data", "the rest of an earlier, longer tile in",
                    "refills only part of the buffer"};
        case Cause::kSkipped:
            return {"stale-data", "a part of an earlier tile that was not loaded again in",
                    "reads it with the new tile"};
        default:
            return {"unwritten-data", "unwritten data from", "picks it up"};
    }
}

}  // namespace

Origin OriginTable::add(std::vector<Source>::const_iterator same, const Source& source) {
    const auto index = std::min<size_t>(same - sources_.begin(), UINT8_MAX - kFirst);
    if (index == sources_.size()) {
        sources_.push_back(source);
    }
    return kFirst + index;
}

Origin OriginTable::of(Cause cause, const Instruction& instruction, const Access& access,
                       const Label& filled_by) {
    const auto is_same = [&](const Source& source) {
        return source.cause == cause && source.access.space == access.space &&
               source.access.allocation == access.allocation &&
               source.label.is_at_line_of(instruction.label);
    };
    return add(std::find_if(sources_.begin(), sources_.end(), is_same),
               {cause, instruction.pipe, instruction.label, access, filled_by});
}

Origin OriginTable::of(const SharedFinding& stored) {
    const auto is_same = [&](const Source& source) {
        return source.is_from_gm &&
               (source.deferred == stored ||
                (source.deferred->rule == stored->rule && source.deferred->sites == stored->sites));
    };
    return add(std::find_if(sources_.begin(), sources_.end(), is_same),
               {.is_from_gm = true, .deferred = stored});
}

void OriginTable::expect_good(const Instruction& instruction, const std::byte* origins,
                              int64_t bytes) {
    // If a kernel may go on after one origin, another here may still be an error.
    for (std::byte origin = worst(origins, bytes); origin != std::byte{kGood};) {
        SUNFLECK_ASSERT(origin >= std::byte{kFirst});
        const Source& source = sources_.at(static_cast<Origin>(origin) - kFirst);
        if (findings_.wants(source.is_from_gm ? source.deferred->rule
                                              : texts_of(source.cause).rule)) {
            report::Finding finding = finding_of_use(instruction, source);
            if (finding.severity == report::Severity::kWarning) {
                findings_.raise_mild(std::move(finding));
            } else {
                findings_.raise(std::move(finding));
            }
        }
        std::byte next{kGood};
        for (int64_t at = 0; at < bytes; ++at) {
            next = origins[at] < origin ? std::max(next, origins[at]) : next;
        }
        origin = next;
    }
}

const OriginTable::SharedFinding& OriginTable::deferred(const Instruction& instruction,
                                                        Origin origin) {
    Source& source = sources_.at(origin - kFirst);
    if (!source.is_from_gm &&
        (!source.deferred || !source.stored_by.is_at_line_of(instruction.label))) {
        report::Finding finding = finding_of_use(instruction, source);
        if (source.cause == Cause::kPastTheEnd) {
            finding.rule = "unwritten-data";  // Such bytes are no worse, once they are here.
        }
        finding.cores = {findings_.block()};
        source.deferred = std::make_shared<report::Finding>(std::move(finding));
        source.stored_by = instruction.label;
    }
    return source.deferred;
}

report::Finding OriginTable::finding_of_use(const Instruction& instruction, const Source& source) {
    const std::string target = instruction.write ? instruction.write.describe() : "the scalar unit";
    const report::Site use =
        site_of(kPipeNames[instruction.pipe], instruction.write ? "stores it" : "uses it",
                instruction.label);
    if (source.is_from_gm) {
        report::Finding finding = *source.deferred;
        finding.message += ", and from there " + target;
        finding.sites.push_back(use);
        return finding;
    }
    const CauseTexts texts = texts_of(source.cause);
    const std::string place = source.access.allocation != nullptr
                                  ? source.access.allocation->name + " in GM"
                                  : facts(source.access.space).name;
    report::Finding finding{
        // Often a gap is only the padding of a row.
        .severity =
            source.cause == Cause::kGap ? report::Severity::kWarning : report::Severity::kError,
        .rule = texts.rule,
        .message = fmt::format("{} {} reaches {}", texts.data, place, target),
        .fix = texts.fix,
        .sites = {site_of(kPipeNames[source.pipe], texts.action, source.label), use}};
    if (source.filled_by.site.line != 0) {
        finding.sites.insert(finding.sites.begin() + 1,
                             site_of("an earlier call", "put it there", source.filled_by));
    }
    return finding;
}

}  // namespace sunfleck::ascend
