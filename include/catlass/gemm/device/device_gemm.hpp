// The host's handle on a kernel.
#pragma once

#include "acl/acl.h"
#include "catlass/arch/platform.hpp"
#include "catlass/status.hpp"

namespace Catlass::Gemm::Device {

template <class Kernel_>
class DeviceGemm {
public:
    using Kernel = Kernel_;
    using Arguments = typename Kernel::Arguments;
    using Params = typename Kernel::Params;

    static Status CanImplement(const Arguments& args) {
        return Kernel::CanImplement(args) ? Status::kSuccess : Status::kInvalid;
    }

    /// The bytes of global memory that `Initialize` must be given.
    static size_t GetWorkspaceSize(const Arguments& args) { return Kernel::GetWorkspaceSize(args); }

    Status Initialize(const Arguments& args, uint8_t* workspace = nullptr,
                      aclrtStream /*stream*/ = nullptr) {
        params_ = Kernel::ToUnderlyingArguments(args, workspace);
        return Status::kSuccess;
    }

    const Params& params() const { return params_; }

    /// Runs the kernel on `blockDim` cores, and returns when it has ended. A fault in the kernel is
    /// thrown from here.
    Status Run(aclrtStream /*stream*/, uint32_t blockDim, uint64_t /*hardwareSyncAddr*/ = 0) {
        Arch::Platform<typename Kernel::ArchTag>::template Launch<Kernel>(params_, blockDim);
        return Status::kSuccess;
    }

    Status operator()(aclrtStream stream, uint32_t blockDim, uint64_t hardwareSyncAddr = 0) {
        return Run(stream, blockDim, hardwareSyncAddr);
    }

private:
    Params params_;
};

}  // namespace Catlass::Gemm::Device
