#include "blackhole/tensix/tensix.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/assert.hpp"
#include "base/prefetch.hpp"

namespace sunfleck::blackhole {
namespace {

using device::kL1Bytes;

constexpr unsigned kCommonArguments = 3;

void wake_at_barrier(Processor& cpu, Cycles time) {
    const sim::Wait& wait = cpu.wait();
    const NocCounters& noc = cpu.transfers.nocs[wait.object & device::kOnNoc1];
    if (cpu.is_polling()) {
        // It may be between its last look and its sleep.
        cpu.poll_again_at(time);
        cpu.wake(time);
    } else if (wait.kind == kWaitBarrier && noc.settled(wait.object, wait.amount)) {
        cpu.wake(std::max(time, noc.over_at(wait.object, wait.amount)));
    } else if (wait.kind == kWaitNetwork) {
        cpu.wake(time);
    }
}

size_t pages_in(const std::vector<BufferLayout>& buffers) {
    size_t pages = 0;
    for (const BufferLayout& layout : buffers) {
        SUNFLECK_ASSERT_THAT(layout.address + uint64_t{layout.pages} * layout.page_bytes, <=,
                             kL1Bytes);
        pages += layout.pages;
    }
    return pages;
}

std::array<Processor, kRoles> make_processors(Tensix& core, const KernelCpu::Home& home) {
    return {{{core, home, Role::kReader},
             {core, home, Role::kWriter},
             {core, home, Role::kUnpack},
             {core, home, Role::kMath},
             {core, home, Role::kPack}}};
}

}  // namespace

Tensix::Tensix(const Card& own, unsigned index, std::unique_ptr<ComputeUnits> units)
    : L1Tile(own.map.tile(TileKind::kTensix, index), own.memories.l1(index)),
      cards(own.cards),
      card(own.number),
      rank(own.first_rank + index),
      map(own.map),
      memories(own.memories),
      addresses_(own.memories.addresses(index)),
      units_(std::move(units)),
      processors_(make_processors(*this, {*this, id, TileKind::kTensix, addresses_, output_,
                                          own.severities, own.settings, rank})) {
    window_ = &addresses_.window();
}

void Tensix::make_room(const std::array<KernelCode, kRoles>& code) {
    for (unsigned role = 0; role < kRoles; ++role) {
        if (code[role].library != nullptr) {
            addresses_.make_room(role, *code[role].library);
        }
    }
}

void Tensix::load(CoreImage image, std::array<KernelCode, kRoles> code, KernelCpu::Start start) {
    SUNFLECK_ASSERT(!is_loaded_ && image.core == id);
    SUNFLECK_ASSERT_THAT(image.semaphores.size(), <=, device::kSemaphores);
    is_loaded_ = true;
    has_tasks_ = false;
    observers_of_card_ = &start.observers;
    *image_ = std::move(image);
    mailbox = {};
    batch_dram.note_write({});
    // CPUs and observers keep pointers into both, so a later set must not move them.
    buffers_.reserve(image_->buffer_sets.empty() ? image_->buffers.size() : device::kBuffers);
    for (const std::vector<BufferLayout>& set : image_->buffer_sets) {
        stamps_.reserve(kPageStamps + pages_in(set));
    }
    lay_out_buffers();
    start.stamps = stamps();
    start.excused = image_->excused;
    if (image_->change != nullptr) {
        start.free_zone = image_->change->free_zone;
    }
    if ((image_->buffer_sets.empty() ? stamps_.size() : stamps_.capacity()) > Tape::kLargestField) {
        start.may_go_ahead = nullptr;
    }
    units_->reset(*image_);
    for (size_t number = 0; number < image_->semaphores.size(); ++number) {
        word(device::kSemaphoreAddress + number * device::kSemaphoreBytes) =
            image_->semaphores[number];
    }
    const unsigned index = map.index_of(TileKind::kTensix, id);
    for (unsigned role = 0; role < kRoles; ++role) {
        if (code[role].library == nullptr) {
            continue;
        }
        const PlacedArguments words =
            image_->placed_arguments ? (*image_->placed_arguments)[role] : place_arguments(role);
        const device::CpuView facts{.arguments = words.address,
                                    .argument_count = words.count,
                                    .common_arguments = words.common_address,
                                    .common_argument_count = words.common_count,
                                    .core = rank,
                                    .column = static_cast<uint8_t>(index % map.grid.columns),
                                    .row = static_cast<uint8_t>(index / map.grid.columns),
                                    .first_column = image_->first_column,
                                    .first_row = image_->first_row,
                                    .card = card};
        processors_[role].load(std::move(code[role]), facts, start);
    }
}

void Tensix::unload() {
    units_->settle();
    halt();
    // Last in, first out, which is the quick order for the system's loader.
    std::for_each(processors_.rbegin(), processors_.rend(), [](Processor& cpu) {
        cpu.unload();
        cpu.trial.reset();
    });
    addresses_.drop_parts();
    image_->overlays.reset();
    output_ = {};
    is_loaded_ = false;
}

void Tensix::wipe(bool firmware) {
    SUNFLECK_ASSERT(!is_loaded_);
    buffer_by_id_ = {};
    cancel_words_ = {};
    if (firmware) {
        std::memset(l1(device::kZerosAddress), 0, device::kFirmwareBytes - device::kZerosAddress);
    }
}

void Tensix::lay_out_buffers() {
    stamps_.assign(kPageStamps + pages_in(image_->buffers), {});
    buffers_.clear();
    buffer_by_id_ = {};
    uint32_t first_stamp = kPageStamps;
    for (const BufferLayout& layout : image_->buffers) {
        buffer_by_id_.at(layout.index) = &buffers_.emplace_back(CircularBuffer{
            .address = layout.address,
            .page_bytes = layout.page_bytes,
            .pages = layout.pages,
            .format = layout.format,
            .tile = layout.tile,
            .tile_bytes = static_cast<uint16_t>(math::tile_bytes(layout.format, layout.tile)),
            .has_modelled_format = layout.has_modelled_format,
            .is_on_tensor = layout.is_on_tensor,
            .first_stamp = first_stamp});
        first_stamp += layout.pages;
    }
}

PlacedArguments Tensix::place_arguments(unsigned role) {
    const unsigned list = std::min(role, static_cast<unsigned>(Role::kUnpack));
    const std::vector<uint32_t>& own = image_->arguments[list];
    const auto [first, count] = image_->common_parts[list];
    return {store_arguments(list, own), static_cast<uint32_t>(own.size()),
            store_arguments(kCommonArguments, image_->common_arguments) +
                first * uint32_t{sizeof first},
            count};
}

uint32_t Tensix::store_arguments(unsigned list, const std::vector<uint32_t>& words) {
    SUNFLECK_ASSERT_THAT(words.size(), <=, device::kArgumentWords);
    const uint32_t address = device::kArgumentsAddress + list * device::kArgumentListBytes;
    std::copy(words.begin(), words.end(), reinterpret_cast<uint32_t*>(l1(address)));
    return address;
}

void Tensix::take_answer(const Delivery& delivery) {
    Processor& cpu = processors_[delivery.cpu];
    NocCounters& noc = cpu.transfers.nocs[delivery.flags & device::kOnNoc1];
    switch (delivery.kind) {
        case Delivery::Kind::kReadData:
            SUNFLECK_DEBUG_ASSERT_THAT(noc.reads_by_tag[delivery.tag], >, 0);
            std::memcpy(l1(delivery.address), delivery.data, delivery.bytes);
            noc.note_landing(delivery.time);
            --noc.reads_by_tag[delivery.tag];
            break;
        case Delivery::Kind::kWriteSent:
            SUNFLECK_DEBUG_ASSERT_THAT(noc.writes, >, 0U);
            if (delivery.data != nullptr) {
                std::memcpy(delivery.data, l1(delivery.address), delivery.bytes);
            }
            noc.note_departure(delivery.flags, delivery.due(), delivery.time);
            break;
        case Delivery::Kind::kOldValue:
            word(delivery.address) = delivery.word;
            --noc.additions;
            break;
        default:
            noc.note_addition(delivery.flags, delivery.time);
    }
    wake_at_barrier(cpu, delivery.due());
}

void Tensix::prefetch_state(unsigned likely) const {
    constexpr size_t kHotStackBytes = 640;
    for (size_t number = 0; number < processors_.size(); ++number) {
        if ((likely >> number & 1) != 0) {
            const Processor& cpu = processors_[number];
            base::prefetch(cpu.stack().top() - kHotStackBytes, kHotStackBytes);
            base::prefetch(&cpu, sizeof cpu);
        }
    }
}

bool Tensix::skip_division(ucontext_t& context) {
    return Processor::of(KernelCpu::running()).pass_division(context);
}

void Tensix::notify_store(Cycles time) {
    notify(time);
    wake_the_cancelled(time);
}

void Tensix::note_landing(const Changed& changed, Cycles time) {
    if (has_tasks_ ||
        std::ranges::any_of(cancel_words_, [&](auto* cancel) { return changed.touches(cancel); })) {
        wake_the_cancelled(time);
    }
}

void Tensix::wake_the_cancelled(Cycles time) {
    if (has_tasks_ || is_cancelled()) [[unlikely]] {
        for (Processor& cpu : processors_) {
            cpu.wake_if_cancelled(time);
        }
    }
}

void Tensix::find_leftover_pages(std::vector<UnlocatedFinding>& findings) const {
    if (std::ranges::count(image_->excused, report::Rule("pages-left")) != 0) {
        return;
    }
    for (uint32_t number = 0; number < device::kBuffers && !is_cancelled(); ++number) {
        // A buffer that is never popped is the usual way to keep a constant, such as a scaler.
        // One on a tensor is how a kernel leaves its results there.
        const CircularBuffer* buffer = find_buffer(number);
        if (buffer == nullptr || buffer->filled() == 0 || buffer->is_on_tensor ||
            (buffer->front.count == 0 && buffer->front.granted >= buffer->filled())) {
            continue;
        }
        findings.push_back(
            {.finding = {.rule = "pages-left",
                         .message = fmt::format(
                             "buffer {} still holds {} of the {} pages pushed to it at the end",
                             number, buffer->filled(), buffer->back.count),
                         .cores = {rank}}});
        findings.back().add_site(buffer->back.cpu->title(), buffer->back.site);
    }
}

void Tensix::fail_no_buffer(Processor& caller, uint32_t buffer_id) {
    caller.fail("no-such-buffer", "buffer {} is not among the program's buffers; declare it there",
                buffer_id);
}

void Tensix::fail_outside_l1(Processor& caller, uint32_t address, uint32_t bytes) const {
    if (addresses_.is_private(address)) {
        caller.fail("not-in-l1",
                    "a stack or global variable is outside L1, and the NoC reaches only L1; keep "
                    "the data in a buffer or a semaphore");
    }
    caller.fail("outside-l1",
                "{} bytes at local address {:#x} lie outside L1, where kernels may use {:#x} to "
                "{:#x}; take the address from get_write_ptr, get_read_ptr or a sharded tensor",
                bytes, address, device::kZerosAddress, kL1Bytes);
}

}  // namespace sunfleck::blackhole
