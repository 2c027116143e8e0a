// One program's kernels on some cores, from their start until they are halted. Every programming
// model puts its kernels on the card through this.
#pragma once

#include <span>

#include "blackhole/observe/whereabouts.hpp"
#include "host/device.hpp"
#include "host/image_builder.hpp"

namespace sunfleck::detail {

class Load {
public:
    /// Builds the kernels and starts them, whatever the other cores are doing. Throws an Error if
    /// one of the plan's cores is loaded already. The device must be open until the halt.
    Load(Device& device, const ImagePlan& plan);
    /// The same for kernels that are built already.
    Load(Device& device, std::string name, std::vector<blackhole::CoreImage> images);
    Load(const Load&) = delete;
    Load& operator=(const Load&) = delete;
    ~Load() { halt(); }

    /// Abandons the kernels. Nothing else may be called after this.
    void halt();

    /// Halts one of its cores, and starts it again with this image.
    void restart(blackhole::CoreImage image);

    /// In the order of their numbers.
    const std::vector<unsigned>& cores() const { return cores_; }
    /// Those on which some kernel has not returned.
    std::vector<unsigned> unfinished_cores() const;
    size_t running_cpus() const;
    Cycles start_time() const { return start_time_; }
    /// When the last of what its kernels have done so far takes effect.
    Cycles end_time() const;

    /// For kernels that have all returned. Throws KernelFailed if that rule is an error.
    void report_leftover_pages();

private:
    Device& device_;
    const std::string name_;
    std::vector<unsigned> cores_;
    Cycles start_time_ = 0;
};

blackhole::Whereabouts whereabouts_of(Device& device, std::span<const unsigned> cores);

}  // namespace sunfleck::detail
