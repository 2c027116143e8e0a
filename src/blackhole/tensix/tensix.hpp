// One Tensix core: L1, five CPUs, circular buffers and the compute units.
//
// It is loaded or halted between rounds, whatever the other cores are doing. L1 keeps its contents
// through both.
#pragma once

#include <memory>
#include <span>

#include "blackhole/chip/memories.hpp"
#include "blackhole/noc/l1_tile.hpp"
#include "blackhole/tensix/batch_dram.hpp"
#include "blackhole/tensix/circular_buffer.hpp"
#include "blackhole/tensix/processor.hpp"

namespace sunfleck::blackhole {

/// Words from unpack to math and pack.
struct Mailbox {
    static constexpr uint32_t kDepth = 4;

    std::array<uint32_t, kDepth> slots{};
    uint32_t sent = 0;
    std::array<uint32_t, 2> received{};
};

/// The numbers of a core's stamps.
enum : uint32_t {
    kSourceStamps = 0,  ///< One for each source bank.
    kDstStamps = 2,     ///< One for each section of Dst.
    kMailStamps = 4,    ///< For each slot of the mailbox, one for each receiver.
    kPageStamps = kMailStamps + 2 * Mailbox::kDepth,
};

/// What a core and its buffers need of the compute units. blackhole/compute has the rest.
class ComputeUnits {
public:
    virtual ~ComputeUnits() = default;
    /// Forgets the last program.
    virtual void reset(const CoreImage& image) = 0;
    /// Unpack's CPU is about to pop a buffer, and has popped it.
    virtual void before_pop(Processor& cpu) = 0;
    virtual void after_pop(Processor& cpu) = 0;
    /// Makes L1 hold all that has been packed.
    virtual void settle() = 0;
    /// Whether nothing is on its way from one unit to the next.
    virtual bool is_at_rest() const = 0;
};

class Tensix final : public L1Tile {
public:
    /// What a core needs to know of each card of its system.
    using Cards = std::vector<std::pair<CardMap, const Memories*>>;
    /// What the cores of a card share. All of it must outlive them.
    struct Card {
        const Cards& cards;
        unsigned number;
        unsigned first_rank;
        CardMap map;
        Memories& memories;
        const report::Severities& severities;
        const settings::Values& settings;
    };

    /// `index` counts from the card's first core.
    Tensix(const Card& own, unsigned index, std::unique_ptr<ComputeUnits> units);

    // For the system.

    /// Before `load`, which then cannot fail. Throws std::runtime_error if the process is full.
    void make_room(const std::array<KernelCode, kRoles>& code);
    void fill_l1() { addresses_.fill_l1(); }
    /// Starts the image's kernels, whose code is given by role.
    void load(CoreImage image, std::array<KernelCode, kRoles> code, KernelCpu::Start start);
    /// Abandons the kernels. The buffers can still be looked at.
    void unload();
    /// Forgets the buffers. With `firmware`, also zeroes the semaphores, arguments and control
    /// words.
    void wipe(bool firmware);
    bool is_loaded() const { return is_loaded_; }
    /// The latest that it was loaded with.
    const CoreImage& image() const { return *image_; }
    KernelOutput& output() { return output_; }
    /// Adds a finding for each buffer that still holds pages.
    void find_leftover_pages(std::vector<UnlocatedFinding>& findings) const;

    // Giving up a task, between rounds: see device::RuntimeCalls.

    /// Whether all five CPUs have ended it, and their transfers are over.
    bool has_left(uint32_t task) const;
    /// If so, takes what it has pushed out of the buffers up to `last_buffer`. False if it has left
    /// work in the compute units, which only a new load clears.
    bool discard_work_of(uint32_t task, uint32_t last_buffer, Cycles time);
    /// Then, or if it has finished the task well: the runtime has waited for all that it did.
    void note_gathered() { observers_of_card_->tell(&Observer::gathered, *this); }

    // For calls from kernels.

    void begin_task(Processor& caller, uint32_t task, uint32_t local);
    /// See device::RuntimeCalls.
    uint32_t switch_buffers(Processor& caller, uint32_t set);

