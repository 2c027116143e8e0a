#include "metal/ttnn/driven_card.hpp"

#include <fmt/format.h>

#include <cstring>

#include "metal/run_to_end.hpp"
#include "metal/wheel_build.hpp"
#include "report/run_naming.hpp"

namespace sunfleck::ttnn {
namespace {

/// Card seconds for one program.
constexpr double kDeadline = 1;

/// While it opens the card, ttnn tells each core's firmware which core is which bank of L1.
constexpr uint32_t kBankTableAddress = 0x130a0;

SessionOptions options_for(const Caller& caller) {
    SessionOptions options;
    // This comes first, so that the user's entry for the same rule wins.
    options.settings.rules = "divide-by-zero=off," + settings::Values().get<"rules">();
    options.on_wait = [&caller] {
        if (caller.site && caller.is_interrupted()) {
            throw Error("interrupted");
        }
    };
    return options;
}

std::optional<unsigned> bank_at(unsigned x, unsigned y) {
    const unsigned column = x - device::dram_x(0);
    const unsigned row = (y - device::dram_y(0, 0)) / 3;
    return column < 2 && row < 4 ? std::optional(column * 4 + row) : std::nullopt;
}

}  // namespace

DrivenCard::DrivenCard(Caller& caller) : caller_(caller), device_(options_for(caller)) {
    device_.card().memories().knows_tensors = false;
    if (!caller.root.empty()) {
        precompiler_ = std::jthread(detail::precompile_for_wheel, caller.root, std::cref(device_));
    }
}

void DrivenCard::read(uint64_t address, std::span<std::byte> bytes) {
    if (const std::optional<TileAddress> target = pcie_.through_window(address)) {
        read_tile(target->last_x, target->last_y, target->address, bytes);
    } else {
        pcie_.registers().read(address, bytes);
    }
}

void DrivenCard::write(uint64_t address, std::span<const std::byte> bytes) {
    const std::optional<TileAddress> target = pcie_.through_window(address);
    if (!target) {
        pcie_.registers().write(address, bytes);
        return;
    }
    const bool is_multicast =
        target->first_x != target->last_x || target->first_y != target->last_y;
    for (unsigned y = target->first_y; y <= target->last_y; ++y) {
        for (unsigned x = target->first_x; x <= target->last_x; ++x) {
            if (!is_multicast || device_.topology.grid.core_at(x, y)) {
                write_tile(x, y, target->address, bytes);
            }
        }
    }
}

std::byte* DrivenCard::modelled(unsigned x, unsigned y, uint64_t address, size_t bytes) {
    const blackhole::Memories& memories = device_.card().memories();
    if (const std::optional<unsigned> bank = bank_at(x, y);
        bank && address + bytes <= blackhole::Memories::kBankBytes) {
        return memories.bank(*bank) + address;
    }
    const std::optional<unsigned> core = device_.topology.grid.core_at(x, y);
    return core && address >= device::kFirmwareBytes && address + bytes <= device::kL1Bytes
               ? memories.l1(*core) + address
               : nullptr;
}

void DrivenCard::read_tile(unsigned x, unsigned y, uint64_t address, std::span<std::byte> bytes) {
    run_program();
    if (x == Management::kX && y == Management::kY) {
        management_.read(address, bytes);
    } else if (const std::byte* memory = modelled(x, y, address, bytes.size())) {
        std::memcpy(bytes.data(), memory, bytes.size());
        note_transfer(report::Data::kOutput, bytes);
        note_page(report::Data::kOutput, bank_at(x, y), address, bytes.size());
    } else {
        unmodelled(x, y).read(address, bytes);
    }
}

void DrivenCard::write_tile(unsigned x, unsigned y, uint64_t address,
                            std::span<const std::byte> bytes) {
    const std::optional<unsigned> core = device_.topology.grid.core_at(x, y);
    if (x == Management::kX && y == Management::kY) {
        management_.write(address, bytes);
    } else if (std::byte* memory = modelled(x, y, address, bytes.size())) {
        run_program();
        std::memcpy(memory, bytes.data(), bytes.size());
        if (!core || address >= device_.system().options().first_data_address) {
            note_transfer(report::Data::kInput, bytes);
            note_page(report::Data::kInput, bank_at(x, y), address, bytes.size());
        } else if (address == kBankTableAddress) {
            programs_.note_bank_table(bytes);
        }
    } else {
        unmodelled(x, y).write(address, bytes);
        if (core && kGoByteAddress - address < bytes.size()) {
            take_go_byte(*core, unmodelled(x, y));
        }
    }
}

// Firmware answers every signal with a zero, when it has done what the signal asks.
void DrivenCard::take_go_byte(unsigned core, SparseMemory& mailbox) {
    const auto message = mailbox.get<LaunchMessage>(kLaunchMessageAddress);
    if (mailbox.get<std::byte>(kGoByteAddress) == kGo && message.enabled != 0) {
        if (going_.contains(core)) {
            run_program();
        }
        going_[core] = message;
    }
    mailbox.set<uint8_t>(kGoByteAddress, 0);
}

void DrivenCard::note_transfer(report::Data direction, std::span<const std::byte> bytes) const {
    if (device_.is_checked()) {
        report::record_data(direction, "a ttnn tensor", bytes);
    }
}

// ttnn moves a tensor one page at a time.
void DrivenCard::note_page(report::Data direction, std::optional<unsigned> bank, uint64_t address,
                           size_t bytes) {
    if (!bank || !device_.is_checked()) {
        return;
    }
    blackhole::ShortWrites& writes = device_.system().blank_tensors().short_writes;
    const uint64_t place = uint64_t{*bank} << 32 | address;
    if (direction == report::Data::kInput) {
        writes.forget(place, bytes);
    } else if (const uint64_t written = writes.written_from(place);
               blackhole::falls_short(written, bytes)) {
        device_.sink.set_caller(caller_.site);
        device_.sink.add({.rule = "never-written",
                          .message = fmt::format("the host reads a page of {} bytes, of which the "
                                                 "last kernel to write it left out the last {}",
                                                 bytes, bytes - written),
                          .fix = "give the write the whole page's size"});
        for (const report::Finding& error : device_.sink.take_errors()) {
            caller_.error = error.text();
        }
    }
}

void DrivenCard::run_program() {
    const std::map<unsigned, LaunchMessage> cores = std::exchange(going_, {});
    const std::optional<report::Site>& site = caller_.site;
    if (cores.empty() || (site && !caller_.error.empty())) {
        return;
    }
    const std::string name =
        site ? fmt::format("{} at {}", site->actor, site->location.text()) : "a ttnn program";
    try {
        const detail::Device::Access access(device_);
        device_.sink.set_caller(site);
        // The operation that runs a user's own kernels says nothing about them.
        const profile::RunNaming naming(
            [&] {
                return site && site->actor != "ttnn.generic_op"
                           ? site->actor
                           : profile::name_from_files(programs_.sources_of(cores));
            },
            site ? site->location : report::SourceLocation{});
        detail::Load load(device_, name, programs_.images_of(name, cores));
        caller_.cycles += detail::run_to_end(device_, load, name, kDeadline);
    } catch (const std::exception& error) {
        if (!site) {
            throw;
        }
        caller_.error = error.what();
    }
}

}  // namespace sunfleck::ttnn
