// The runtime's tables that only some loads have: of overlays, of tensors over islands, and of the
// messages that pass the queues by. They lie before the buffers. Shared by kernels and the host;
// private to Sunfleck.
//
// The builder says what a load has by defining:
//
//     SUNFLECK_KM_RECOVERS         late commands are given up
//     SUNFLECK_KM_SERVES           it gets the runtime's own commands, or added handlers
//     SUNFLECK_KM_OVERLAY_BOOK     the address of an OverlayBook
//     SUNFLECK_KM_OWN_OVERLAYS     what is added to a program's own numbers, a mask of those, and
//     one
//                                  of all programs' after that addition
//     SUNFLECK_KM_FIRST_ARGS       where the program's own begin in the reader's, writer's and
//     compute's SUNFLECK_KM_START_UPS        by program: the two buffers of the compute start-up
//     SUNFLECK_KM_ISLAND_STARTS    each island's first rank, and then the number of ranks
//     SUNFLECK_KM_HOPS             the links between each two islands
//     SUNFLECK_KM_ISLAND_BOOK      the address of an IslandBook
//     SUNFLECK_KM_CHUNKS           that of two chunks, through which a reader copies
//     SUNFLECK_KM_MESSAGE_PARTS    message handlers are overlays
//     SUNFLECK_KM_DIRECT_BOOK      the address of a DirectBook
//     SUNFLECK_KM_INBOX            that of an Inbox, with SUNFLECK_KM_X280_RANKS and _X280_CLUSTER
#pragma once

#include "sunfleck_device/km_talk.h"

namespace km::detail {

// Overlays

constexpr uint32_t kOverlays = sunfleck::device::kOverlays;
/// Reader, writer, unpack, math and pack.
constexpr uint32_t kParts = 5;
constexpr uint32_t kLastOverlay = 62;
constexpr uint32_t overlay_of_program(uint32_t program) { return kLastOverlay - program; }

struct OverlayBook {
    /// Each bank has all parts, from this address on.
    uint32_t store;
    /// By part: the overlay that its CPU is waiting for.
    uint32_t wanted[kParts];
    struct Slots {
        uint32_t address, bytes, count;
    } slots[kParts];
    /// Where a part is in the store, and its size; both in lines, and 0 if there is no such part.
    struct Entry {
        uint32_t line : 20;
        uint32_t lines : 12;
    } directory[kOverlays][kParts];
    struct Held {
        uint8_t slot;  ///< From 1; 0 while it is not held.
        uint8_t calls : 7;
        uint8_t is_fresh : 1;
        uint16_t used_at;
    } held[kOverlays][kParts];
    uint16_t uses[kParts];
    /// By handler: its overlay, or 0. With kForMessages, it is a dynamic handler's.
    uint8_t handlers[256];
};
constexpr uint8_t kForMessages = 0x80;
constexpr uint32_t kOverlayBookBytes = 3328;
static_assert(sizeof(OverlayBook) <= kOverlayBookBytes);

// Islands

constexpr uint32_t kMostIslands = 4;
constexpr uint32_t kMostRanks = kMostIslands * KM_CORES_MAX;
constexpr uint32_t kMostJoinedTensors = 32;
/// A joined tensor's word is this, plus its place in the book. No memory has such an address.
constexpr uint32_t kFirstTensorWord = 0x800;
constexpr uint32_t kLargestFarPage = 4352;

/// Pages are numbered as in an array of [any, extent, inner]. Island i holds `starts[i]` up to
/// `starts[i + 1]` of the middle dimension, or with an extent of 0 a copy of all.
struct JoinedTensor {
    uint32_t pages;  ///< 0 if there is no such tensor.
    uint32_t page_bytes;
    uint32_t inner;
    uint32_t extent;
    uint32_t starts[kMostIslands + 1];
    uint32_t addresses[kMostIslands];
};

struct IslandBook {
    JoinedTensor tensors[kMostJoinedTensors];
    uint32_t queues[kMostIslands];  ///< Of routed messages.
};

constexpr uint32_t kCopyChunkBytes = 16 << 10;

/// The ten arguments of KM_HANDLER_COPY, between a thread's region and a tensor or a bank.
struct CopyArgs {
    uint32_t stores;
    uint32_t region_island, region_bank, region_address;
    uint32_t address, bank, page_bytes, first_page;
    uint32_t bytes;
    uint32_t unused;
};

// Direct sends and X280 ranks

/// The slots follow it. A slot is full while its first word is not 0.
struct alignas(64) DirectBook {
    uint32_t filled;  ///< Counts the messages that have landed.
    uint32_t slots;
    uint16_t senders[kMostRanks];  ///< By slot.
    // By the receiver's rank.
    uint16_t slot_at[kMostRanks];  ///< From 1; 0 if the pair is not declared.
    uint32_t is_busy[kMostRanks];
};

/// The messages follow it.
struct alignas(64) Inbox {
    static constexpr uint32_t kMessages = 32;
    uint32_t tail;
    uint32_t head;
};

}  // namespace km::detail
