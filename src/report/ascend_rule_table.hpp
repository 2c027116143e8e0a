// The rules that only Ascend has, and how it treats those that it shares with Blackhole.
//
// A new rule needs its row here, the place that reports it, and a case in
// tests/cpp/report/ascend_rules_test.cpp.
#pragma once

#include "report/rule_row.hpp"

namespace sunfleck::report::rule_table {

namespace on_ascend {

inline constexpr Treatment kRace = error("the accesses happen in the order of this run");
inline constexpr Treatment kMisaligned = kCannotRun;
inline constexpr Treatment kAssert = fatal("the card stops the kernel too");
inline constexpr Treatment kDivideByZero = warning();

}  // namespace on_ascend

inline constexpr RuleRow kAscendRows[] = {
    {.name = "unwritten-data",
     .ascend = error("whatever the memory holds is used"),
     .meaning = "Data that was never written reaches GM or `GetValue`. After a launch by `<<<…>>>` "
                "it may lie in GM. It is a warning when the host copies it out, or bytes that "
                "nothing wrote",
     .fix = "write it first, or store only the rows and columns that were loaded"},
    {.name = "stale-data",
     .ascend = warning(),
     .meaning =
         "The rest of an earlier tile, which a shorter one has left in L0, L1 or UB, reaches "
         "GM or `GetValue`. After a launch by `<<<…>>>`, GM counts when the host copies it "
         "out",
     .fix = "fill as much as is used, rounding a count of blocks or fractals up, or use only what "
            "was filled"},
    {.name = "deadlock",
     .ascend = fatal("no pipe can move"),
     .meaning = "A wait can never be satisfied, or 32 instructions are stuck in the queue of M or "
                "MTE1",
     .fix = "every wait needs its own earlier set, also the first of a loop"},
    {.name = "flag-left-set",
     .ascend = error("every set is counted, and what is up at the end is dropped"),
     .meaning = "A flag is set twice with no wait between, or it or a unit flag is up at the end. "
                "For a cross-core flag the default is a warning",
     .fix = in_message("give each set one wait")},
    {.name = "flag-overflow",
     .ascend = error("the counter goes on past 15"),
     .meaning = "A cross-core counter can pass 15",
     .fix = "make the sender wait for an answer at least that often"},
    {.name = "read-past-the-end",
     .ascend = warning(),
     .meaning = "A copy, or by up to 32 bytes a `GetValue`, reads beyond an allocation. If a "
                "copy's bytes reach GM, it is `out-of-range`",
     .fix = "copy only what the allocation holds; the card faults if nothing lies behind it"},
    {.name = "beyond-buffer",
     .ascend = warning(),
     .meaning =
         "An instruction leaves its `LocalTensor`, or the buffer that this came from. A read "
         "that only fills its last fractal counts if those bytes reach a result",
     .fix = "shorten the call, or give the tensor more room: in UB each row of a copy takes a "
            "multiple of 32 bytes, and the cube takes whole fractals"},
    {.name = "ragged-count",
     .ascend = warning(),
     .meaning = "A count is rounded down: to 32 bytes by `DataCopy`, and to 256 by `Compare`",
     .fix = "round the count up, or copy with DataCopyPad"},
    {.name = "operand-overlap",
     .ascend = warning(),
     .meaning = "A vector call's target overlaps part of a source within a repeat, or the source "
                "of a later repeat",
     .fix = "make the two coincide, or keep them apart: the card's result is undefined"},
    {.name = "no-such-rounding",
     .ascend = warning(),
     .meaning = "The card has no `Cast` of that `RoundMode` between the two types. Here it rounds "
                "all the same",
     .fix = "use CAST_NONE where nothing is lost, and otherwise CAST_RINT"},
    {.name = "data-cache",
     .ascend = warning(),
     .meaning = "`SetValue` or `GetValue` in GM goes through a data cache that may be out of date, "
                "or that writes a whole line back over another's store",
     .fix = in_message("call DataCacheCleanAndInvalid after the store, and before a GetValue of "
                       "what others write")},
    {.name = "atomic-left-on",
     .ascend = warning(),
     .meaning = "A kernel ends in an atomic mode",
     .fix = "call DisableDmaAtomic after the last atomic store"},
    {.name = "mode-left-on",
     .ascend = warning(),
     .meaning = "A kernel ends with `SetMaskCount` or `SetSaturationFlag` in force",
     .fix = in_message("turn the mode off after its last use")},
    {.name = "second-tpipe",
     .ascend = warning(),
     .meaning = "A `TPipe` is made while another is in use",
     .fix = "pass the first by pointer, or call its Destroy first"},
    {.name = "sync-workspace",
     .ascend = warning(),
     .meaning = "The workspace of `SyncAll` or `IBSet` does not hold zeros",
     .fix = "clear it with aclrtMemset, or have every core clear all of it first"},
    {.name = "bad-event-id",
     .ascend = error("its low three bits count"),
     .meaning = "An event id is outside 0 to 7",
     .fix = "use 0 to 7; is the variable initialised?"},
    {.name = "queue-misuse",
     .ascend = fatal("the card would hang, or use a buffer that is not there"),
     .meaning = "A queue's calls do not come as `AllocTensor`, `EnQue`, `DeQue` and `FreeTensor`, "
                "or it runs out of buffers or event ids. For a tensor of another queue the default "
                "is a warning",
     .fix = in_message("give each tensor those four calls, in that order")},
    {.name = "out-of-range",
     .ascend = kNoMemory,
     .meaning = "An access lies outside its memory or its allocation",
     .fix = in_message("check the offset, the length and the strides")},
    {.name = "not-in-gm",
     .ascend = kNoMemory,
     .meaning = "A `GlobalTensor` points into no allocation",
     .fix = in_message("take its address from aclrtMalloc")},
    {.name = "read-only",
     .ascend = fatal("the memory belongs to the caller"),
     .meaning = "A kernel writes to an input of `matmul`",
     .fix = in_message("write only to the output and the workspace")},
    {.name = "no-memory",
     .ascend = kNoMemory,
     .meaning = "A `LocalTensor` was never given a buffer",
     .fix = in_message("take the tensor from a buffer")},
    {.name = "bad-parameter",
     .ascend = kCannotRun,
     .meaning = "An instruction cannot take that value",
     .fix = in_message("keep to the range that the message gives")},
    {.name = "wrong-type",
     .ascend = kCannotRun,
     .meaning = "An instruction cannot take that element type",
     .fix = in_message("convert the data first")},
    {.name = "wrong-memory",
     .ascend = kCannotRun,
     .meaning = "An operand is in a memory that the instruction does not reach",
     .fix = in_message("copy it to the memory that the message names")},
    {.name = "wrong-core",
     .ascend = error("the call does nothing"),
     .meaning = "A call is for a kind of core that the launch lacks. For a launch by `<<<…>>>`, "
                "and for a flag of the scalar unit on a cube core, the default is a warning",
     .fix = in_message("move the call to the cube's or the vector's part of the kernel")},
};

}  // namespace sunfleck::report::rule_table
