#include "metal/kernel_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <regex>

#include "base/os/files.hpp"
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

/// `get_arg` of each name in a list of parameters.
std::string arguments_for(const std::string& parameters) {
    static const std::regex kComment(R"(//.*|/\*.*?\*/|\[\[.*?\]\])");
    static const std::regex kName(R"((\w+)\s*(,|$))");
    const std::string list = std::regex_replace(parameters, kComment, "");
    std::vector<std::string> arguments;
    for (std::sregex_iterator name(list.begin(), list.end(), kName), end; name != end; ++name) {
        arguments.push_back(fmt::format("experimental::get_arg(args::{})", name->str(1)));
    }
    return fmt::to_string(fmt::join(arguments, ", "));
}

/// Nothing, unless the source has a function that is marked TT_KERNEL.
std::string entry_for(const std::filesystem::path& source) {
    constexpr std::string_view kMark = "TT_KERNEL void ";
    const std::string text = '\n' + os::read_file(source).value_or("");
    const size_t mark = text.find('\n' + std::string(kMark));
    const size_t open = text.find('(', mark);
    if (open == std::string::npos) {
        return "";
    }
    std::string call = text.substr(mark + 1 + kMark.size(), open - mark - 1 - kMark.size());
    if (const size_t last = text.find_last_not_of(" \t\r\n", mark);
        last != std::string::npos && text[last] == '>') {
        const size_t first = text.rfind('<', last) + 1;
        call += '<' + arguments_for(text.substr(first, last - first)) + '>';
    }
    return fmt::format("void kernel_main() {{ {}({}); }}\n", call,
                       arguments_for(text.substr(open + 1, text.find(')', open) - open - 1)));
}

std::string metadata_of(math::Format format, math::TileShape tile) {
    return fmt::format("binding_details::LLKMetadata{{{}, {}, 16, {}, {}}}",
                       static_cast<int>(format), tile.face_rows, tile.faces_down,
                       tile.faces_across);
}

std::string buffer_names(const Kernel& kernel, const BufferPlan& buffers) {
    Namespace names("dfb", "DFBBindingToken<>");
    const std::vector<blackhole::BufferLayout>& there = buffers.on(kernel.cores->front());
    for (const auto& [name, index] : kernel.names->buffers) {
        const auto buffer = std::ranges::find(there, index, &blackhole::BufferLayout::index);
        if (buffer == there.end()) {
            throw ProgramError(fmt::format("launch: dfb::{} is buffer {}, which core {} lacks",
                                           name, index, kernel.cores->front()));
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
    plan.closing_lines = entry_for(kernel.source);
}

}  // namespace sunfleck::detail
