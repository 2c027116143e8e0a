// From what ttnn has written into the cores to images that the card can load.
#pragma once

#include "host/device.hpp"
#include "metal/ttnn/generated_kernel.hpp"
#include "metal/ttnn/launch_message.hpp"

namespace sunfleck::ttnn {

class Programs {
public:
    explicit Programs(detail::Device& device) : device_(device) {}

    /// Each bank of L1 as 16 bits, x | y << 6. Only the first call counts: programs reuse its
    /// place.
    void note_bank_table(std::span<const std::byte> table);

    /// Builds the kernels that it has not met before. Throws ProgramError, with `name` in front.
    std::vector<blackhole::CoreImage> images_of(const std::string& name,
                                                const std::map<unsigned, LaunchMessage>& cores);
    /// The files of those kernels, which must have been built.
    std::vector<std::filesystem::path> sources_of(
        const std::map<unsigned, LaunchMessage>& cores) const;

private:
    struct Built {
        GeneratedKernel generated;
        jit::Binary binary;
    };

    void build_new_kernels(const std::string& name, const std::map<unsigned, LaunchMessage>& cores);
    blackhole::CoreImage image_of(unsigned core, const LaunchMessage& message) const;

    detail::Device& device_;
    std::vector<uint16_t> l1_banks_;
    /// By their folders.
    std::map<std::string, Built, std::less<>> kernels_;
};

}  // namespace sunfleck::ttnn