    Processor& cpu(Role role) { return processors_[static_cast<int>(role)]; }
    const Processor& cpu(Role role) const { return processors_[static_cast<int>(role)]; }
    std::span<Processor, kRoles> cpus() { return processors_; }
    std::span<const Processor, kRoles> cpus() const { return processors_; }
    Stamp* stamps() { return stamps_.data(); }
    ComputeUnits& units() const { return *units_; }

    /// Null if the program has no such buffer.
    const CircularBuffer* find_buffer(uint32_t buffer_id) const {
        return buffer_id < device::kBuffers ? buffer_by_id_[buffer_id] : nullptr;
    }
    /// The same for all ids.
    std::span<CircularBuffer* const> buffer_table() const { return buffer_by_id_; }
    /// The buffer, or else `caller` fails.
    CircularBuffer& buffer(Processor& caller, uint32_t buffer_id) {
        if (find_buffer(buffer_id) == nullptr) [[unlikely]] {
            fail_no_buffer(caller, buffer_id);
        }
        return *buffer_by_id_[buffer_id];
    }

    /// The address, or else `caller` fails: all `bytes` must lie in L1.
    uint32_t checked_address(Processor& caller, uint32_t address, uint32_t bytes) const {
        if (address < device::kZerosAddress || uint64_t{address} + bytes > device::kL1Bytes)
            [[unlikely]] {
            fail_outside_l1(caller, address, bytes);
        }
        return address;
    }
    /// The same for a word, which must be aligned too.
    uint32_t checked_word(Processor& caller, uint32_t local) const {
        const uint32_t address = checked_address(caller, local, sizeof(uint32_t));
        if (address % sizeof(uint32_t) != 0) [[unlikely]] {
            caller.fail("misaligned", "the word at L1 address {:#x} is not on a multiple of 4",
                        address);
        }
        return address;
    }

    void set_cancel_word(Processor& caller, uint32_t local) {
        cancel_words_[static_cast<int>(caller.role)] = &word(checked_word(caller, local));
    }
    /// A limit that `caller` has passed, with its cancel word if the wait is timed.
    WaitLimit wait_limit(const Processor& caller, uint64_t cycles) const {
        return {cycles, cycles != device::kUntimed ? cancel_words_[static_cast<int>(caller.role)]
                                                   : nullptr};
    }
    /// Whether some CPU's cancel word is set. The kernels have then been told to leave, and are not
    /// blamed for what they leave unfinished.
    bool is_cancelled() const {
        return std::any_of(
            cancel_words_.begin(), cancel_words_.end(),
            [](const volatile uint32_t* cancel) { return cancel != nullptr && *cancel != 0; });
    }
    /// Wakes whoever waits for a word that was stored at `time`.
    void notify_store(Cycles time);

    const Cards& cards;
    const uint8_t card;
    const uint16_t rank;
    const CardMap map;
    const Memories& memories;
    Mailbox mailbox;
    BatchDram batch_dram{memories};

private:
    void take_answer(const Delivery& delivery) override;
    void note_landing(const Changed& changed, Cycles time) override;
    void wake_the_cancelled(Cycles time);
    void prefetch_state(unsigned likely) const override;
    const char* explain_access(uintptr_t address) const override {
        return AddressSpace::explain(address);
    }
    bool skip_division(ucontext_t& context) override;

    void lay_out_buffers();
    PlacedArguments place_arguments(unsigned role);
    uint32_t store_arguments(unsigned list, const std::vector<uint32_t>& words);
    [[noreturn, gnu::cold]] static void fail_no_buffer(Processor& caller, uint32_t buffer_id);
    [[noreturn, gnu::cold]] void fail_outside_l1(Processor& caller, uint32_t address,
                                                 uint32_t bytes) const;

    AddressSpace& addresses_;
    /// By role; null for a CPU that has named none.
    std::array<const volatile uint32_t*, kRoles> cancel_words_{};
    KernelOutput output_;
    bool is_loaded_ = false;
    bool has_tasks_ = false;
    const Observers* observers_of_card_ = nullptr;
    const std::unique_ptr<ComputeUnits> units_;
    const std::unique_ptr<CoreImage> image_ = std::make_unique<CoreImage>();
    std::array<CircularBuffer*, device::kBuffers> buffer_by_id_{};
    std::vector<CircularBuffer> buffers_;
    std::vector<Stamp> stamps_;
    std::array<Processor, kRoles> processors_;
};

}  // namespace sunfleck::blackhole
