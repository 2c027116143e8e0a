#include "blackhole/tensix/tensix.hpp"

#include "blackhole/compute/compute_engine.hpp"
#include "blackhole/observe/checker.hpp"

namespace sunfleck::blackhole {

using device::kL1Bytes;
using device::kL1Stride;

Tensix::Tensix(unsigned core_index, Grid card_grid, const Memories& card_memories)
    : index(core_index),
      grid(card_grid),
      memories(card_memories),
      compute(std::make_unique<ComputeEngine>()),
      pointer_(card_memories.l1_pointer(core_index)),
      bytes_(card_memories.l1(core_index)),
      processors_{{{*this, Role::kReader},
                   {*this, Role::kWriter},
                   {*this, Role::kUnpack},
                   {*this, Role::kMath},
                   {*this, Role::kPack}}} {}

Tensix::~Tensix() = default;

void Tensix::reset(const ProgramImage& program) {
    halt();
    for (Processor& processor : processors_) {
        processor.reset();
    }
    landings_.clear();
    next_landing_ = requests_ = 0;
    event_at_ = kNever;
    stop_word_ = nullptr;
    mailbox = {};
    output_ = {};

    size_t pages = 0;
    for (const BufferLayout& layout : program.buffers) {
        pages += layout.pages;
    }
    stamps_.assign(pages, 0);
    buffers_.clear();
    buffers_.reserve(program.buffers.size());
    buffer_by_id_ = {};
    Cycles* stamps = stamps_.data();
    for (const BufferLayout& layout : program.buffers) {
        buffer_by_id_.at(layout.index) =
            &buffers_.emplace_back(CircularBuffer{.address = layout.address,
                                                  .page_bytes = layout.page_bytes,
                                                  .pages = layout.pages,
                                                  .format = layout.format,
                                                  .stamps = stamps});
        stamps += layout.pages;
    }
    compute->reset(program);
}

Cycles Tensix::step(Cycles end, Outbox& outbox, engine::Simulation& simulation, unsigned worker) {
    outbox_ = &outbox;
    simulation_ = &simulation;
    worker_ = worker;
    const Cycles next = run_until(end);
    if (alias_) [[unlikely]] {
        alias_ = {};
        simulation.workers().end_exclusive();
    }
    return next;
}

void Tensix::receive(const Delivery& delivery) {
    if (delivery.kind < Delivery::Kind::kWriteSent) {
        landings_.push_back(delivery);
        size_t place = landings_.size() - 1;
        for (; place > next_landing_ && landings_[place - 1].time > delivery.time; --place) {
            landings_[place] = landings_[place - 1];
        }
        landings_[place] = delivery;
        event_at_ = std::min(event_at_, delivery.time);
        return;
    }
    Processor& cpu = processors_[delivery.cpu];
    NocCounters& noc = cpu.transfers.nocs[delivery.flags & device::kOnNoc1];
    const Cycles left_at = delivery.time - delivery.value;
    const Cycles acknowledged_at = (delivery.flags & device::kPosted) != 0 ? 0 : delivery.time;
    if (delivery.kind == Delivery::Kind::kWriteSent) {
        if (delivery.data != nullptr) {
            std::memcpy(delivery.data, l1(delivery.address), delivery.bytes);
        }
        --noc.writes;
        noc.writes_left_at = std::max(noc.writes_left_at, left_at);
        noc.writes_acknowledged_at = std::max(noc.writes_acknowledged_at, acknowledged_at);
    } else {
        --noc.additions;
        noc.additions_acknowledged_at = std::max(noc.additions_acknowledged_at, acknowledged_at);
    }
    wake_at_barrier(cpu, left_at);
}

void Tensix::handle_event() {
    land(landings_[next_landing_++]);
    if (next_landing_ == landings_.size()) {
        landings_.clear();
        next_landing_ = 0;
        event_at_ = kNever;
        return;
    }
    constexpr size_t kWorthCompacting = 64;
    if (next_landing_ >= kWorthCompacting && 2 * next_landing_ >= landings_.size()) {
        landings_.erase(landings_.begin(), landings_.begin() + next_landing_);
        next_landing_ = 0;
    }
    event_at_ = landings_[next_landing_].time;
}

void Tensix::land(const Delivery& delivery) {
    if (checker != nullptr) [[unlikely]] {
        checker->land(index, delivery);
    }
    Processor& cpu = processors_[delivery.cpu];
    NocCounters& noc = cpu.transfers.nocs[delivery.flags & device::kOnNoc1];
    switch (delivery.kind) {
        case Delivery::Kind::kReadData:
            std::memcpy(l1(delivery.address), delivery.data, delivery.bytes);
            noc.reads_landed_at = std::max(noc.reads_landed_at, delivery.time);
            --noc.reads;
            --noc.reads_by_tag[delivery.tag];
            wake_at_barrier(cpu, delivery.time);
            return;
        case Delivery::Kind::kOldValue:
            word(delivery.address) = delivery.value;
            --noc.additions;
            wake_at_barrier(cpu, delivery.time);
            return;
        case Delivery::Kind::kWriteData:
            std::memcpy(l1(delivery.address), delivery.data, delivery.bytes);
            break;
        case Delivery::Kind::kWriteWord:
            for (unsigned byte = 0; byte < 4; ++byte) {
                if ((delivery.tag >> byte & 1) != 0) {
                    *l1(delivery.address + byte) = std::byte(delivery.value >> 8 * byte);
                }
            }
            break;
        default: {
            const uint32_t old_value = word(delivery.address);
            word(delivery.address) = old_value + delivery.value;
            if (delivery.bytes != 0) {
                send({.time = delivery.time,
                      .remote = delivery.bytes,
                      .value = old_value,
                      .cpu = delivery.cpu,
                      .kind = Request::Kind::kOldValue,
                      .index = delivery.sender,
                      .flags = delivery.flags});
            }
        }
    }
    notify_store(delivery.time);
}

void Tensix::wake_at_barrier(Processor& cpu, Cycles time) {
    const engine::Wait& wait = cpu.wait();
    if (wait.kind == kWaitBarrier && cpu.transfers.settled(wait.object, wait.amount)) {
        cpu.wake(std::max(time, cpu.transfers.over_at(wait.object, wait.amount)));
    } else if (wait.kind == kWaitNetwork) {
        cpu.wake(time);
    }
}

void Tensix::notify_store(Cycles time) {
    notify(time);
    if (stop_requested()) [[unlikely]] {
        for (Processor& processor : processors_) {
            if (processor.interruptible) {
                processor.wake(time);
            }
        }
    }
}

void Tensix::find_leftover_pages(std::vector<Warning>& warnings) const {
    for (uint32_t id = 0; id < device::kBuffers && !stop_requested(); ++id) {
        // A buffer that is never popped is the usual way to keep a constant, such as a scaler.
        const CircularBuffer* buffer = find_buffer(id);
        if (buffer == nullptr || buffer->filled() == 0 ||
            (buffer->front.count == 0 && buffer->front.granted >= buffer->filled())) {
            continue;
        }
        Warning& warning = warnings.emplace_back(Warning{
            "pages-left",
            "buffer " + std::to_string(id) + " still holds " + std::to_string(buffer->filled()) +
                " of the " + std::to_string(buffer->back.count) + " pages pushed to it at the end",
            "pop every page that is pushed: do the kernels' loop counts agree?", index,
            buffer->back.cpu->role});
        warning.backtrace.push(buffer->back.site);
    }
}

CoreOutput& Tensix::output() {
    if (output_.lines.empty() && output_.warnings.empty()) {
        outbox_->cores_with_output.push_back(index);
    }
    return output_;
}

// A kernel has cast the card's own form of an address. There is one set of low addresses in the
// process, so this core gets them, alone, until its step ends.
bool Tensix::repair_access(uintptr_t address) {
    if (alias_ || address < Memories::kFirstAliased || address >= kL1Bytes) {
        return false;
    }
    simulation_->use_one_worker(true);
    simulation_->workers().begin_exclusive(worker_);
    alias_ = memories.alias_l1(index);
    if (!alias_) {
        simulation_->workers().end_exclusive();
    }
    return static_cast<bool>(alias_);
}

const char* Tensix::explain_access(uintptr_t address) const {
    if (address < kL1Bytes) {
        return "is in L1, but this process cannot map it there; use km::l1(address), not a cast";
    }
    return address < kL1Stride || memories.is_l1_pointer(address)
               ? "is past the end of L1, which has 1,572,864 bytes"
               : "is not in L1; a DRAM address cannot be cast to a pointer, only read over the NoC";
}

void Tensix::fail_no_buffer(Processor& caller, uint32_t id) {
    caller.fail("no-such-buffer", "buffer %u is not among the program's buffers; declare it there",
                id);
}

uint32_t Tensix::check_unusual_address(Processor& caller, uint32_t local, uint32_t bytes) const {
    const auto lies_in = [&](uintptr_t start, size_t size) {
        return static_cast<uint32_t>(local - start) < size;
    };
    if (local == ~uint32_t{0} || lies_in(caller.image_start, caller.image_bytes) ||
        lies_in(reinterpret_cast<uintptr_t>(caller.stack().bottom()), engine::Stack::kBytes)) {
        caller.fail("not-in-l1",
                    "a stack or global variable is outside L1, and the NoC reaches only L1; keep "
                    "the data in a buffer or a semaphore");
    }
    // Cores have one layout, so a kernel may use an address that another core sent it.
    const uint32_t address = memories.is_l1_pointer(local) ? local % kL1Stride : local;
    if (address < device::kZerosAddress || uint64_t{address} + bytes > kL1Bytes) {
        caller.fail("outside-l1",
                    "%u bytes at local address 0x%x lie outside L1, where kernels may use 0x%x to "
                    "0x%x; take the address from get_write_ptr, get_read_ptr or a sharded tensor",
                    bytes, address, device::kZerosAddress, kL1Bytes);
    }
    return address;
}

}  // namespace sunfleck::blackhole
