#include "host/image_builder.hpp"

#include <cctype>

#include "host/device.hpp"
#include "jit/errors.hpp"
#include "report/journal.hpp"

namespace sunfleck::detail {
namespace {

using blackhole::kRoles;
using blackhole::Role;
using std::to_string;

constexpr uint64_t kBufferAlignment = 64;

uint64_t footprint(const Buffer& buffer) {
    const uint64_t bytes = uint64_t{buffer.pages} * buffer.page_bytes;
    return std::min<uint64_t>((bytes + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment,
                              uint64_t{1} << 56);
}

std::string literal_of(const std::string& text) {
    std::string literal = "\"";
    for (const unsigned char letter : text) {
        literal += {'\\', char('0' + (letter >> 6)), char('0' + (letter >> 3 & 7)),
                    char('0' + (letter & 7))};
    }
    return literal + "\"";
}

/// The macros that device/sunfleck_device/kernel.h lists.
std::string prelude_of(const ImagePlan& plan, const KernelPlan& own, Role role,
                       blackhole::Grid grid) {
    std::string text;
    const auto define = [&](const std::string& name, const std::string& value) {
        text += "#define " + name + " " + value + "\n";
    };
    const bool computes = role >= Role::kUnpack;
    if (computes) {
        const int thread = static_cast<int>(role) - static_cast<int>(Role::kUnpack);
        define("COMPILE_FOR_TRISC", to_string(thread));
        define(std::array{"TRISC_UNPACK", "TRISC_MATH", "TRISC_PACK"}[thread], "1");
    } else {
        define(own.on_first_cpu ? "COMPILE_FOR_BRISC" : "COMPILE_FOR_NCRISC", "1");
    }
    define("ARCH_BLACKHOLE", "1");
    define("NOC_INDEX", to_string(own.noc));
    define("SUNFLECK_COLUMNS", to_string(grid.columns));
    define("SUNFLECK_ROWS", to_string(grid.rows));

    std::string list;
    for (const uint32_t word : own.kernel->compile_args) {
        list += to_string(word) + "U,";
    }
    define("SUNFLECK_COMPILE_ARGS", std::exchange(list, ""));
    for (const auto& [name, word] : own.kernel->named_compile_args) {
        list += "{" + literal_of(name) + "," + to_string(word) + "U},";
    }
    define("SUNFLECK_NAMED_ARGS", std::exchange(list, ""));
    std::vector<int> formats(device::kBuffers, UINT8_MAX);
    for (const Buffer& buffer : plan.buffers) {
        formats[buffer.index] = static_cast<int>(buffer.format);
    }
    for (const int format : formats) {
        list += to_string(format) + ",";
    }
    define("SUNFLECK_BUFFER_FORMATS", list);

    // Movers get the defaults, so that a change of these does not rebuild them.
    const ComputeOptions compute = computes ? plan.compute : ComputeOptions{};
    define("SUNFLECK_FIDELITY", to_string(static_cast<int>(compute.math_fidelity)));
    define("SUNFLECK_DST_32BIT", to_string(int{compute.fp32_dest_acc_en}));
    define("SUNFLECK_DST_FULL_SYNC", to_string(int{compute.dst_full_sync_en}));
    define("SUNFLECK_APPROX", to_string(int{compute.math_approx_mode}));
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
                               .prelude = prelude_of(plan, own, Role(role), device.card().grid()),
                               .flags = {"-" + own.opt},
                               .metered = true,
                               .probed = device.settings.check});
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
void check_size(const ImagePlan& plan, const blackhole::ProgramImage& image,
                uint32_t kernel_bytes) {
    for (unsigned role = 0; role < kRoles; ++role) {
        const size_t room = Role(role) >= Role::kUnpack ? 4096 : 8192;
        if (const jit::Binary& binary = image.kernels[role];
            binary.image != nullptr && binary.writable_bytes() > room) {
            const check::Finding finding{
                .rule = "private-memory",
                .message = "the globals of " +
                           plan.kernels[std::min(role, 2U)].kernel->source.string() + " take " +
                           to_string(binary.writable_bytes()) + " bytes, and the " +
                           blackhole::kRoleNames[role] + " CPU has " + to_string(room) +
                           " for globals and stack",
                .fix = "keep large arrays in a buffer"};
            check::record(finding);
            throw KernelSizeError(plan.name + ": " + finding.text());
        }
    }
    size_t bytes = 0;
    for (const jit::Binary& binary : image.kernels) {
        bytes += binary.image == nullptr ? 0 : 2 * binary.instructions + binary.constant_bytes();
    }
    if (bytes > kernel_bytes) {
        throw KernelSizeError(plan.name + ": the kernels need at least " + to_string(bytes) +
                              " bytes of L1, and have " + to_string(kernel_bytes) +
                              "; give the Session more kernel_bytes, or build with opt Os");
    }
}

}  // namespace

uint32_t end_of_buffers(const ImagePlan& plan, Device& device) {
    const uint32_t first = device.card().options().first_data_address;
    const auto& tensors = device.card().memories().l1_tensors.regions();
    const uint32_t ceiling = tensors.empty() ? device::kL1Bytes : tensors.front().address;
    uint64_t bytes = 0;
    for (const Buffer& buffer : plan.buffers) {
        bytes += footprint(buffer);
    }
    if (bytes + plan.extra_bytes > ceiling - first) {
        throw L1BudgetError(
            plan.name + ": the buffers" + (plan.extra_bytes != 0 ? " and the trace" : "") +
            " need " + to_string(bytes + plan.extra_bytes) + " bytes of L1, but " +
            to_string(ceiling - first) + " are free" +
            (tensors.empty() ? "" : " below the sharded tensors") + "; use fewer or smaller pages");
    }
    return first + bytes;
}

blackhole::ProgramImage build_image(const ImagePlan& plan, Device& device) {
    end_of_buffers(plan, device);
    blackhole::ProgramImage image;
    uint32_t address = device.card().options().first_data_address;
    for (const Buffer& buffer : plan.buffers) {
        image.buffers.push_back({buffer.index, static_cast<math::Format>(buffer.format), address,
                                 buffer.page_bytes, buffer.pages});
        address += footprint(buffer);
    }
    image.compute = {.fidelity_phases = static_cast<unsigned>(plan.compute.math_fidelity),
                     .dst_32bit = plan.compute.fp32_dest_acc_en,
                     .dst_full_sync = plan.compute.dst_full_sync_en,
                     .approximate = plan.compute.math_approx_mode,
                     .bfp8_pack_precise = plan.compute.bfp8_pack_precise,
                     .fast_numerics = device.settings.fast_numerics};
    for (const uint32_t buffer : plan.compute.unpack_to_dest) {
        image.compute.unpack_to_dst_buffers |= uint64_t{1} << buffer;
    }
    for (const uint32_t core : plan.cores) {
        blackhole::CoreImage& own = image.cores.emplace_back(blackhole::CoreImage{core});
        for (size_t list = 0; list < own.arguments.size(); ++list) {
            const std::optional<Kernel>& kernel = plan.kernels[list].kernel;
            own.arguments[list] = kernel && kernel->args ? kernel->args(core) : Words{};
            if (own.arguments[list].size() > device::kArgumentWords) {
                throw ProgramError(
                    plan.name + ": a kernel of core " + to_string(core) + " has " +
                    to_string(own.arguments[list].size()) +
                    " runtime arguments, the runtime's own included; the most is 342");
            }
        }
    }
    image.name = plan.name;
    image.kernels = build_kernels(plan, device);
    check_size(plan, image, device.options.kernel_bytes);
    return image;
}

}  // namespace sunfleck::detail
