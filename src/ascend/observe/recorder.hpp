// Records where a launch's time goes. It exists only while SUNFLECK_PROFILE is set.
#pragma once

#include <bitset>
#include <map>

#include "ascend/observe/pipe_paths.hpp"
#include "ascend/timing/timing.hpp"
#include "report/profile_record.hpp"

namespace sunfleck::ascend {

class Recorder final : public Observer {
public:
    Recorder(profile::Options options, const Chip& chip, uint32_t blocks);

    void on_span(const PipeSpan& span) override;
    /// Appends the launch to the profile.
    void finish(const Timing& timing);

private:
    /// What tells one cause from another: the name, the file, the line and the flag's event.
    using Key = std::tuple<const char*, const char*, uint32_t, int>;
    struct Pipe {
        profile::Track track;
        std::vector<Key> keys;  ///< For each of the track's totals.
        uint64_t end = 0;
    };

    uint32_t total_for(Pipe& pipe, const PipeSpan& span);
    void note_reading(uint64_t start, uint64_t end);

    const profile::Options options_;
    const uint64_t from_;
    profile::Record record_;
    std::vector<Pipe> pipes_;
    std::vector<size_t> rooms_;  ///< For each block.
    std::map<Key, uint32_t> cause_numbers_;
    PipePaths paths_;
    /// The windows of time in which some core reads GM. They widen as the launch goes on.
    std::bitset<4096> reading_;
    uint64_t window_ = 16;
};

}  // namespace sunfleck::ascend
