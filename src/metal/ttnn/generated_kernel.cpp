#include "metal/ttnn/generated_kernel.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/os/files.hpp"
#include "metal/ttnn/stand_in.hpp"
#include "metal/wheel_build.hpp"
#include "sunfleck/errors.hpp"
#include "sunfleck_device/data_format.h"

namespace sunfleck::ttnn {
namespace {

namespace fs = std::filesystem;
using blackhole::Role;

std::string contents_of(const fs::path& file) {
    std::optional<std::string> text = os::read_file(file);
    if (!text) {
        throw Error(fmt::format("ttnn's file {} is gone; run the program again", file.string()));
    }
    return std::move(*text);
}

Words numbers_in(std::string list) {
    std::ranges::replace(list, ',', ' ');
    std::istringstream text(list);
    return {std::istream_iterator<uint32_t>(text), {}};
}

/// chlkc_descriptors.h: a table for each fact of the buffers, and compute's options.
class Descriptors {
public:
    explicit Descriptors(const fs::path& file) : text_(contents_of(file)) {}

    Words table(const std::string& name) const {
        const size_t first = text_.find('{', text_.find(" " + name + "[")) + 1;
        Words values = numbers_in(text_.substr(first, text_.find('}', first) - first));
        values.resize(device::kBuffers, UINT8_MAX);
        return values;
    }
    bool says(std::string_view words) const { return text_.find(words) != std::string::npos; }

private:
    std::string text_;
};

void read_descriptors(const Descriptors& descriptors, GeneratedKernel& kernel) {
    const Words in_l1 = descriptors.table("unpack_src_format");
    const Words unpacked = descriptors.table("unpack_dst_format");
    const Words before_packing = descriptors.table("pack_src_format");
    const Words face_rows = descriptors.table("unpack_tile_face_r_dim");
    const Words faces_down = descriptors.table("unpack_num_faces_r_dim");
    const Words faces_across = descriptors.table("unpack_num_faces_c_dim");
    ComputeOptions& compute = kernel.compute;
    compute.fp32_dest_acc_en = descriptors.says("DST_ACCUM_MODE = true");
    compute.math_approx_mode = descriptors.says("APPROX = true");
    compute.dst_full_sync_en = descriptors.says("DstSync::SyncFull");
    for (const unsigned phases : {0, 2, 3, 4}) {
        if (descriptors.says(fmt::format("MathFidelity>({})", phases))) {
            compute.math_fidelity = static_cast<Fidelity>(std::max(phases, 1U));
        }
    }
    for (uint32_t buffer = 0; buffer < device::kBuffers; ++buffer) {
        const auto format = static_cast<DataFormat>(in_l1[buffer]);
        kernel.buffers.formats[buffer] = in_l1[buffer];
        kernel.buffers.tiles[buffer] = {static_cast<uint8_t>(face_rows[buffer]),
                                        static_cast<uint8_t>(faces_down[buffer]),
                                        static_cast<uint8_t>(faces_across[buffer])};
        if (format == DataFormat::Float32 && unpacked[buffer] == in_l1[buffer]) {
            compute.unpack_to_dest.insert(buffer);
        }
        compute.bfp8_pack_precise |=
            format == DataFormat::Bfp8_b && before_packing[buffer] != in_l1[buffer];
    }
}

/// What ttnn tells its own headers about the card, and ours know already.
bool is_about_the_card(std::string_view macro) {
    constexpr std::string_view kMacros[] = {
        "ARCH_BLACKHOLE", "COMPILE_FOR_BRISC", "COMPILE_FOR_NCRISC", "COMPILE_FOR_TRISC",
        "NAMESPACE",      "NOC_INDEX",         "NUM_DRAM_BANKS",     "NUM_L1_BANKS"};
    return std::ranges::count(kMacros, macro) != 0 || macro.starts_with("UCK_CHLKC_");
}

void read_define(const std::string& definition, detail::KernelPlan& plan) {
    const size_t equals = definition.find('=');
    const std::string macro = definition.substr(0, equals);
    const std::string value = equals == std::string::npos ? "1" : definition.substr(equals + 1);
    if (macro == "KERNEL_COMPILE_TIME_ARGS") {
        plan.kernel->compile_args = numbers_in(value);
    } else if (macro == "NOC_INDEX") {
        plan.noc = std::stoi(value);
    } else if (!is_about_the_card(macro)) {
        plan.first_lines += fmt::format("#define {} {}\n", macro, value);
    }
}

/// The wheel's own platform headers are register writes, which ours replace.
bool is_of_the_platform(const fs::path& folder, const fs::path& root) {
    return (folder.lexically_normal() / "").string().starts_with((root / "tt_metal" / "").string());
}

/// ttnn includes a kernel's file by its absolute path, and everything else by a relative one.
std::optional<fs::path> file_included_by(const std::string& text) {
    const size_t line = text.find("#include \"/");
    if (line == std::string::npos) {
        return std::nullopt;
    }
    const size_t start = text.find('/', line);
    return text.substr(start, text.find('"', start) - start);
}

}  // namespace

GeneratedKernel read_kernel(const fs::path& folder, Role role) {
    constexpr std::array kSources{"kernel_includes.hpp", "kernel_includes.hpp", "chlkc_unpack.cpp",
                                  "chlkc_math.cpp", "chlkc_pack.cpp"};
    const fs::path generated = folder.parent_path();
    GeneratedKernel kernel{{Kernel{generated / kSources[static_cast<int>(role)]}}};
    detail::KernelPlan& plan = kernel.plan;
    plan.on_first_cpu = role == Role::kWriter;
    read_descriptors(Descriptors(generated / "chlkc_descriptors.h"), kernel);

    std::vector<std::string> arguments;
    std::istringstream saved(contents_of(folder / kSavedArguments));
    while (std::getline(saved, arguments.emplace_back(), '\0')) {
    }
    const fs::path root = arguments.front();
    const std::string text = contents_of(plan.kernel->source);
    kernel.is_the_wheels = text.find('"' + (root / "ttnn/").string()) != std::string::npos;
    kernel.source = file_included_by(text).value_or(plan.kernel->source);
    plan.first_lines = "#define SUNFLECK_NAMES_FROM_TTNN\n";
    for (size_t index = 1; index < arguments.size(); ++index) {
        const std::string& argument = arguments[index];
        if (argument.starts_with("-D")) {
            read_define(argument.substr(2), plan);
        } else if (argument.starts_with("-I") && !is_of_the_platform(argument.substr(2), root)) {
            plan.flags.push_back("-I" + (folder / argument.substr(2)).lexically_normal().string());
        } else if (argument.starts_with("-O")) {
            plan.opt = argument.substr(1);
        }
    }
    for (const char* header : {"named_ct_arg_map_generated.h", "defines_generated.h"}) {
        if (fs::exists(generated / header)) {
            plan.first_lines += fmt::format("#include \"{}\"\n", header);
        }
    }
    detail::build_with_wheel(plan, root);
    return kernel;
}

}  // namespace sunfleck::ttnn
