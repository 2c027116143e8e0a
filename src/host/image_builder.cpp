#include "host/image_builder.hpp"

#include <fmt/format.h>

#include "host/device.hpp"
#include "host/format_conversions.hpp"

namespace sunfleck::detail {
namespace {

using blackhole::kRoles;
using blackhole::Role;

constexpr uint64_t kBufferAlignment = 64;

uint64_t footprint(const Buffer& buffer) {
    const uint64_t bytes = uint64_t{buffer.pages} * buffer.page_bytes;
    return std::min<uint64_t>((bytes + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment,
                              uint64_t{1} << 56);
}

std::array<jit::Binary, kRoles> build_kernels(const ImagePlan& plan, Device& device) {
    BufferFacts buffers;
    for (const Buffer& buffer : plan.buffers) {
        buffers.formats[buffer.index] = static_cast<uint8_t>(format_of(buffer.format));
    }
    std::vector<jit::Recipe> recipes;
    std::vector<unsigned> roles;
    for (unsigned role = 0; role < kRoles; ++role) {
        if (const KernelPlan& own = plan.kernels[std::min(role, 2U)]; own.kernel) {
            roles.push_back(role);
            recipes.push_back(recipe_of(own, Role(role), buffers, plan.compute, device));
        }
    }
    std::vector<jit::Binary> built = build_recipes(plan.name, recipes, device);
    std::array<jit::Binary, kRoles> binaries;
    for (size_t index = 0; index < roles.size(); ++index) {
        binaries[roles[index]] = std::move(built[index]);
    }
    return binaries;
}

// The card's code is not ours to see. Two bytes for each of the host's instructions is well below
// its real size, so only what certainly does not fit is refused.
void check_size(const ImagePlan& plan, const std::array<jit::Binary, kRoles>& kernels,
                Device& device) {
    for (unsigned role = 0; role < kRoles; ++role) {
        if (const jit::Binary& binary = kernels[role];
            binary.image != nullptr &&
            binary.image->size() + binary.writable_bytes() > blackhole::AddressSpace::kKernelSpan) {
            throw KernelSizeError(fmt::format(
                "{}: the globals of {} take {} bytes; keep large arrays in a buffer", plan.name,
                plan.kernels[std::min(role, 2U)].kernel->source.string(), binary.writable_bytes()));
        }
        const size_t room = Role(role) >= Role::kUnpack ? 4096 : 8192;
        if (const jit::Binary& binary = kernels[role];
            binary.image != nullptr && binary.writable_bytes() > room) {
            device.sink.add(
                {.rule = "private-memory",
                 .message = fmt::format(
                     "the globals of {} take {} bytes, and the {} CPU has {} for globals and stack",
                     plan.kernels[std::min(role, 2U)].kernel->source.string(),
                     binary.writable_bytes(), blackhole::kRoleNames[role], room)});
            if (device.sink.has_errors()) {
                throw KernelSizeError(plan.name + ": " + device.sink.take_errors().front().text());
            }
        }
    }
    size_t bytes = 0;
    for (const jit::Binary& binary : kernels) {
        bytes += binary.image == nullptr ? 0 : 2 * binary.instructions + binary.constant_bytes();
    }
    if (bytes > device.options.kernel_bytes) {
        throw KernelSizeError(
            fmt::format("{}: the kernels need at least {} bytes of L1, and have {}; give the "
                        "Session more kernel_bytes, or build with opt Os",
                        plan.name, bytes, device.options.kernel_bytes));
    }
}

/// All of an image that the plan's cores share, but the kernels.
blackhole::CoreImage common_image(const ImagePlan& plan, Device& device) {
    blackhole::CoreImage image{.name = plan.name,
                               .compute = config_of(plan.compute, device),
                               .common_arguments = plan.common_args,
                               .semaphores = plan.semaphores,
                               .first_column = UINT8_MAX,
                               .first_row = UINT8_MAX};
    uint32_t address = device.system().options().first_data_address;
    for (const Buffer& buffer : plan.buffers) {
        image.buffers.push_back(
            {buffer.index, format_of(buffer.format), address, buffer.page_bytes, buffer.pages});
        address += footprint(buffer);
    }
    const blackhole::Grid grid = device.topology.grid;
    for (const uint32_t core : plan.cores) {
        image.first_column = std::min<unsigned>(image.first_column, core % grid.columns);
        image.first_row = std::min<unsigned>(image.first_row, core / grid.columns % grid.rows);
    }
    return image;
}

}  // namespace

uint32_t end_of_buffers(const ImagePlan& plan, Device& device) {
    const uint32_t first = device.system().options().first_data_address;
    uint32_t ceiling = device::kL1Bytes;
    for (unsigned card = 0; card < device.topology.cards; ++card) {
        const auto tensors = device.card(card).memories().l1_tensors.regions();
        ceiling = tensors.empty() ? ceiling : std::min(ceiling, tensors.front().address);
    }
    uint64_t bytes = 0;
    for (const Buffer& buffer : plan.buffers) {
        bytes += footprint(buffer);
    }
    if (bytes + plan.extra_bytes > ceiling - first) {
        throw L1BudgetError(fmt::format(
            "{}: the buffers{} need {} bytes of L1, but {} are free{}; use fewer or smaller pages",
            plan.name, plan.extra_bytes != 0 ? " and the trace" : "", bytes + plan.extra_bytes,
            ceiling - first, ceiling == device::kL1Bytes ? "" : " below the sharded tensors"));
    }
    return first + bytes;
}

std::vector<blackhole::CoreImage> build_images(const ImagePlan& plan, Device& device) {
    end_of_buffers(plan, device);
    std::vector<blackhole::CoreImage> images(plan.cores.size(), common_image(plan, device));
    for (size_t index = 0; index < images.size(); ++index) {
        const uint32_t core = images[index].core = plan.cores[index];
        for (size_t list = 0; list < plan.kernels.size(); ++list) {
            const std::optional<Kernel>& kernel = plan.kernels[list].kernel;
            const Words& words = images[index].arguments[list] =
                kernel && kernel->args ? kernel->args(core) : Words{};
            if (words.size() > device::kArgumentWords) {
                throw ProgramError(
                    fmt::format("{}: a kernel of core {} has {} runtime arguments, the runtime's "
                                "own included; the most is {}",
                                plan.name, core, words.size(), device::kArgumentWords));
            }
        }
    }
    const std::array<jit::Binary, kRoles> kernels = build_kernels(plan, device);
    check_size(plan, kernels, device);
    for (blackhole::CoreImage& image : images) {
        image.kernels = kernels;
    }
    return images;
}

}  // namespace sunfleck::detail
