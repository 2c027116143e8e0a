// One Tensix core: L1, five CPUs, circular buffers and the compute units.
#pragma once

#include <cstring>
#include <memory>
#include <span>

#include "blackhole/chip/memories.hpp"
#include "blackhole/noc/transfer.hpp"
#include "blackhole/tensix/circular_buffer.hpp"
#include "blackhole/tensix/processor.hpp"
#include "sim/core.hpp"
#include "sim/simulation.hpp"

namespace sunfleck::blackhole {

class Checker;
class ComputeEngine;

struct PrintedLine {
    Cycles time;
    unsigned core;
    Role role;
    std::string text;
};

/// What kernels have said, until the host collects it.
struct CoreOutput {
    std::vector<PrintedLine> lines;
    std::vector<Warning> warnings;
};

/// Words from unpack to math and pack, each with the time that it was sent.
struct Mailbox {
    static constexpr uint32_t kDepth = 4;

    std::array<std::pair<Cycles, uint32_t>, kDepth> slots{};
    uint32_t sent = 0;
    std::array<uint32_t, 2> received{};
    /// When each receiver last took a word from each slot.
    std::array<Cycles, kDepth> taken_at{};
};

class Tensix final : public engine::Core {
public:
    Tensix(unsigned core_index, Grid card_grid, const Memories& card_memories);
    ~Tensix() override;

    // For the card.

    /// Halts the CPUs and lays out a program's buffers and units; starts nothing.
    void reset(const ProgramImage& program);
    void receive(const Delivery& delivery);
    /// Runs up to `end` on a worker of `simulation`, leaving requests in `outbox`.
    Cycles step(Cycles end, Outbox& outbox, engine::Simulation& simulation, unsigned worker);
    CoreOutput take_output() { return std::exchange(output_, {}); }

    /// Adds a warning for each buffer that still holds pages.
    void find_leftover_pages(std::vector<Warning>& warnings) const;

    // For calls from kernels.

    Processor& cpu(Role role) { return processors_[static_cast<int>(role)]; }
    const Processor& cpu(Role role) const { return processors_[static_cast<int>(role)]; }

    /// Null if the program has no such buffer.
    const CircularBuffer* find_buffer(uint32_t id) const {
        return id < device::kBuffers ? buffer_by_id_[id] : nullptr;
    }
    /// The buffer, or else `caller` fails.
    CircularBuffer& buffer(Processor& caller, uint32_t id) {
        if (find_buffer(id) == nullptr) [[unlikely]] {
            fail_no_buffer(caller, id);
        }
        return *buffer_by_id_[id];
    }

    /// The card's form of a local address, or else `caller` fails: all `bytes` must lie in L1.
    uint32_t checked_address(Processor& caller, uint32_t local, uint32_t bytes) const {
        const uint32_t address = local >= pointer_ ? local - pointer_ : local;
        if (address >= device::kZerosAddress && uint64_t{address} + bytes <= device::kL1Bytes)
            [[likely]] {
            return address;
        }
        return check_unusual_address(caller, local, bytes);
    }
    /// The pointer form of the card's address.
    uint32_t pointer_to(uint32_t address) const { return pointer_ + address; }
    std::byte* l1(uint32_t address = 0) const { return bytes_ + address; }
    volatile uint32_t& word(uint32_t address) const {
        return *reinterpret_cast<volatile uint32_t*>(l1(address));
    }

    /// Timed waits end once this word is not 0.
    void set_stop_word(uint32_t address) { stop_word_ = &word(address); }
    bool stop_requested() const { return stop_word_ != nullptr && *stop_word_ != 0; }
    /// Wakes whoever waits for a word that was stored at `time`.
    void notify_store(Cycles time);

    [[gnu::always_inline]] void send(const Request& request) {
        Request& sent = outbox_->requests.emplace_back(request);
        sent.core = index;
        sent.serial = requests_++;
    }
    CoreOutput& output();

    const unsigned index;
    const Grid grid;
    const Memories& memories;
    std::unique_ptr<ComputeEngine> compute;
    Mailbox mailbox;
    /// Null unless the run is checked.
    Checker* checker = nullptr;

private:
    void handle_event() override;
    bool repair_access(uintptr_t address) override;
    const char* explain_access(uintptr_t address) const override;

    void land(const Delivery& delivery);
    void wake_at_barrier(Processor& cpu, Cycles time);
    [[noreturn, gnu::cold]] static void fail_no_buffer(Processor& caller, uint32_t id);
    [[gnu::cold]] uint32_t check_unusual_address(Processor& caller, uint32_t local,
                                                 uint32_t bytes) const;

    const uint32_t pointer_;
    std::byte* const bytes_;
    uint32_t requests_ = 0;
    const volatile uint32_t* stop_word_ = nullptr;
    Outbox* outbox_ = nullptr;
    engine::Simulation* simulation_ = nullptr;
    unsigned worker_ = 0;
    os::Mapping alias_;
    /// Sorted by time, from `next_landing_` on.
    std::vector<Delivery> landings_;
    size_t next_landing_ = 0;
    std::array<CircularBuffer*, device::kBuffers> buffer_by_id_{};
    std::vector<CircularBuffer> buffers_;
    std::vector<Cycles> stamps_;
    std::array<Processor, kRoles> processors_;
    CoreOutput output_;
};

}  // namespace sunfleck::blackhole
