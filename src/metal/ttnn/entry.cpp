// The simulator library's C interface, which ttnn's driver loads, and what our Python side calls.
// Errors go to the driver as C++ exceptions, and from there to Python.
#include <fmt/format.h>

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "base/progress.hpp"
#include "metal/ttnn/driven_card.hpp"

namespace sunfleck::ttnn {
namespace {

/// The interface has no handles, so this is the process's.
struct Slot {
    std::recursive_mutex mutex;
    Caller caller;
    std::unique_ptr<DrivenCard> card;
    /// For the whole operation: most are so short that the line would only flicker for their runs.
    std::optional<progress::Task> task;
};

Slot& slot() {
    // Never destroyed: ttnn closes its device while the process exits.
    static Slot& only = *new Slot;
    return only;
}

DrivenCard& open_card() {
    if (slot().card == nullptr) {
        slot().card = std::make_unique<DrivenCard>(slot().caller);
    }
    return *slot().card;
}

using Locked = std::lock_guard<std::recursive_mutex>;

}  // namespace

extern "C" {

SUNFLECK_API void libttsim_init() {
    const Locked lock(slot().mutex);
    open_card();
}

SUNFLECK_API void libttsim_exit() {
    const Locked lock(slot().mutex);
    slot().card.reset();
}

/// A program runs to its end when the host next looks, so there is no clock to turn.
SUNFLECK_API void libttsim_clock(uint32_t /*cycles*/) {}

/// Kernels cannot reach the host's memory here: such an address is refused.
SUNFLECK_API void libttsim_set_pci_dma_mem_callbacks(void* /*read*/, void* /*write*/) {}

SUNFLECK_API uint32_t libttsim_pci_config_rd32(uint32_t device, uint32_t offset) {
    return Pcie::configuration(device, offset);
}

SUNFLECK_API void libttsim_pci_mem_rd_bytes(uint64_t address, std::byte* bytes, uint32_t size) {
    const Locked lock(slot().mutex);
    open_card().read(address, {bytes, size});
}

SUNFLECK_API void libttsim_pci_mem_wr_bytes(uint64_t address, const std::byte* bytes,
                                            uint32_t size) {
    const Locked lock(slot().mutex);
    open_card().write(address, {bytes, size});
}

SUNFLECK_API void libttsim_tile_rd_bytes(uint32_t x, uint32_t y, uint64_t address, std::byte* bytes,
                                         uint32_t size) {
    const Locked lock(slot().mutex);
    open_card().read_tile(x, y, address, {bytes, size});
}

SUNFLECK_API void libttsim_tile_wr_bytes(uint32_t x, uint32_t y, uint64_t address,
                                         const std::byte* bytes, uint32_t size) {
    const Locked lock(slot().mutex);
    open_card().write_tile(x, y, address, {bytes, size});
}

/// Python is about to call an operation, at that line.
SUNFLECK_API void sunfleck_ttnn_begin(const char* operation, const char* file, unsigned line,
                                      bool (*is_interrupted)()) {
    const Locked lock(slot().mutex);
    slot().caller.site = {operation, {file, line}};
    slot().caller.is_interrupted = is_interrupted;
    slot().caller.error.clear();
    slot()
        .task
        .emplace(fmt::format("{} at {}:{}", operation,
                             std::filesystem::path(file).filename().string(), line))
        .show();
}

/// The next of the user's calls that led to that line.
SUNFLECK_API void sunfleck_ttnn_add_caller(const char* file, unsigned line) {
    const Locked lock(slot().mutex);
    if (std::optional<report::Site>& site = slot().caller.site) {
        site->callers.push_back({file, line});
    }
}

/// Runs what that operation has left to run. Returns its error, or an empty text.
SUNFLECK_API const char* sunfleck_ttnn_end() {
    const Locked lock(slot().mutex);
    if (slot().card != nullptr) {
        slot().card->run_program();
    }
    slot().caller.site.reset();
    slot().task.reset();
    return slot().caller.error.c_str();
}

SUNFLECK_API double sunfleck_ttnn_microseconds() {
    const Locked lock(slot().mutex);
    return detail::microseconds_of(slot().caller.cycles);
}

SUNFLECK_API void sunfleck_ttnn_set_root(const char* folder) { slot().caller.root = folder; }

SUNFLECK_API const char* sunfleck_ttnn_cache() {
    static const std::string folder = settings::Values().get<"cache">();
    return folder.c_str();
}
}

}  // namespace sunfleck::ttnn
