// What a run is called in a profile. A front end knows that, and a machine's recorder needs it.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "report/source_location.hpp"
#include "sunfleck/export.hpp"

namespace sunfleck::profile {

/// While it lives, it names the runs that its thread begins. Of several, the outermost counts.
class SUNFLECK_API RunNaming {
public:
    /// `name` is called only for a run that is recorded. `caller` is the line that asked for it.
    explicit RunNaming(std::function<std::string()> name, report::SourceLocation caller = {});
    RunNaming(const RunNaming&) = delete;
    RunNaming& operator=(const RunNaming&) = delete;
    ~RunNaming();

    /// Both are empty if nothing names this thread's runs.
    static std::string name();
    static report::SourceLocation caller();

private:
    std::function<std::string()> name_;
    report::SourceLocation caller_;
};

/// Such as "reader+add": each different file once, without its folder and its suffix.
std::string name_from_files(const std::vector<std::filesystem::path>& files);

}  // namespace sunfleck::profile
