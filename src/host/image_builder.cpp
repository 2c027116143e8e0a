#include "host/image_builder.hpp"

#include <fmt/format.h>

#include <cctype>

#include "blackhole/chip/c_library.hpp"
#include "blackhole/chip/cpu_model.hpp"
#include "host/device.hpp"
#include "host/format_conversions.hpp"
#include "jit/errors.hpp"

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

std::string literal_of(const std::string& text) {
    std::string literal = "\"";
    for (const unsigned char letter : text) {
        literal += fmt::format("\\{:03o}", letter);
    }
    return literal + "\"";
}

/// The macros that device/sunfleck_device/kernel.h lists.
std::string prelude_of(const ImagePlan& plan, const KernelPlan& own, Role role,
                       const Device& owner) {
    const blackhole::Grid grid = owner.topology.grid;
    std::string text;
    const auto define = [&](const std::string& name, const auto& value) {
        text += fmt::format("#define {} {}\n", name, value);
    };
    const bool computes = role >= Role::kUnpack;
    if (computes) {
        const int thread = static_cast<int>(role) - static_cast<int>(Role::kUnpack);
        define("COMPILE_FOR_TRISC", thread);
        define(std::array{"TRISC_UNPACK", "TRISC_MATH", "TRISC_PACK"}[thread], "1");
    } else {
        define(own.on_first_cpu ? "COMPILE_FOR_BRISC" : "COMPILE_FOR_NCRISC", "1");
    }
    define("ARCH_BLACKHOLE", "1");
    define("NOC_INDEX", own.noc);
    define("SUNFLECK_COLUMNS", grid.columns);
    define("SUNFLECK_ROWS", grid.rows);

    std::string list;
    for (const uint32_t word : own.kernel->compile_args) {
        list += fmt::format("{}U,", word);
    }
    define("SUNFLECK_COMPILE_ARGS", std::exchange(list, ""));
    for (const auto& [name, word] : own.kernel->named_compile_args) {
        list += fmt::format("{{{},{}U}},", literal_of(name), word);
    }
    define("SUNFLECK_NAMED_ARGS", std::exchange(list, ""));
    std::vector<int> formats(device::kBuffers, UINT8_MAX);
    for (const Buffer& buffer : plan.buffers) {
        formats[buffer.index] = static_cast<int>(format_of(buffer.format));
    }
    for (const int format : formats) {
        list += fmt::format("{},", format);
    }
    define("SUNFLECK_BUFFER_FORMATS", list);

    // Movers get the defaults, so that a change of these does not rebuild them.
    const ComputeOptions compute = computes ? plan.compute : ComputeOptions{};
    define("SUNFLECK_FIDELITY", static_cast<int>(compute.math_fidelity));
    define("SUNFLECK_DST_32BIT", int{compute.fp32_dest_acc_en});
    define("SUNFLECK_DST_FULL_SYNC", int{compute.dst_full_sync_en});
    define("SUNFLECK_APPROX", int{compute.math_approx_mode});
    if (owner.sink.severity_of("assert") != report::Severity::kError ||
        owner.sink.severity_of("print-format") != report::Severity::kError) {
        define("SUNFLECK_CHECKS_MAY_RETURN", 1);
    }
    text += "#include \"sunfleck_device/entry.h\"\n";
    for (const auto& [name, value] : own.kernel->defines) {
        define(name, value + " /**/");  // The comment keeps a final backslash on its own line.
    }
    return text;
}

/// Says so if the compiler's first error is about the vendor's low-level library.
std::string low_level_hint(const std::string& output) {
    const size_t error = output.find("error");
    const std::string line =
        error == std::string::npos ? "" : output.substr(error, output.find('\n', error) - error);
    const auto is_letter = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_';
    };
    for (const char* prefix : {"llk_", "TTI_", "TT_OP", "ckernel_"}) {
        if (const size_t start = line.find(prefix); start != std::string::npos) {
            return "\n" +
                   std::string(line.begin() + start,
                               std::find_if_not(line.begin() + start, line.end(), is_letter)) +
                   " is low-level code that Sunfleck does not model; use the calls of api/compute/";
        }
    }
    return "";
}

std::array<jit::Binary, kRoles> build_kernels(const ImagePlan& plan, Device& device) {
    std::vector<jit::Recipe> recipes;
    std::vector<unsigned> roles;
    for (unsigned role = 0; role < kRoles; ++role) {
        if (const KernelPlan& own = plan.kernels[std::min(role, 2U)]; own.kernel) {
            roles.push_back(role);
            recipes.push_back({.source = own.kernel->source,
                               .prelude = prelude_of(plan, own, Role(role), device),
                               .flags = {"-" + own.opt},
                               .metered_as = blackhole::kTensixCpu,
                               .probed = device.settings.check,
                               .imports = blackhole::c_library()});
        }
    }
    try {
        std::vector<jit::Binary> built = jit::Builder(device.settings.builder).build(recipes);
        std::array<jit::Binary, kRoles> binaries;
        for (size_t index = 0; index < roles.size(); ++index) {
            binaries[roles[index]] = std::move(built[index]);
        }
        return binaries;
    } catch (const jit::InstructionError& error) {
        throw KernelInstructionError(plan.name + ": " + error.what());
    } catch (const jit::BuildError& error) {
        throw ProgramError(plan.name + ": the kernels cannot be built:\n" + error.what() +
                           low_level_hint(error.what()));
    } catch (const jit::CacheError& error) {
        throw Error(error.what());
    }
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
    blackhole::CoreImage image{
        .name = plan.name,
        .compute = {.fidelity_phases = static_cast<unsigned>(plan.compute.math_fidelity),
                    .dst_32bit = plan.compute.fp32_dest_acc_en,
                    .dst_full_sync = plan.compute.dst_full_sync_en,
                    .approximate = plan.compute.math_approx_mode,
                    .bfp8_pack_precise = plan.compute.bfp8_pack_precise,
                    .fast_numerics = device.settings.fast_numerics},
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
    for (const uint32_t buffer : plan.compute.unpack_to_dest) {
        image.compute.unpack_to_dst_buffers |= uint64_t{1} << buffer;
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
