// Keeps the first spans of a launch, for its report.
#pragma once

#include <vector>

#include "ascend/chip/observer.hpp"

namespace sunfleck::ascend {

class Timeline final : public Observer {
public:
    explicit Timeline(size_t limit) : limit_(limit) {}

    void on_span(const PipeSpan& span) override {
        if (span.end <= span.start) {
            return;
        }
        if (spans_.size() < limit_) {
            spans_.push_back(span);
        } else {
            ++left_out_;
        }
    }

    const std::vector<PipeSpan>& spans() const { return spans_; }
    size_t left_out() const { return left_out_; }

private:
    const size_t limit_;
    std::vector<PipeSpan> spans_;
    size_t left_out_ = 0;
};

}  // namespace sunfleck::ascend
