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
constexpr uint32_t kWhereMessagesHandler = 40;
constexpr uint32_t kWhereNocFlush = 45;
constexpr uint32_t kWhereCMailbox = 46;
constexpr uint32_t kWhereClear = 48;  ///< A command has been given up, and is being cleared away.
constexpr uint32_t kWhereMessagesBody = 50;
constexpr uint32_t kWhereMessagesDirect = 77;
// The numbers of these are Sunfleck's own.
constexpr uint32_t kWhereOverlayFind = 100;
constexpr uint32_t kWhereOverlaySlots = 101;
constexpr uint32_t kWhereOverlayLoad = 102;
constexpr uint32_t kWhereOverlayMeet = 103;
constexpr uint32_t kWhereProgram = 104;  ///< A change of program.
constexpr uint32_t kWhereX280 = 105;
constexpr uint32_t kWhereMove = 106;
constexpr uint32_t kWhereCopy = 107;  ///< Pages, to or from another island or a thread.
constexpr uint32_t kWhereCollective = 108;

/// What `Core::flushed` waits for.
constexpr uint32_t kFlushReads = 1;
constexpr uint32_t kFlushWrites = 2;

/// The columns of a trace.
constexpr uint32_t kTraceSeen = 0;
constexpr uint32_t kTraceDone = 1;
constexpr uint32_t kTraceSent = 2;
constexpr uint32_t kTraceExtra = 3;
constexpr uint32_t kTraceWords = 4;

/// Whose record a give-up goes to.
constexpr uint32_t kStReader = 0;
constexpr uint32_t kStWriter = 1;
constexpr uint32_t kStCompute = 2;

}  // namespace km
