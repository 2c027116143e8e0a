#include "host/image_builder.hpp"

#include <fmt/format.h>

#include "host/device.hpp"
#include "host/format_conversions.hpp"

namespace sunfleck::detail {
namespace {

using blackhole::kRoles;
using blackhole::Role;

uint64_t footprint(const Buffer& buffer) {
    return footprint_of(uint64_t{buffer.pages} * buffer.page_bytes);
}

void add_recipes(const ImagePlan& plan, const blackhole::CoreImage& image, const Device& device,
                 std::vector<jit::Recipe>& recipes) {
    BufferFacts buffers;
    for (const blackhole::BufferLayout& buffer : image.buffers) {
        buffers.formats[buffer.index] = static_cast<uint8_t>(buffer.format);
        buffers.tiles[buffer.index] = buffer.tile;
    }
    for (unsigned role = 0; role < kRoles; ++role) {
        if (const KernelPlan& own = plan.kernels[std::min(role, 2U)]; own.kernel) {
            recipes.push_back(recipe_of(own, Role(role), buffers, plan.compute, device));
        }
    }
}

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
        const size_t room = private_bytes_of(Role(role));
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
        bytes += binary.image == nullptr ? 0 : least_bytes_of(binary);
    }
    const size_t room = device.options.kernel_bytes + device.more_kernel_bytes;
    if (bytes > room && device.may_grow_kernel_bytes) {
        device.more_kernel_bytes += footprint_of(bytes - room);
    } else if (bytes > room) {
        throw KernelSizeError(fmt::format(
            "{}: the kernels need at least {} bytes of L1, and have {}; give the "
            "Session more kernel_bytes, or build with opt Os{}",
            plan.name, bytes, room,
            follows_later_release()
                ? ""
                : ". With SUNFLECK_KOMOREBI=0.6, kernel_bytes=None grows to fit the first load"));
    }
}

/// Kernels that have the same common arguments share them.
void add_common_arguments(const ImagePlan& plan, blackhole::CoreImage& image) {
    Words& all = image.common_arguments;
    for (size_t list = 0; list < plan.kernels.size(); ++list) {
        const std::optional<Kernel>& kernel = plan.kernels[list].kernel;
        const Words own = kernel ? kernel->common_args.value_or(Words{}) : Words{};
        auto place = std::search(all.begin(), all.end(), own.begin(), own.end());
        place = place == all.end() ? all.insert(place, own.begin(), own.end()) : place;
        image.common_parts[list] = {static_cast<uint32_t>(place - all.begin()),
                                    static_cast<uint32_t>(own.size())};
    }
    if (all.size() > device::kArgumentWords) {
        throw ProgramError(fmt::format(
            "{}: the kernels of core {} have {} common arguments in all; the most is {}", plan.name,
            plan.cores.front(), all.size(), device::kArgumentWords));
    }
}

/// All of an image that the plan's cores share, but the kernels.
blackhole::CoreImage common_image(const ImagePlan& plan, Device& device) {
    end_of_buffers(plan, device);
    blackhole::CoreImage image{.name = plan.name,
                               .buffers = plan.layouts,
                               .compute = config_of(plan.compute, device),
                               .semaphores = plan.semaphores};
    std::ranges::copy(
        layouts_of(plan.buffers, device.system().options().first_data_address + plan.front_bytes),
        std::back_inserter(image.buffers));
    add_common_arguments(plan, image);
    return image;
}

void add_images(const ImagePlan& plan, Device& device, std::vector<blackhole::CoreImage>& images) {
    const blackhole::CoreImage common = common_image(plan, device);
    for (const uint32_t core : plan.cores) {
        blackhole::CoreImage& image = images.emplace_back(common);
        image.core = core;
        for (size_t list = 0; list < plan.kernels.size(); ++list) {
            const std::optional<Kernel>& kernel = plan.kernels[list].kernel;
            const Words& words = image.arguments[list] =
                kernel && kernel->args ? kernel->args(core) : Words{};
            if (words.size() > device::kArgumentWords) {
                throw ProgramError(
                    fmt::format("{}: a kernel of core {} has {} runtime arguments, the runtime's "
                                "own included; the most is {}",
                                plan.name, core, words.size(), device::kArgumentWords));
            }
        }
    }
}

