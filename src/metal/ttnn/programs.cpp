#include "metal/ttnn/programs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

namespace sunfleck::ttnn {
namespace {

using blackhole::kRoles;
using blackhole::Role;

/// ttnn puts its readers on NCRISC, and its writers on BRISC.
constexpr unsigned cpu_of(unsigned role) { return role < 2 ? 1 - role : role; }

/// ttnn's own kernels leave out the waits and reserves that cannot have to wait, as for a buffer on
/// a tensor, the pops after their last use, and the barrier after an increment that has been
/// answered. They leave junk in padding, which the host reads and drops. A checked run still finds
/// a race that comes of any of it.
constexpr report::Rule kHabitsOfTheWheel[] = {
    "push-without-reserve", "pop-without-wait",     "pack-beyond-reserve",
    "index-beyond-wait",    "beyond-reserve",       "outside-buffer",
    "pages-left",           "transfer-outstanding", "never-written"};

/// The part of a core's L1 that describes its program.
class Configuration {
public:
    Configuration(detail::Device& device, unsigned core, const LaunchMessage& message)
        : message_(message), l1_(device.card().memories().l1(core)) {}

    bool runs(unsigned role) const { return (message_.enabled >> cpu_of(role) & 1) != 0; }
    /// See stand_in.hpp.
    std::string_view folder_of(unsigned role) const {
        const auto text =
            items<char>(message_.code[cpu_of(role)], message_.code_bytes[cpu_of(role)]);
        return {text.begin(), std::ranges::find(text, '\0')};
    }

    blackhole::PlacedArguments arguments_of(unsigned role) const {
        const auto [own, common] = message_.arguments[cpu_of(role)];
        return {message_.base[0] + own, words_from(own), message_.base[0] + common,
                words_from(common)};
    }

    Words semaphores() const {
        constexpr uint32_t kStep = device::kSemaphoreBytes / sizeof(uint32_t);
        const uint32_t offset = message_.semaphores[0];
        const auto words = items<uint32_t>(offset, (message_.buffers - offset) / sizeof(uint32_t));
        Words values;
        for (size_t word = 0; word < words.size() && values.size() < device::kSemaphores;
             word += kStep) {
            values.push_back(words[word]);
        }
        return values;
    }

    const BufferRecord& buffer(uint32_t index) const {
        return items<BufferRecord>(message_.buffers, index + 1).back();
    }

private:
    template <class T>
    std::span<const T> items(uint32_t offset, size_t count) const {
        const uint64_t address = uint64_t{message_.base[0]} + offset;
        if (address < device::kFirmwareBytes || address + count * sizeof(T) > device::kL1Bytes) {
            throw Error("ttnn's launch message points outside L1; Sunfleck needs ttnn 0.81.1");
        }
        return {reinterpret_cast<const T*>(l1_ + address), count};
    }

    /// The message has no lengths. The lists lie together, and the semaphores follow them.
    uint32_t words_from(uint32_t offset) const {
        uint32_t end = std::max<uint32_t>(offset, message_.semaphores[0]);
        for (unsigned role = 0; role < kRoles; ++role) {
            for (const auto [own, common] = message_.arguments[cpu_of(role)];
                 const uint32_t start : {own, common}) {
                end = runs(role) && start > offset ? std::min(end, start) : end;
            }
        }
        return (end - offset) / sizeof(uint32_t);
    }

