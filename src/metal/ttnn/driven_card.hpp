// A card that ttnn's own driver operates, by reading and writing its tiles' memory.
//
// ttnn starts a program core by core, and only later looks whether it has ended. So the cores are
// gathered, and run together when the driver next touches anything but their mailboxes.
#pragma once

#include <thread>

#include "metal/ttnn/management.hpp"
#include "metal/ttnn/pcie.hpp"
#include "metal/ttnn/programs.hpp"
#include "report/journal.hpp"

namespace sunfleck::ttnn {

/// The Python program, which may open the card many times.
struct Caller {
    /// The operation that it is in. While there is one, an error is kept and not thrown, and no
    /// further program runs: ttnn so finishes the operation in good order.
    std::optional<report::Site> site;
    std::string error;
    /// The folder that ttnn takes for its installation.
    std::filesystem::path root;
    bool (*is_interrupted)() = nullptr;
    /// The card time of all its programs.
    sim::Cycles cycles = 0;
};

class DrivenCard {
public:
    /// `caller` must outlive it.
    explicit DrivenCard(Caller& caller);

    // By an address of the PCIe bus.
    void read(uint64_t address, std::span<std::byte> bytes);
    void write(uint64_t address, std::span<const std::byte> bytes);

    void read_tile(unsigned x, unsigned y, uint64_t address, std::span<std::byte> bytes);
    void write_tile(unsigned x, unsigned y, uint64_t address, std::span<const std::byte> bytes);

    /// Runs the cores that have been told to go.
    void run_program();

private:
    /// Those bytes among the card's own memories. Null for a tile's firmware and registers.
    std::byte* modelled(unsigned x, unsigned y, uint64_t address, size_t bytes);
    SparseMemory& unmodelled(unsigned x, unsigned y) { return unmodelled_[{x, y}]; }
    void take_go_byte(unsigned core, SparseMemory& mailbox);
    void note_transfer(report::Data direction, std::span<const std::byte> bytes) const;
    void note_page(report::Data direction, std::optional<unsigned> bank, uint64_t address,
                   size_t bytes);

    Caller& caller_;
    detail::Device device_;
    Pcie pcie_;
    Management management_;
    std::map<std::pair<unsigned, unsigned>, SparseMemory> unmodelled_;
    Programs programs_{device_};
    std::map<unsigned, LaunchMessage> going_;
    /// It works while ttnn opens the card.
    std::jthread precompiler_;
};

}  // namespace sunfleck::ttnn
