#include "metal/kernel_names.hpp"

#include <fmt/format.h>

#include <regex>

#include "host/format_conversions.hpp"
#include "sunfleck/errors.hpp"

namespace sunfleck::detail {
namespace {

constexpr uint32_t kWordBytes = sizeof(uint32_t);

class Namespace {
public:
    /// With a type for `absent`, a kernel can ask whether a name is there.
    explicit Namespace(std::string name, std::string absent = "")
        : name_(std::move(name)), absent_(std::move(absent)) {}

    void add(const std::string& type, const std::string& name, const std::string& value) {
        static const std::regex kIdentifier("[A-Za-z_]\\w{0,200}");
        if (!std::regex_match(name, kIdentifier) || !names_.insert(name).second) {
            throw ProgramError(
                fmt::format("launch: the name '{}' in {}:: is given twice, or is no C identifier",
                            name, name_));
        }
        constants_ += fmt::format("constexpr {} {}{{{}}};\n", type, name, value);
    }

    std::string text() const {
        std::string finder;
        if (!absent_.empty()) {
            finder =
                "template <::internal::TemplateString kName> constexpr auto get_token_if_present() "
                "{\n";
            for (const std::string& name : names_) {
                finder += fmt::format("if constexpr (kName == \"{0}\") return &{0}; else\n", name);
            }
            finder += fmt::format("return static_cast<const {}*>(nullptr);\n}}\n", absent_);
        }
        return fmt::format("namespace {} {{\n{}{}}}\n", name_, constants_, finder);
    }

private:
    std::string name_;
    std::string absent_;
    std::set<std::string> names_;
    std::string constants_;
};

std::string metadata_of(math::Format format, math::TileShape tile) {
    return fmt::format("binding_details::LLKMetadata{{{}, {}, 16, {}, {}}}",
                       static_cast<int>(format), tile.face_rows, tile.faces_down,
                       tile.faces_across);
}

std::string buffer_names(const Kernel& kernel, const BufferPlan& buffers) {
    Namespace names("dfb", "DFBBindingToken<>");
    for (const auto& [name, index] : kernel.names->buffers) {
        const blackhole::BufferLayout* buffer = nullptr;
        for (const uint32_t core : *kernel.cores) {
            if ((buffer = buffers.find(index, core)) == nullptr) {
                throw ProgramError(fmt::format("launch: dfb::{} is buffer {}, which core {} lacks",
                                               name, index, core));
            }
        }
        names.add("DFBBindingToken<>", name,
                  fmt::format("{}, {}", index, metadata_of(buffer->format, buffer->tile)));
    }
    return names.text();
}

std::string semaphore_names(const Kernel& kernel, const Launch& launch) {
    Namespace names("sem");
    for (const auto& [name, id] : kernel.names->semaphores) {
        if (id >= launch.semaphores.size()) {
            throw ProgramError(
                fmt::format("launch: sem::{} is semaphore {}, but `semaphores` has only {} values",
                            name, id, launch.semaphores.size()));
        }
        names.add("SemaphoreBindingToken", name, fmt::format("{}, SemScope::LOCAL_NONATOMIC", id));
    }
    return names.text();
}

}  // namespace

void bind_names(KernelPlan& plan, const Launch& launch, BufferPlan& buffers) {
    Kernel& kernel = *plan.kernel;
    const KernelNames& given = *kernel.names;
    Namespace args("args");
    Namespace tensors("tensor", "tensor_accessor::NullTensorBindingToken");
    Namespace scratch("scratch", "ScratchpadBindingToken");
    for (const auto& [name, value] : kernel.named_compile_args) {
        args.add("experimental::CtaVal<uint32_t>", name, fmt::format("{}U", value));
    }
    for (uint32_t index = 0; const auto& named : given.args) {
        args.add("experimental::RtaArg<uint32_t>", named.first,
                 fmt::to_string(kWordBytes * index++));
    }
    kernel.args = [named = given.args, plain = kernel.args](uint32_t core) {
        Words words = plain ? plain(core) : Words{};
        for (auto place = words.begin(); const auto& each : named) {
            place = words.insert(place, each.second(core)) + 1;
        }
        return words;
    };

    const size_t plain_compile_args = kernel.compile_args.size();
    Words common;
    for (const auto& [name, value] : given.common_args) {
        args.add("experimental::CrtaArg<uint32_t>", name,
                 fmt::to_string(kWordBytes * common.size()));
        common.push_back(value);
    }
    for (const auto& [name, tensor] : given.tensors) {
        buffers.require_of_this_session(tensor, "tensor::" + name);
        tensors.add(fmt::format("tensor_accessor::TensorBindingToken<{}, {}>",
                                kernel.compile_args.size(), kWordBytes * common.size()),
                    name, metadata_of(format_of(tensor.dtype()), {}));
        std::ranges::copy(tensor.accessor_args(), std::back_inserter(kernel.compile_args));
        common.push_back(tensor.address());
    }
    for (const auto& [name, bytes] : given.scratch) {
        scratch.add("ScratchpadBindingToken", name, fmt::format("{}, {}", common.size(), bytes));
        common.push_back(buffers.take(*kernel.cores, bytes));
    }
    kernel.common_args->insert(kernel.common_args->begin(), common.begin(), common.end());

    plan.first_lines += fmt::format("#define SUNFLECK_NAMED_WORDS {}, {}, {}\n", given.args.size(),
                                    common.size(), plain_compile_args);
    plan.last_lines += "#include \"sunfleck_device/named_launch.h\"\n" + args.text() +
                       buffer_names(kernel, buffers) + semaphore_names(kernel, launch) +
                       tensors.text() + scratch.text();
}

}  // namespace sunfleck::detail