    const LaunchMessage& message_;
    const std::byte* l1_;
};

/// A program's own buffers follow one another from the first address on. The others are taken to
/// lie on tensors, which ttnn places from the top down.
void find_buffers_on_tensors(std::vector<blackhole::BufferLayout>& buffers,
                             uint32_t first_address) {
    constexpr uint32_t kAlignment = 64;
    std::ranges::sort(buffers, {},
                      [](const auto& each) { return std::pair(each.address, each.index); });
    uint32_t end = first_address;
    for (blackhole::BufferLayout& buffer : buffers) {
        buffer.is_on_tensor = buffer.address >= end + kAlignment;
        end = buffer.is_on_tensor
                  ? end
                  : std::max(end, buffer.address + buffer.pages * buffer.page_bytes);
    }
}

}  // namespace

void Programs::note_bank_table(std::span<const std::byte> table) {
    if (l1_banks_.empty()) {
        l1_banks_.resize(table.size() / sizeof(uint16_t) / 2);  // The same follows for NoC 1.
        std::memcpy(l1_banks_.data(), table.data(), l1_banks_.size() * sizeof(uint16_t));
    }
}

void Programs::build_new_kernels(const std::string& name,
                                 const std::map<unsigned, LaunchMessage>& cores) {
    std::map<std::string, Built, std::less<>> fresh;
    std::vector<Built*> order;
    std::vector<jit::Recipe> recipes;
    for (const auto& [core, message] : cores) {
        const Configuration configuration(device_, core, message);
        // Math comes first, because it takes the longest.
        for (const Role role :
             {Role::kMath, Role::kPack, Role::kUnpack, Role::kReader, Role::kWriter}) {
            if (!configuration.runs(static_cast<unsigned>(role))) {
                continue;
            }
            const std::string folder(configuration.folder_of(static_cast<unsigned>(role)));
            if (kernels_.contains(folder) || fresh.contains(folder)) {
                continue;
            }
            GeneratedKernel& kernel = order.emplace_back(&fresh[folder])->generated;
            kernel = read_kernel(folder, role);
            kernel.plan.first_lines +=
                fmt::format("#define SUNFLECK_L1_BANKS {}\n", fmt::join(l1_banks_, ","));
            recipes.push_back(
                recipe_of(kernel.plan, role, kernel.buffers, kernel.compute, device_));
        }
    }
    if (!recipes.empty()) {
        std::vector<jit::Binary> binaries = build_recipes(name, recipes, device_);
        for (size_t index = 0; index < order.size(); ++index) {
            order[index]->binary = std::move(binaries[index]);
        }
        kernels_.merge(fresh);
    }
}

blackhole::CoreImage Programs::image_of(unsigned core, const LaunchMessage& message) const {
    const Configuration configuration(device_, core, message);
    blackhole::CoreImage image{.core = static_cast<blackhole::TileId>(core),
                               .semaphores = configuration.semaphores()};
    auto& arguments = image.placed_arguments.emplace();
    // Only the compute units heed formats, and its kernels come last.
    const GeneratedKernel* last = nullptr;
    bool all_are_the_wheels = true;
    for (unsigned role = 0; role < kRoles; ++role) {
        if (configuration.runs(role)) {
            const Built& kernel = kernels_.find(configuration.folder_of(role))->second;
            image.kernels[role] = kernel.binary;
            arguments[role] = configuration.arguments_of(role);
            last = &kernel.generated;
            all_are_the_wheels &= last->is_the_wheels;
        }
    }
    std::ranges::copy_if(kHabitsOfTheWheel, std::back_inserter(image.excused),
                         [&](report::Rule rule) {
                             return all_are_the_wheels && !device_.sink.severities().is_set(rule);
                         });
    image.compute = config_of(last->compute, device_);
    for (uint32_t index = 0; index < device::kBuffers; ++index) {
        if ((message.buffer_mask >> index & 1) == 0 || configuration.buffer(index).pages == 0) {
            continue;
        }
        const BufferRecord& record = configuration.buffer(index);
        const std::optional<math::Format> format =
            math::format_numbered(last->buffers.formats[index]);
        image.buffers.push_back({index, format.value_or(math::Format::kUint8), record.address,
                                 record.page_bytes, record.pages, last->buffers.tiles[index],
                                 format.has_value()});
    }
    find_buffers_on_tensors(image.buffers, device_.system().options().first_data_address);
    return image;
}

std::vector<blackhole::CoreImage> Programs::images_of(
    const std::string& name, const std::map<unsigned, LaunchMessage>& cores) {
    build_new_kernels(name, cores);
    std::vector<blackhole::CoreImage> images;
    for (const auto& [core, message] : cores) {
        if (message.first_remote_buffer < device::kBuffers) {
            throw ProgramError(name + ": global circular buffers are not modelled");
        }
        images.emplace_back(image_of(core, message)).name = name;
    }
    return images;
}

std::vector<std::filesystem::path> Programs::sources_of(
    const std::map<unsigned, LaunchMessage>& cores) const {
    std::vector<std::filesystem::path> sources;
    for (const Role role : {Role::kReader, Role::kMath, Role::kWriter}) {
        for (const auto& [core, message] : cores) {
            const Configuration configuration(device_, core, message);
            if (const auto number = static_cast<unsigned>(role); configuration.runs(number)) {
                sources.push_back(
                    kernels_.find(configuration.folder_of(number))->second.generated.source);
            }
        }
    }
    return sources;
}

}  // namespace sunfleck::ttnn
