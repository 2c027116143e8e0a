#include "report/run_naming.hpp"

#include <set>
#include <utility>

namespace sunfleck::profile {
namespace {

thread_local const RunNaming* naming_in_force = nullptr;

}  // namespace

RunNaming::RunNaming(std::function<std::string()> name, report::SourceLocation caller)
    : name_(std::move(name)), caller_(std::move(caller)) {
    if (naming_in_force == nullptr) {
        naming_in_force = this;
    }
}

RunNaming::~RunNaming() {
    if (naming_in_force == this) {
        naming_in_force = nullptr;
    }
}

std::string RunNaming::name() { return naming_in_force != nullptr ? naming_in_force->name_() : ""; }

report::SourceLocation RunNaming::caller() {
    return naming_in_force != nullptr ? naming_in_force->caller_ : report::SourceLocation{};
}

std::string name_from_files(const std::vector<std::filesystem::path>& files) {
    std::string name;
    std::set<std::string> seen;
    for (const std::filesystem::path& file : files) {
        if (const std::string stem = file.stem(); seen.insert(stem).second) {
            name += (name.empty() ? "" : "+") + stem;
        }
    }
    return name;
}

}  // namespace sunfleck::profile
