// One run of the Blackhole under `sunfleck profile --what-if`, from a load on idle cores until all
// are idle again. It changes the images, and answers with the run's time.
#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <vector>

#include "blackhole/system.hpp"
#include "host/what_if.hpp"

namespace sunfleck::detail {

class WhatIfRun {
public:
    /// `system` must outlive it.
    WhatIfRun(WhatIf what_if, blackhole::System& system);

    /// Before each load.
    void alter(std::vector<blackhole::CoreImage>& images);
    /// Before a loaded core is halted and started again with this image.
    void alter_again(blackhole::CoreImage& image);
    /// Before any other halt.
    void note_halt(std::span<const unsigned> cores);
    void finish();

private:
    void survey_images(const std::vector<blackhole::CoreImage>& images);
    void survey_movers(std::span<const unsigned> cores);

    const WhatIf what_if_;
    blackhole::System& system_;
    const pid_t process_;
    const std::shared_ptr<const blackhole::Change> change_;
    blackhole::Cycles end_ = 0;
    bool is_cut_short_ = false;
    uint64_t work_ = 0;
    uint64_t results_ = 0;
    nlohmann::json facts_ = nlohmann::json::object();
};

}  // namespace sunfleck::detail
