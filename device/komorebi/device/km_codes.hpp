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

/// Whose record a give-up goes to.
constexpr uint32_t kStReader = 0;
constexpr uint32_t kStWriter = 1;
constexpr uint32_t kStCompute = 2;

}  // namespace km
