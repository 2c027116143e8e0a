// The table of settings, from which Python makes its keywords, flags and reference page.
#include "host/settings.hpp"

#include "bindings.hpp"

namespace sunfleck::python {

void bind_settings(nb::module_& module) {
    using settings::Row;
    nb::class_<Row>(module, "Setting")
        .def_ro("name", &Row::name)
        .def_ro("otherwise", &Row::otherwise)
        .def_ro("default_help", &Row::default_help)
        .def_ro("help", &Row::help)
        .def_ro("second_variable", &Row::second_variable,
                nb::sig("def second_variable(self, /) -> str | None"))
        .def_prop_ro("variable", &settings::variable_of)
        .def_prop_ro("allowed", &settings::allowed_values)
        .def_prop_ro(
            "kind",
            [](const Row& row) {
                constexpr const char* kNames[] = {"whole", "number", "switch", "text", "path"};
                return kNames[static_cast<int>(row.kind)];
            })
        .def_prop_ro(
            "machines",
            [](const Row& row) {
                std::vector<std::string_view> names;
                for (const auto& [machine, name] :
                     {std::pair(settings::kBlackhole, "blackhole"),
                      std::pair(settings::kAscend, "ascend"), std::pair(settings::kHost, "host")}) {
                    if ((row.machines & machine) != 0) {
                        names.emplace_back(name);
                    }
                }
                return names;
            })
        .def_prop_ro("programs_give_it",
                     [](const Row& row) { return row.reach == settings::Reach::kEveryWay; });
    module.def("public_settings", [] {
        std::vector<Row> rows;
        std::copy_if(settings::rows().begin(), settings::rows().end(), std::back_inserter(rows),
                     [](const Row& row) { return row.reach != settings::Reach::kPrivate; });
        return rows;
    });
    module.def(
        "check_setting",
        [](std::string_view name, const nb::bytes& text, std::string_view spelling) {
            detail::check_setting(name, {text.c_str(), text.size()}, spelling);
        },
        nb::arg("name"), nb::arg("text"), nb::arg("spelling"));
}

}  // namespace sunfleck::python
