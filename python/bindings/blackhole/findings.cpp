// What both machines report with: the rule table, findings, their tally, and a profile's names.
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "host/internals.hpp"
#include "report/exit_status.hpp"
#include "report/finding.hpp"
#include "report/profile_record.hpp"
#include "report/tally.hpp"

namespace sunfleck::python {
namespace {

using report::Finding;
using report::RuleRow;
using report::Severity;
using report::Treatment;

/// Actor, action, file, line, and the file and line of each caller.
template <class Path>
using SiteFields =
    std::tuple<std::string, std::string, Path, unsigned, std::vector<std::pair<Path, unsigned>>>;

SiteFields<nb::str> fields_of(const report::Site& site) {
    std::vector<std::pair<nb::str, unsigned>> callers;
    callers.reserve(site.callers.size());
    for (const auto& [file, line] : site.callers) {
        callers.emplace_back(text_of(file), line);
    }
    return {site.actor, site.action, text_of(site.location.file), site.location.line, callers};
}

report::Rule rule_named(const std::string& name) {
    if (const std::optional<report::Rule> rule = report::Rule::find(name)) {
        return *rule;
    }
    throw std::invalid_argument("there is no rule '" + name + "'");
}

void bind_rule_table(nb::module_& module) {
    nb::class_<Treatment>(module, "RuleTreatment")
        .def_prop_ro("severity", [](const Treatment& self) { return name_of(self.severity); })
        .def_ro("stops_because", &Treatment::stops_because)
        .def_ro("if_lowered", &Treatment::if_lowered)
        .def_ro("fatal_case", &Treatment::fatal_case);
    const auto on = [](report::Machine machine) {
        return [machine](const RuleRow& row) {
            return row.on(machine).occurs() ? std::optional(row.on(machine)) : std::nullopt;
        };
    };
    nb::class_<RuleRow>(module, "Rule")
        .def_ro("name", &RuleRow::name)
        .def_ro("meaning", &RuleRow::meaning)
        .def_prop_ro("category", [](const RuleRow& row) { return name_of(row.category); })
        .def_prop_ro("fix", [](const RuleRow& row) { return row.fix.text; })
        .def_prop_ro("blackhole", on(report::Machine::kBlackhole), nb::rv_policy::move)
        .def_prop_ro("ascend", on(report::Machine::kAscend), nb::rv_policy::move);
    module.def("rules", [] {
        return std::vector(std::begin(report::rule_table::kRows),
                           std::end(report::rule_table::kRows));
    });
    module.def(
        "severity_of",
        [](const std::string& rule, const nb::bytes& setting) {
            return name_of(report::Severities::for_any_machine({setting.c_str(), setting.size()})
                               .of(rule_named(rule)));
        },
        nb::arg("rule"), nb::arg("setting"));
}

void bind_finding(nb::module_& module) {
    nb::class_<Finding>(module, "Finding")
        .def(
            "__init__",
            [](Finding* self, std::string_view severity, const std::string& rule,
               std::string message, std::string fix, std::vector<unsigned> cores,
               const std::vector<SiteFields<std::string>>& sites) {
                new (self)
                    Finding{severity == "error" ? Severity::kError : Severity::kWarning,
                            rule_named(rule), std::move(message), std::move(fix), std::move(cores)};
                for (const auto& [actor, action, file, line, callers] : sites) {
                    self->sites.push_back({actor, {file, line}, action});
                    for (const auto& [caller_file, caller_line] : callers) {
                        self->sites.back().callers.push_back({caller_file, caller_line});
                    }
                }
            },
            nb::arg("severity"), nb::arg("rule"), nb::arg("message"), nb::arg("fix"),
            nb::arg("cores"), nb::arg("sites"))
        .def_prop_ro("severity", [](const Finding& self) { return name_of(self.severity); })
        .def_prop_ro("rule", [](const Finding& self) { return self.rule.name(); })
        .def_prop_ro("message", [](const Finding& self) { return text_of(self.message); })
        .def_prop_ro("fix", &Finding::shown_fix)
        .def_ro("cores", &Finding::cores)
        .def_prop_ro("sites",
                     [](const Finding& self) {
                         std::vector<SiteFields<nb::str>> sites;
                         std::ranges::transform(self.sites, std::back_inserter(sites), fields_of);
                         return sites;
                     })
        .def("merge", &report::merge_across_runs, nb::arg("other"))
        .def("__str__", [](const Finding& self) { return text_of(self.text()); });
}

void bind_tally(nb::module_& module) {
    using report::Counts;
    nb::class_<Counts>(module, "Counts")
        .def_ro("warnings", &Counts::warnings)
        .def_ro("errors", &Counts::errors)
        .def_ro("checked", &Counts::checked)
        .def_ro("unchecked", &Counts::unchecked)
        .def_ro("unfinished", &Counts::unfinished)
        .def("gaps", &Counts::gaps);
    nb::class_<report::Tally>(module, "Tally")
        .def(nb::init<>())
        .def("counts", &report::Tally::counts)
        .def("with_the_others", &report::Tally::with_the_others);
    module.def("exit_status_for", &report::exit_status_for, nb::arg("status"));
    module.def("keep_exit_status", &report::keep_exit_status);
    module.def("own_tallies", &report::own_tallies);
}

}  // namespace

void bind_findings(nb::module_& module) {
    bind_rule_table(module);
    bind_finding(module);
    bind_tally(module);
    module.def("warnings_of", [](const Session& session) { return detail::warnings_of(session); });
    module.def("transfer_ways", [] { return profile::kWayNames; });
}

}  // namespace sunfleck::python
