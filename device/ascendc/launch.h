// How a kernel is started on the software card. Not part of the public interface.
#pragma once

#include "ascendc/core.h"

namespace sunfleck::ascend::detail {

/// The cores that make one block of a launch.
enum class BlockShape : uint8_t { kCubeAndTwoVectors, kCubeAndVector, kCube, kVector, kUnstated };

struct KernelEntry {
    void (*cube)(const void* argument);
    void (*vector)(const void* argument);  ///< null for a kernel with no vector part
    const void* argument;
    BlockShape shape = BlockShape::kCubeAndTwoVectors;
    /// Whether vector cores get the orderings that the card's compiler inserts.
    bool auto_sync = true;
    /// For a launch by `<<<...>>>`, its number of blocks. Such a kernel runs as the card would run
    /// it: on after a finding that the card survives, and with more blocks than cores in turns.
    uint32_t queued_blocks = 0;

    bool is_queued() const { return queued_blocks != 0; }
};

/// Runs the kernel to its end on `blocks` cube cores and their vector cores. Throws what it finds.
__attribute__((visibility("default"))) void launch_kernel(const KernelEntry& entry,
                                                          uint32_t blocks);

using KernelHalf = void (*)(const void* arguments);

/// One compilation's half of a `__global__` function. `sunfleck c++` fills in the first two fields
/// in the object file, so they must stay where they are.
struct KernelRecord {
    uint64_t key;  ///< the same in both halves of a kernel
    uint64_t does_its_kind_of_work;
    KernelHalf run;
};

/// Before `main`, or as a library is loaded.
__attribute__((visibility("default"))) void enrol_vector_half(const KernelRecord& half);

/// What is between `<<<` and `>>>`. It applies to the next kernel that this thread calls.
class __attribute__((visibility("default"))) LaunchConfiguration {
public:
    /// The second argument is reserved, and is 0 or null.
    template <class Blocks, class Reserved = int>
    explicit LaunchConfiguration(Site site, Blocks blocks, Reserved reserved = 0,
                                 void* stream = nullptr)
        : LaunchConfiguration(static_cast<int64_t>(blocks), reserved == Reserved{}, stream, site) {}
    LaunchConfiguration(const LaunchConfiguration&) = delete;
    LaunchConfiguration& operator=(const LaunchConfiguration&) = delete;
    ~LaunchConfiguration();

    /// What a `__global__` function does when it is called. Inside a kernel, that is to run the
    /// running core's half. `own` is the half of the compilation that the call is in.
    static void call(const KernelRecord& own, bool is_vector_half, BlockShape shape, bool auto_sync,
                     const void* arguments, Site site);

private:
    LaunchConfiguration(int64_t blocks, bool reserved_is_zero, void* stream, Site site);
    void launch(KernelEntry entry) const;

    int64_t blocks_;
    bool reserved_is_zero_;
    void* stream_;
    Site site_;
    bool is_used_ = false;
    LaunchConfiguration* outer_;
};

}  // namespace sunfleck::ascend::detail