void set_first_core(std::vector<blackhole::CoreImage>& images, blackhole::Grid grid) {
    unsigned column = UINT8_MAX;
    unsigned row = UINT8_MAX;
    for (const blackhole::CoreImage& image : images) {
        column = std::min(column, image.core % grid.columns);
        row = std::min(row, image.core / grid.columns % grid.rows);
    }
    for (blackhole::CoreImage& image : images) {
        image.first_column = column;
        image.first_row = row;
    }
}

}  // namespace

uint64_t footprint_of(uint64_t bytes) {
    constexpr uint64_t kAlignment = 64;
    return (std::min(bytes, uint64_t{1} << 56) + kAlignment - 1) / kAlignment * kAlignment;
}

std::vector<blackhole::BufferLayout> layouts_of(const std::vector<Buffer>& buffers,
                                                uint32_t address) {
    std::vector<blackhole::BufferLayout> layouts;
    for (const Buffer& buffer : buffers) {
        layouts.push_back(
            {buffer.index, format_of(buffer.format), address, buffer.page_bytes, buffer.pages});
        address += footprint(buffer);
    }
    return layouts;
}

// The card's code is not ours to see. Two bytes for each of the host's instructions is well below
// its real size, so only what certainly does not fit is refused.
size_t least_bytes_of(const jit::Binary& binary) {
    return 2 * binary.instructions + binary.constant_bytes();
}

void require_free_l1(const std::string& who, uint64_t bytes, Device& device) {
    const uint32_t first = device.system().options().first_data_address;
    uint32_t ceiling = device::kL1Bytes;
    for (unsigned card = 0; card < device.topology.cards; ++card) {
        const auto tensors = device.card(card).memories().l1_tensors.regions();
        ceiling = tensors.empty() ? ceiling : std::min(ceiling, tensors.front().address);
    }
    if (bytes > ceiling - first) {
        throw L1BudgetError(fmt::format(
            "{} need {} bytes of L1, but {} are free{}; use fewer or smaller pages", who, bytes,
            ceiling - first, ceiling == device::kL1Bytes ? "" : " below the sharded tensors"));
    }
}

uint32_t end_of_buffers(const ImagePlan& plan, Device& device) {
    uint64_t bytes = plan.front_bytes;
    for (const Buffer& buffer : plan.buffers) {
        bytes += footprint(buffer);
    }
    require_free_l1(plan.name + ": the buffers" + (plan.extra_bytes != 0 ? " and the trace" : ""),
                    bytes + plan.extra_bytes, device);
    return device.system().options().first_data_address + bytes;
}

std::vector<blackhole::CoreImage> build_images(std::span<const ImagePlan> plans, Device& device) {
    std::vector<blackhole::CoreImage> images;
    std::vector<jit::Recipe> recipes;
    for (const ImagePlan& plan : plans) {
        add_images(plan, device, images);
        add_recipes(plan, images.back(), device, recipes);
    }
    set_first_core(images, device.topology.grid);

    std::vector<jit::Binary> built = build_recipes(plans.front().name, recipes, device);
    auto binary = built.begin();
    auto image = images.begin();
    for (const ImagePlan& plan : plans) {
        std::array<jit::Binary, kRoles> kernels;
        for (unsigned role = 0; role < kRoles; ++role) {
            if (plan.kernels[std::min(role, 2U)].kernel) {
                kernels[role] = std::move(*binary++);
            }
        }
        check_size(plan, kernels, device);
        for (const auto end = image + std::ssize(plan.cores); image != end; ++image) {
            image->kernels = kernels;
        }
    }
    return images;
}

}  // namespace sunfleck::detail
