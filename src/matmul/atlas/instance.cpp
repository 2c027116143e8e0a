#include "matmul/atlas/instance.hpp"

#include "base/os/mapping.hpp"
#include "host/ascend_device.hpp"
#include "host/settings.hpp"
#include "jit/builder.hpp"
#include "jit/errors.hpp"

namespace sunfleck::ascend {
namespace {

constexpr const char* kExports = R"(
extern "C" {
[[gnu::visibility("default")]] sunfleck::ascend::detail::Instance sunfleck_instance = make_instance();
}
namespace sunfleck::ascend::detail {
CorePort& current_core() { return sunfleck_instance.current_core(); }
CorePort& core_for_cube_work() { return current_core(); }
CorePort& core_for_vector_work() { return current_core(); }
}
)";

jit::Binary build(const std::string& source, const Settings& settings) {
    try {
        // An instance only issues instructions, so a quick build matters more than its speed.
        return jit::Builder(sunfleck::detail::builder_options(values_of(settings)))
            .build({.prelude = source + kExports, .flags = {"-Og"}});
    } catch (const jit::BuildError& error) {
        throw ProgramError(error.what());
    } catch (const jit::CacheError& error) {
        throw ProgramError(error.what());
    }
}

}  // namespace

LoadedInstance::LoadedInstance(const std::string& source, const Settings& settings)
    : library_(build(source, settings)),
      instance_(library_.symbol<detail::Instance>("sunfleck_instance")) {
    instance_->current_core = &detail::current_core;
}

Report time_instance(const std::string& source, const std::string& chip, uint32_t cores) {
    const Settings settings{.chip = chip, .arithmetic = false};
    Device device(settings, cores);
    const LoadedInstance instance(source, settings);
    detail::Call call{.cores = cores};
    const auto bytes = static_cast<int64_t>(instance->workspace_bytes(call));
    const os::Mapping workspace = os::Mapping::anonymous(bytes);
    call.workspace = reinterpret_cast<uint8_t*>(workspace.data());
    return device.launch({instance->cube, instance->vector, &call},
                         {{.data = reinterpret_cast<std::byte*>(call.workspace),
                           .bytes = bytes,
                           .name = "the workspace"}});
}

}  // namespace sunfleck::ascend
