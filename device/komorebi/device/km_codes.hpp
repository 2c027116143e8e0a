// Why, and in which wait, a kernel gave up.
#pragma once

#include <stdint.h>

namespace km {

constexpr uint32_t kGaveNone = 0;
constexpr uint32_t kGaveStop = 1;
constexpr uint32_t kGaveLimit = 2;
constexpr uint32_t kGaveBadItem = 3;
constexpr uint32_t kGaveBadBroadcast = 4;
constexpr uint32_t kGaveDeadline = 7;

constexpr uint32_t kWhereCheckin = 1;
constexpr uint32_t kWhereToken = 2;
constexpr uint32_t kWhereNext = 3;
constexpr uint32_t kWhereStall = 4;
constexpr uint32_t kWhereComplete = 5;
constexpr uint32_t kWhereWriter = 6;
constexpr uint32_t kWhereData = 7;
constexpr uint32_t kWhereCToken = 8;
constexpr uint32_t kWhereCInput = 9;
constexpr uint32_t kWhereCOutput = 10;
constexpr uint32_t kWhereCDone = 11;

constexpr uint32_t kWhereBroadcastBegin = 12;  ///< Bad arguments, or blocks out of order.
constexpr uint32_t kWhereBroadcastDone = 13;   ///< The sender waits for its receivers.
constexpr uint32_t kWhereBroadcastValid = 14;  ///< A receiver waits for a block.
constexpr uint32_t kWhereBroadcastFree = 15;   ///< A mover waits for its own compute.
constexpr uint32_t kWherePort = 17;
constexpr uint32_t kWhereEmit = 18;

constexpr uint32_t kWhereMessagesOverflow = 20;
constexpr uint32_t kWhereMessagesInPage = 24;
constexpr uint32_t kWhereMessagesBadDest = 26;
constexpr uint32_t kWhereMessagesNext = 27;
constexpr uint32_t kWhereMessagesOutPage = 28;
constexpr uint32_t kWhereMessagesOutbox = 29;
constexpr uint32_t kWhereMessagesStopped = 30;
constexpr uint32_t kWhereMessagesCounter = 35;
constexpr uint32_t kWhereMessagesQuota = 36;
constexpr uint32_t kWhereMessagesBody = 50;

/// Whose record a give-up goes to.
constexpr uint32_t kStReader = 0;
constexpr uint32_t kStWriter = 1;
constexpr uint32_t kStCompute = 2;

}  // namespace km
