#include "komorebi/overlay_store.hpp"

#include <fmt/format.h>

#include <cxxabi.h>
#include <algorithm>
#include <cstring>

#include "host/image_builder.hpp"
#include "jit/elf.hpp"
#include "komorebi/program.hpp"

namespace sunfleck::detail {
namespace {

using km::detail::kLineBytes;
using km::detail::OverlayBook;

constexpr uint32_t kLargestPart = 4095 * kLineBytes;
constexpr uint32_t kLargestStore = 64 << 20;

std::string title_of(const OverlayStore::Part& part) {
    return fmt::format("the {} part of overlay {}",
                       blackhole::kRoleNames[static_cast<size_t>(part.role)], part.overlay);
}

/// What stands in DRAM for the card's code: as much of the host's.
std::vector<std::byte> image_of(const jit::Binary& binary, uint32_t bytes) {
    const jit::Elf elf(*binary.image);
    const std::string_view code = elf.contents(elf.section(".text"));
    std::vector<std::byte> image(bytes);
    code.copy(reinterpret_cast<char*>(image.data()), bytes);
    return image;
}

std::string readable(const std::string& symbol) {
    const std::unique_ptr<char, void (*)(void*)> name(
        ::abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
    return name ? name.get() : symbol;
}

/// Those of the compiler and of our own headers are not the user's to avoid.
bool is_users_variable(const std::string& symbol) {
    return symbol.find('.') == std::string::npos && symbol.find("sunfleck") == std::string::npos &&
           !readable(symbol).starts_with("km::");
}

/// The firmware's counts of transfers, of which a core must have one copy.
bool is_runtimes_state(const std::string& symbol) {
    return symbol.starts_with("noc_") &&
           (symbol.ends_with("_num_issued") || symbol.ends_with("_acked"));
}

}  // namespace

uint32_t OverlayStore::Part::bytes() const {
    return footprint_of(least_bytes_of(binary) + binary.writable_bytes());
}

void OverlayStore::build(std::span<Part> parts, const Device& device) {
    std::vector<jit::Recipe> recipes;
    std::ranges::transform(parts, std::back_inserter(recipes), &Part::recipe);
    std::vector<jit::Binary> binaries;
    try {
        binaries = build_recipes("an overlay", recipes, device);
    } catch (const KernelInstructionError&) {
        throw;
    } catch (const ProgramError& error) {
        const bool calls_outside =
            std::string_view(error.what()).find("undefined reference") != std::string::npos;
        throw OverlayError(
            error.what() +
            std::string(calls_outside ? ". A part cannot call a function of the resident kernel"
                                      : ""));
    }
    for (size_t index = 0; index < parts.size(); ++index) {
        Part& part = parts[index];
        part.binary = std::move(binaries[index]);
        const std::vector<std::string> fixed = part.binary.variables_with_addresses();
        if (const auto found = std::ranges::find_if(fixed, is_users_variable);
            found != fixed.end()) {
            throw OverlayError(
                fmt::format("{} is not position-independent: its variable {} starts with an "
                            "address. Set that inside the function",
                            title_of(part), readable(*found)));
        }
        const std::vector<std::string> zeroed = part.binary.zeroed_variables();
        if (const auto found = std::ranges::find_if(zeroed, is_runtimes_state);
            found != zeroed.end()) {
            throw OverlayError(
                fmt::format("{} defines its own copy of the runtime's {}; leave it out",
                            title_of(part), *found));
        }
        if (part.bytes() > kLargestPart ||
            part.binary.image->size() + part.binary.writable_bytes() >
                blackhole::AddressSpace::kOverlaySpan) {
            throw OverlayError(fmt::format("{} takes {} bytes, and the most is {}", title_of(part),
                                           part.bytes(), kLargestPart));
        }
    }
}

OverlayStore::OverlayStore(const std::shared_ptr<Device>& device, std::span<const Part> parts,
                           const Slots& slots, uint32_t address, uint32_t reserve)
    : device_(*device) {
    uint64_t needed = slots.bytes.empty() ? 0 : footprint_of(reserve);
    for (unsigned role = 0; role < blackhole::kRoles; ++role) {
        const std::string kernel = kKernelRoles[std::min(role, 2U)];
        const uint32_t given = for_role(slots.bytes, kernel, 0U);
        uint32_t count = 0;
        uint32_t largest = 0;
        for (const Part& part : parts) {
            if (part.role != blackhole::Role(role)) {
                continue;
            }
            if (given != 0 && part.bytes() > given) {
                throw OverlayError(fmt::format(
                    "{} takes at least {} bytes, and its slot has {}; raise slots(bytes=)",
                    title_of(part), part.bytes(), given));
            }
            ++count;
            largest = std::max(largest, part.bytes());
            needed += part.bytes();
        }
        const uint32_t bytes = given != 0 ? given : largest;
        count = bytes == 0 ? 0 : for_role(slots.count, kernel, std::max(count, 1U));
        book_.slots[role] = {static_cast<uint32_t>(address + slot_bytes_), bytes, count};
        slot_bytes_ += uint64_t{bytes} * (count + (role == 0 && slots.service ? 1 : 0));
    }
    if (needed > kLargestStore) {
        throw ProgramError(
            fmt::format("the overlays and the reserve take {} bytes, and the most is {}", needed,
                        kLargestStore));
    }
    room_ = needed;
    for (unsigned island = 0; island < device_.topology.cards; ++island) {
        stores_.push_back(std::make_unique<Allocation>(
            device, Shape{device::kDramBanks, std::max(room_, kLineBytes)}, DType::kUint8,
            Layout::kRow, std::nullopt, island));
        device_.system().blank_tensors().remove({island, stores_.back()->region.address});
    }
    std::ranges::for_each(parts, [&](const Part& part) { store(part); });
}

bool OverlayStore::has(uint32_t number) const {
    return std::ranges::any_of(book_.directory[number],
                               [](OverlayBook::Entry entry) { return entry.lines != 0; });
}

void OverlayStore::add(std::span<const Part> parts) {
    uint64_t bytes = 0;
    for (const Part& part : parts) {
        if (const uint32_t slot = book_.slots[static_cast<size_t>(part.role)].bytes;
            part.bytes() > slot) {
            throw OverlayError(
                fmt::format("{} takes at least {} bytes, and its slot has {}; raise slots(bytes=)",
                            title_of(part), part.bytes(), slot));
        }
        bytes += part.bytes();
    }
    if (bytes > room_ - used_) {
        throw ProgramError(
            fmt::format("overlay {} takes {} bytes, and {} are left of the reserve; raise "
                        "load(reserve=). A load over islands has none",
                        parts[0].overlay, bytes, room_ - used_));
    }
    std::ranges::for_each(parts, [&](const Part& part) { store(part); });
}

void OverlayStore::store(const Part& part) {
    const auto role = static_cast<unsigned>(part.role);
    const std::vector<std::byte> image = image_of(part.binary, part.bytes());
    for (const std::unique_ptr<Allocation>& each : stores_) {
        for (unsigned bank = 0; bank < device::kDramBanks; ++bank) {
            std::ranges::copy(image, each->page(bank) + used_);
        }
    }
    book_.directory[part.number][role] = {used_ / kLineBytes, part.bytes() / kLineBytes};
    used_ += part.bytes();
    (*code_)[role][part.number] = std::make_shared<const blackhole::KernelCode>(
        device_.system().load_part(part.binary, role, part.number));
}

void OverlayStore::write_book(const blackhole::Tensix& core, uint32_t address) const {
    auto& book = *reinterpret_cast<OverlayBook*>(core.l1(address)) = book_;
    book.store = stores_[core.card]->region.address;
}

void OverlayStore::update_book(const blackhole::Tensix& core, uint32_t address) const {
    auto& book = *reinterpret_cast<OverlayBook*>(core.l1(address));
    std::memcpy(book.directory, book_.directory, sizeof book.directory);
    std::memcpy(book.handlers, book_.handlers, sizeof book.handlers);
}

void OverlayStore::describe(BuiltProgram& built, uint32_t first, uint32_t last,
                            uint32_t shift) const {
    for (unsigned role = 0; role < blackhole::kRoles; ++role) {
        built.slots[role] = {book_.slots[role].count, book_.slots[role].bytes};
        for (uint32_t number = first; number <= last; ++number) {
            if (const auto& part = (*code_)[role][number]) {
                built.images[{number - shift, role}] =
                    image_of(part->binary, book_.directory[number][role].lines * kLineBytes);
            }
        }
    }
}

}  // namespace sunfleck::detail
