// A process's side of `sunfleck profile --what-if`: what it is asked to change, and its answers.
//
// python/sunfleck/_what_if/trials.py writes the one and reads the other. Both are JSON, and last no
// longer than that command.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace sunfleck::detail {

/// What is asked of one run.
class WhatIf {
public:
    /// Nothing in a plain run. The run has the name that a profile gives it, or else `own_name`.
    static std::optional<WhatIf> for_run(const std::string& own_name);

    /// Whether the answer is to say which changes are possible.
    bool surveys() const { return surveys_; }
    /// An empty object, unless the change is for runs of this name.
    const nlohmann::json& change() const { return change_; }

    /// `facts` is an object. A failure is printed, and the command then misses the run.
    void answer(double microseconds, nlohmann::json facts) const;

private:
    WhatIf(std::string name, const nlohmann::json& request);

    std::string name_;
    /// Stands for the name, which need not be UTF-8.
    size_t key_;
    std::string path_;
    bool surveys_;
    nlohmann::json change_;
};

}  // namespace sunfleck::detail
