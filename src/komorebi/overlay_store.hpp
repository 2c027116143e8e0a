// A run's overlays: their parts in DRAM, and the book in each core's L1 that says where they are.
#pragma once

#include <memory>
#include <vector>

#include "host/allocation.hpp"
#include "host/kernel_recipe.hpp"
#include "sunfleck_device/km_services.h"

namespace sunfleck::detail {

class OverlayStore {
public:
    struct Part {
        /// For errors.
        std::string overlay;
        uint32_t number;
        blackhole::Role role;
        jit::Recipe recipe;
        jit::Binary binary{};

        /// On the card, in whole lines.
        uint32_t bytes() const;
    };
    /// Gives each its binary. Throws OverlayError and KernelInstructionError.
    static void build(std::span<Part> parts, const Device& device);

    /// The slots begin at `address` of L1. Throws OverlayError for a part that exceeds its slot.
    OverlayStore(const std::shared_ptr<Device>& device, std::span<const Part> parts,
                 const Slots& slots, uint32_t address, uint32_t reserve);

    uint64_t slot_bytes() const { return slot_bytes_; }
    bool has(uint32_t number) const;
    /// Throws ProgramError, with nothing changed, unless there is a slot and room for each.
    void add(std::span<const Part> parts);
    /// See OverlayBook::handlers.
    void name_handler(uint32_t handler, uint8_t entry) { book_.handlers[handler] = entry; }
    bool names_handler(uint32_t handler) const { return book_.handlers[handler] != 0; }

    /// The whole book, with empty slots; or only what `add` and `name_handler` change.
    void write_book(const blackhole::Tensix& core, uint32_t address) const;
    void update_book(const blackhole::Tensix& core, uint32_t address) const;

    std::shared_ptr<const blackhole::Overlays> code() const { return code_; }
    /// Adds the slots, and the parts of the overlays from `first` to `last`, whose numbers it
    /// lowers by `shift`.
    void describe(BuiltProgram& built, uint32_t first, uint32_t last, uint32_t shift) const;
    void release() { stores_.clear(); }

private:
    void store(const Part& part);

    Device& device_;
    km::detail::OverlayBook book_{};
    uint64_t slot_bytes_ = 0;
    /// By island.
    std::vector<std::unique_ptr<Allocation>> stores_;
    uint32_t room_ = 0;
    uint32_t used_ = 0;
    const std::shared_ptr<blackhole::Overlays> code_ = std::make_shared<blackhole::Overlays>();
};

}  // namespace sunfleck::detail
