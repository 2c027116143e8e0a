#include "metal/ttnn/management.hpp"

#include "blackhole/chip/costs.hpp"

namespace sunfleck::ttnn {
namespace {

constexpr uint32_t scratch_register(unsigned number) { return 0x8003'0400 + 4 * number; }
constexpr uint32_t kBootStatus = scratch_register(2);
constexpr uint32_t kBooted = 5;
constexpr uint32_t kDoorbell = 0x8003'0100;

// Where we keep things in its memory. Scratch registers tell the driver.
constexpr uint32_t kTelemetryValues = 0x1000'0100;
constexpr uint32_t kTelemetryTable = 0x1000'0200;
constexpr uint32_t kQueueDirectory = 0x1000'0300;
constexpr uint32_t kFirstQueue = 0x1000'0400;

// A queue is a header, its requests and its answers. Counters wrap at twice the entries.
constexpr uint32_t kQueues = 4;
constexpr uint32_t kEntries = 8;
constexpr uint32_t kEntryBytes = 32;
constexpr uint32_t kQueueBytes = kEntryBytes * (1 + 2 * kEntries);
constexpr uint32_t kRequestsWritten = 0;
constexpr uint32_t kRequestsRead = 16;
constexpr uint32_t kAnswersWritten = 20;

struct Reading {
    uint32_t tag;
    uint32_t value;
};
constexpr Reading kTelemetry[] = {
    {1, 0x400},  // The board's number, which begins with its type: a P150.
    {2, 1},
    {3, 1},  // The chip's number, and its state.
    {4, 0},
    {14, blackhole::costs::kCyclesPerMicrosecond},
    {22, 0x5555},       // Every DRAM bank is trained.
    {28, 0x1205'0000},  // The firmware's version.
    {32, 1},            // The heartbeat.
    {34, 0x0FFF},       // A bit for each column of cores, Ethernet tile, bank and PCIe tile in use.
    {35, 0},
    {36, 0xFF},
    {38, 1},
    {52, 0},  // The chip's place on the board, and its identity.
    {61, 0},
    {62, 1},
};

}  // namespace

Management::Management() {
    memory_.set(kBootStatus, kBooted);
    memory_.set(scratch_register(11), kQueueDirectory);
    memory_.set(scratch_register(12), kTelemetryValues);
    memory_.set(scratch_register(13), kTelemetryTable);
    memory_.set(kQueueDirectory, kFirstQueue);
    memory_.set(kQueueDirectory + 4, kEntries | kQueues << 8);
    memory_.set(kTelemetryTable, 1);
    memory_.set(kTelemetryTable + 4, std::size(kTelemetry));
    for (uint32_t index = 0; index < std::size(kTelemetry); ++index) {
        memory_.set(kTelemetryTable + 8 + 4 * index, kTelemetry[index].tag | index << 16);
        memory_.set(kTelemetryValues + 4 * index, kTelemetry[index].value);
    }
}

void Management::write(uint64_t address, std::span<const std::byte> bytes) {
    if (address != kDoorbell) {
        memory_.write(address, bytes);
        return;
    }
    for (uint32_t queue = 0; queue < kQueues; ++queue) {
        answer_messages(kFirstQueue + queue * kQueueBytes);
    }
}

// An answer of zeros means success, and the answers' entries are never written.
void Management::answer_messages(uint32_t queue) {
    const uint32_t written = memory_.get(queue + kRequestsWritten);
    memory_.set(queue + kRequestsRead, written);
    memory_.set(queue + kAnswersWritten, written);
}

}  // namespace sunfleck::ttnn
