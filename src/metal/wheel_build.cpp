#include "metal/wheel_build.hpp"

#include <fmt/format.h>

#include "blackhole/chip/costs.hpp"
#include "host/device.hpp"
#include "sunfleck/errors.hpp"

namespace sunfleck::detail {

void build_with_wheel(KernelPlan& plan, const std::filesystem::path& root) {
    std::error_code error;
    const std::filesystem::path wheel = read_symlink(root / "tt_metal", error).parent_path();
    if (error) {
        throw Error(root.string() + " is not what sunfleck.ttnn.kernel_root() gives");
    }
    plan.flags.insert(plan.flags.end(), {"-iquote", root / "borrowed"});
    for (const char* folder : {"", "ttnn", "ttnn/cpp"}) {
        plan.flags.push_back("-I" + (root / folder).string());
    }
    // Findings then name the wheel's files, and not our links to them.
    plan.flags.push_back(fmt::format("-fdebug-prefix-map={}={}", (root / "ttnn").string(),
                                     (wheel / "ttnn").string()));
    plan.first_lines += "#define SUNFLECK_WITH_WHEEL\n";
    plan.last_lines += kAsTtMetalBuilds;
    plan.first_header = root / "standard.h";
    plan.software_float_cycles = blackhole::costs::kSoftwareDivide;
}

void precompile_for_wheel(const std::filesystem::path& root, const Device& device) noexcept {
    try {
        KernelPlan plan{.kernel = Kernel{}, .opt = "O2"};
        build_with_wheel(plan, root);
        jit::Builder(device.settings.builder)
            .precompile(recipe_of(plan, blackhole::Role::kReader, {}, {}, device));
    } catch (const std::exception&) {
        // The first kernel's build says what is wrong.
    }
}

}  // namespace sunfleck::detail
