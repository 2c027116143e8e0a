#include "base/fitted.hpp"

#include <sstream>
#include <string>

#include "base/settings.hpp"

namespace sunfleck::base {

double value_on_trial(std::string_view name, double value) {
    std::istringstream pairs(settings::Values().get<"trial_costs">());
    std::string tried_name;
    for (double tried = 0; pairs >> tried_name >> tried;) {
        if (tried_name == name) {
            return tried;
        }
    }
    return value;
}

}  // namespace sunfleck::base
