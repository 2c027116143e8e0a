// One Ascend launch under `sunfleck profile --what-if`.
#pragma once

#include <array>
#include <map>
#include <tuple>
#include <vector>

#include "ascend/timing/alteration.hpp"
#include "host/what_if.hpp"

namespace sunfleck::ascend {

/// To survey, it watches the first block, whose buffers stand for those of all.
class WhatIfLaunch final : private Observer {
public:
    WhatIfLaunch(sunfleck::detail::WhatIf what_if, uint32_t blocks);

    void join(std::vector<Observer*>& observers);
    void finish(double microseconds) const;

private:
    struct Survey {
        /// By space: where the last byte ends that has been written.
        std::array<int64_t, kSpaces> used{};
        /// By pipe and space.
        std::array<std::array<int64_t, kSpaces>, kPipes> written{};
        std::array<std::array<int64_t, kSpaces>, kPipes> read{};
        /// By event: how many of its ids lie up to the highest that has been waited for.
        std::map<const char*, uint32_t> ids;
        /// By event, file and line.
        std::map<std::tuple<const char*, const char*, uint32_t>, uint64_t> waits;
    };

    void on_execution(const Execution& execution) override;
    void on_span(const PipeSpan& span) override;
    static nlohmann::json facts_of(const Survey& survey);

    const sunfleck::detail::WhatIf what_if_;
    Alteration alteration_;
    /// Of the cube core, and of the first vector core.
    std::array<Survey, 2> surveys_;
};

}  // namespace sunfleck::ascend
