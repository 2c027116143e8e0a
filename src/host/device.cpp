#include "host/device.hpp"

#include <unistd.h>

#include <cstdio>

#include "blackhole/compute/compute_engine.hpp"
#include "blackhole/observe/whereabouts.hpp"
#include "math/host_codec.hpp"
#include "report/journal.hpp"

namespace sunfleck::detail {
namespace {

blackhole::CardOptions card_options(const SessionOptions& options,
                                    const ResolvedSettings& settings) {
    constexpr uint32_t kMostKernelBytes = device::kL1Bytes - device::kFirmwareBytes - 64;
    if (options.kernel_bytes > kMostKernelBytes) {
        throw std::invalid_argument("kernel_bytes is " + std::to_string(options.kernel_bytes) +
                                    "; L1 has room for " + std::to_string(kMostKernelBytes));
    }
    cycles_of(options.grid_timeout, "grid_timeout");
    return {.first_data_address = (device::kFirmwareBytes + options.kernel_bytes + 63) / 64 * 64,
            .workers = settings.threads,
            .horizon = settings.horizon,
            .check = settings.check ? std::optional(blackhole::CheckOptions{settings.schedule,
                                                                            settings.poison})
                                    : std::nullopt};
}

}  // namespace

Device::Device(SessionOptions session_options)
    : options(std::move(session_options)), settings(options.settings), process_(getpid()) {
    try {
        card_ = std::make_unique<blackhole::Card>(card_options(options, settings));
    } catch (const std::runtime_error& error) {
        throw Error(error.what());
    }
}

Device::Access::Access(Device& device, bool even_if_closed) : device_(device) {
    if (!device.belongs_to_this_process()) {
        throw Error(
            "this Session was opened before a fork and belongs to the parent process; open a new "
            "Session in the child");
    }
    if (device.in_use_.exchange(true)) {
        throw Error("this Session is busy in another call; use it from one thread at a time");
    }
    if (device.is_open()) {
        device.free_released();
    } else if (!even_if_closed) {
        device.in_use_ = false;
        throw Error("the session is closed");
    }
}

bool Device::belongs_to_this_process() const { return process_ == getpid(); }

void Device::close() {
    card_.reset();
    buffers_.clear();
}

void Device::require_idle(const std::string& action) const {
    if (run != nullptr) {
        throw Error(action +
                    " needs idle cores, and the cores of a loaded program never are; stop the run "
                    "first (run.stop()), or do it before the load");
    }
}

void Device::release(uint32_t address, bool in_dram) {
    if (belongs_to_this_process()) {
        const std::lock_guard lock(released_mutex_);
        released_.emplace_back(address, in_dram);
    }
}

void Device::free_released() {
    const std::lock_guard lock(released_mutex_);
    for (const auto& [address, in_dram] : released_) {
        in_dram ? card_->memories().free_dram(address) : card_->memories().l1_tensors.free(address);
    }
    released_.clear();
}

void Device::log(const std::string& line) const {
    if (options.log) {
        options.log(line);
    } else {
        std::fprintf(stderr, "%s\n", line.c_str());
    }
}

void Device::report(check::Finding finding) {
    check::record(finding);
    const std::string text = finding.text();
    if (check::add_grouped(warnings_, std::move(finding))) {
        log("sunfleck: " + text);
    }
}

void Device::flush_output() {
    if (blackhole::Checker* checker = card_->checker();
        checker != nullptr && checker->has_findings()) {
        // The rules of the calls say more exactly what is wrong, so they come first.
        std::vector<check::Finding> findings = checker->take_findings();
        flush_output();
        for (check::Finding& finding : findings) {
            report(std::move(finding));
        }
    }
    if (!card_->has_output()) {
        return;
    }
    const blackhole::CoreOutput output = card_->take_output();
    for (const blackhole::PrintedLine& line : output.lines) {
        log("core " + std::to_string(line.core) + " " +
            blackhole::kRoleNames[static_cast<int>(line.role)] + ": " + line.text);
    }
    for (check::Finding& finding : blackhole::findings_of(output.warnings)) {
        report(std::move(finding));
    }
}

void Device::note_buffers() {
    buffers_.clear();
    for (uint32_t core = 0; core < card_->grid().cores(); ++core) {
        card_->core(core).compute->backlog.settle();
        for (uint32_t index = 0; index < device::kBuffers; ++index) {
            if (const blackhole::CircularBuffer* buffer = card_->core(core).find_buffer(index)) {
                buffers_[{core, index}] = *buffer;
            }
        }
    }
}

void Device::unload() {
    note_buffers();
    card_->unload();
}

BufferContents Device::read_buffer(uint32_t core, uint32_t index) {
    if (run != nullptr) {
        note_buffers();
    }
    const auto found = buffers_.find({core, index});
    if (found == buffers_.end()) {
        throw std::invalid_argument("the latest program has no buffer " + std::to_string(index) +
                                    " on core " + std::to_string(core));
    }
    const blackhole::CircularBuffer& buffer = found->second;
    const std::byte* bytes = card_->memories().l1(core) + buffer.address;
    BufferContents contents{
        {index, static_cast<DType>(buffer.format), buffer.page_bytes, buffer.pages},
        buffer.front.page,
        buffer.filled(),
        {bytes, bytes + size_t{buffer.pages} * buffer.page_bytes}};
    if (buffer.page_bytes == math::tile_bytes(buffer.format)) {
        const size_t tile = math::kTileElements * math::value_bytes(buffer.format);
        contents.tiles.resize(buffer.pages * tile);
        for (size_t page = 0; page < buffer.pages; ++page) {
            math::decode_tile(buffer.format, bytes + page * buffer.page_bytes,
                              &contents.tiles[page * tile], math::kTileSide);
        }
    }
    return contents;
}

}  // namespace sunfleck::detail
