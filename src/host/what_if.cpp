#include "host/what_if.hpp"

#include <cstdio>
#include <functional>
#include <system_error>
#include <utility>

#include "base/settings.hpp"
#include "report/line_file.hpp"
#include "report/run_naming.hpp"

namespace sunfleck::detail {

std::optional<WhatIf> WhatIf::for_run(const std::string& own_name) {
    const std::optional<std::string> request = settings::Values().find<"what_if">();
    if (!request) {
        return std::nullopt;
    }
    const std::string name = profile::RunNaming::name();
    return WhatIf(name.empty() ? own_name : name, nlohmann::json::parse(*request));
}

WhatIf::WhatIf(std::string name, const nlohmann::json& request)
    : name_(std::move(name)),
      key_(std::hash<std::string>{}(name_)),
      path_(request.at("answers").get<std::string>()),
      surveys_(request.at("surveys").get<bool>()),
      change_(request.at("key") == key_ ? request.at("change") : nlohmann::json::object()) {}

void WhatIf::answer(double microseconds, nlohmann::json facts) const {
    facts.update({{"name", name_}, {"key", key_}, {"microseconds", microseconds}});
    try {
        report::LineFile(path_).append(
            facts.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
    } catch (const std::system_error& error) {
        std::fprintf(stderr, "sunfleck: cannot write %s: %s\n", path_.c_str(),
                     error.code().message().c_str());
    }
}

}  // namespace sunfleck::detail
