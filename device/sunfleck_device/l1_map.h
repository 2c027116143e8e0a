// Where things are in a core's L1. Shared by kernels and the host; private to Sunfleck.
#pragma once

#include <stdint.h>

namespace sunfleck::device {

constexpr uint32_t kL1Bytes = 1572864;

// The firmware's area. Below kZerosAddress there is nothing, so that a null pointer faults.
constexpr uint32_t kZerosAddress = 0x1000;
constexpr uint32_t kZerosBytes = 512;
constexpr uint32_t kSemaphoreAddress = 0x1200;
constexpr uint32_t kSemaphores = 16;
constexpr uint32_t kSemaphoreBytes = 16;
constexpr uint32_t kControlAddress = 0x1300;  ///< Komorebi's control block.
constexpr uint32_t kControlBytes = 0x7780;
constexpr uint32_t kArgumentsAddress = 0x8A80;  ///< Reader's, writer's, compute's, common.
constexpr uint32_t kArgumentWords = 342;
constexpr uint32_t kArgumentListBytes = 1408;
constexpr uint32_t kFirmwareBytes = 41088;

/// After the firmware comes the kernels' code, then the buffers; tensors grow down from the top.
constexpr uint32_t kDefaultKernelBytes = 70656;

constexpr uint32_t kEthernetL1Bytes = 512 << 10;
/// The part of an X280 cluster's memory that cores may write to.
constexpr uint32_t kX280MailboxBytes = 1 << 14;

constexpr uint32_t kBuffers = 64;
constexpr uint32_t kOverlays = 64;
constexpr uint32_t kDramBanks = 8;
constexpr uint32_t kPacketBytes = 16384;

// Translated NoC coordinates.
constexpr uint32_t kX280X = 8;
constexpr uint32_t x280_y(uint32_t cluster) { return 26 + cluster; }
constexpr uint32_t ethernet_x(uint32_t tile) { return 20 + tile; }
constexpr uint32_t kEthernetY = 25;
constexpr uint32_t tensix_x(uint32_t column) { return column < 7 ? column + 1 : column + 3; }
constexpr uint32_t tensix_y(uint32_t row) { return row + 2; }
constexpr uint32_t dram_x(uint32_t bank) { return 17 + bank / 4; }
/// A bank has three tiles, and each NoC uses its own.
constexpr uint32_t dram_y(uint32_t bank, uint32_t noc) { return 12 + bank % 4 * 3 + noc; }

}  // namespace sunfleck::device
