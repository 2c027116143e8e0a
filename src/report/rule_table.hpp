// Every rule of both machines. docs/rules.md is generated from this table.
//
// A new rule needs its row here, the place that reports it, and a case in
// tests/python/rule_cases.py. Names and default severities are public, and must not change.
#pragma once

#include <cstdint>
#include <string_view>

namespace sunfleck::report {

enum class Machine : uint8_t { kBlackhole, kAscend };

enum class Severity : uint8_t {
    kOff,      ///< Not reported.
    kWarning,  ///< Reported, and the run goes on.
    kError,    ///< Ends the run.
};

/// Who has to act.
enum class Category : uint8_t { kProgramFault, kNotModelled, kOurBug };

/// How one machine treats a rule.
struct Treatment {
    /// The default. kOff means that the machine does not have the rule.
    Severity severity = Severity::kOff;
    /// Why no run can go on after it. If this is empty, the rule may be lowered.
    std::string_view stops_because;
    /// What a run does that goes on after what is an error by default.
    std::string_view if_lowered;
    /// The case that is an error whatever the setting says.
    std::string_view fatal_case;

    constexpr bool occurs() const { return severity != Severity::kOff; }
    constexpr bool can_go_on() const { return stops_because.empty(); }
};

struct Fix {
    constexpr Fix(const char* general_fix, bool shown = true)
        : text(general_fix), is_shown(shown) {}

    std::string_view text;
    /// Whether a finding that brings no fix of its own gets this one.
    bool is_shown;
};

struct RuleRow {
    std::string_view name;
    Category category = Category::kProgramFault;
    Treatment blackhole;
    Treatment ascend;
    std::string_view meaning;  ///< Markdown, as are the other texts.
    Fix fix;

    constexpr const Treatment& on(Machine machine) const {
        return machine == Machine::kBlackhole ? blackhole : ascend;
    }
};

namespace rule_table {

constexpr Treatment warning(std::string_view fatal_case = {}) {
    return {.severity = Severity::kWarning, .fatal_case = fatal_case};
}
/// An error that may be lowered.
constexpr Treatment error(std::string_view if_lowered, std::string_view fatal_case = {}) {
    return {.severity = Severity::kError, .if_lowered = if_lowered, .fatal_case = fatal_case};
}
constexpr Treatment fatal(std::string_view because) {
    return {.severity = Severity::kError, .stops_because = because};
}
/// For a rule whose messages say what to do: only the reference shows this fix.
constexpr Fix in_message(const char* general_fix) { return {general_fix, false}; }

inline constexpr Treatment kCrash = fatal("the kernel's code has crashed");
inline constexpr Treatment kNoResult = fatal("the call has no result that the model could give");
inline constexpr Treatment kNoMemory = fatal("the model has no memory at that address");
inline constexpr Treatment kCannotRun = fatal("the instruction cannot be carried out");

inline constexpr RuleRow kRows[] = {
    // Races, hangs and unwritten data.
    {.name = "race",
     .blackhole = warning(),
     .ascend = error("the accesses happen in the order of this run"),
     .meaning = "Two accesses overlap, one writes, and nothing orders them",
     .fix = in_message("order them with a barrier, a semaphore or a flag")},
    {.name = "never-written",
     .blackhole = warning(),
     .meaning = "In a checked run, memory that was never written reaches an output",
     .fix = "write the bytes first: on the card they hold whatever was there before"},
    {.name = "unwritten-data",
     .ascend = error("whatever the memory holds is used"),
     .meaning = "Data that was never written reaches GM or `GetValue`",
     .fix = "write it first, or store only the rows and columns that were loaded"},
    {.name = "schedule-dependent",
     .blackhole = error("`sunfleck check` lists it as a warning"),
     .meaning = "Under `sunfleck check --schedules`, an output or the exit status changes",
     .fix = "order the accesses or the commands that it depends on"},
    {.name = "hang",
     .blackhole = fatal("the kernels will not finish"),
     .meaning = "The kernels deadlock, or miss a deadline",
     .fix = in_message("start from the first kernel that the report lists")},
    {.name = "deadlock",
     .ascend = fatal("no pipe can move"),
     .meaning = "A wait can never be satisfied, or 32 instructions are stuck in the queue of M or "
                "MTE1",
     .fix = "every wait needs its own earlier set, also the first of a loop"},

    // Blackhole: circular buffers.
    {.name = "push-before-barrier",
     .blackhole = warning(),
     .meaning = "Pages are pushed while a read into them may not have landed",
     .fix = "call noc_async_read_barrier() before the push"},
    {.name = "pop-before-flush",
     .blackhole = warning(),
     .meaning = "Pages are popped while a write from them may not have left",
     .fix = "call noc_async_writes_flushed() or noc_async_write_barrier() before the pop"},
    {.name = "wrong-barrier",
     .blackhole = warning(),
     .meaning = "The barrier before a push or a pop is for another kind of transfer, NoC or id",
     .fix = "use the barrier of the transfer's kind, NoC and id"},
    {.name = "transfer-outstanding",
     .blackhole = warning(),
     .meaning = "A kernel returns with no barrier after a transfer",
     .fix = "end with noc_async_read_barrier() or noc_async_write_barrier()"},
    {.name = "push-without-reserve",
     .blackhole = warning("the buffer has no room for the pages"),
     .meaning = "More pages are pushed than were reserved",
     .fix = in_message("reserve the pages before pushing them")},
    {.name = "pop-without-wait",
     .blackhole = warning("the buffer does not hold the pages"),
     .meaning = "More pages are popped than were waited for",
     .fix = in_message("wait for the pages before popping them")},
    {.name = "crosses-buffer-end",
     .blackhole = fatal("the buffer's pointer would leave the buffer"),
     .meaning = "One push or pop runs across the end of its buffer",
     .fix = in_message("make each lap's counts add up to the buffer's size")},
    {.name = "two-producers",
     .blackhole = warning(),
     .meaning = "Two CPUs push to one buffer",
     .fix = "give each buffer one producer and one consumer for the whole load"},
    {.name = "two-consumers",
     .blackhole = warning(),
     .meaning = "Two CPUs pop from one buffer",
     .fix = "give each buffer one producer and one consumer for the whole load"},
    {.name = "pages-left",
     .blackhole = warning(),
     .meaning = "A buffer still holds pages when the program ends",
     .fix = "pop every page that is pushed: do the kernels' loop counts agree?"},
    {.name = "no-such-buffer",
     .blackhole = kNoResult,
     .meaning = "A call names a buffer that the program lacks",
     .fix = in_message("declare it among the program's buffers")},

    // Blackhole: arguments, addresses and transfers.
    {.name = "no-such-semaphore",
     .blackhole = kNoResult,
     .meaning = "A semaphore's number is beyond those of a core",
     .fix = in_message("use a semaphore that the program declares")},
    {.name = "no-such-argument",
     .blackhole = warning("it is a compile-time argument"),
     .meaning = "A kernel reads an argument that it was not given. A runtime argument reads as 0",
     .fix = in_message("give every core all the words that the kernel reads")},
    {.name = "misaligned",
     .blackhole = error("the bytes that the call names are moved, which the card would not do",
                        "it is a semaphore, an atomic or an inline write"),
     .ascend = kCannotRun,
     .meaning = "An address or a length is not aligned as its memory demands",
     .fix = in_message("on Blackhole, make the two addresses agree modulo 64 for DRAM reads, and "
                       "otherwise 16; on Ascend, use the multiple that the message names")},
    {.name = "outside-tensor",
     .blackhole = error("the transfer uses the DRAM at that address",
                        "the address is beyond the bank, or the tensor is sharded"),
     .meaning = "A transfer reaches past its tensor",
     .fix = in_message("check the page number and the page size")},
    {.name = "freed-tensor",
     .blackhole = error("the transfer uses the DRAM at that address"),
     .meaning = "A transfer uses the address of a tensor that has been freed",
     .fix = in_message("keep the tensor in a variable while kernels use its address")},
    {.name = "outside-l1",
     .blackhole = kNoMemory,
     .meaning = "An address is outside the part of L1 that kernels may use",
     .fix = in_message("take the address from a buffer")},
    {.name = "not-in-l1",
     .blackhole = fatal("the NoC cannot reach a CPU's private memory"),
     .meaning = "A transfer is given the address of a stack or global variable",
     .fix = in_message("copy the data to a buffer first")},
    {.name = "bad-noc-address",
     .blackhole = fatal("the transfer has nowhere to go"),
     .meaning = "No core or DRAM bank has those NoC coordinates",
     .fix = in_message("build the address with get_noc_addr or an accessor")},
    {.name = "wrong-noc",
     .blackhole = error("the bytes arrive, although the card would lose them"),
     .meaning = "A write goes to a DRAM address that was made for the other NoC",
     .fix = in_message("pass the same NoC to get_noc_addr and to the write")},
    {.name = "multicast-count",
     .blackhole = error("the true number is used, although the card would hang",
                        "the multicast reaches no other core"),
     .meaning = "`num_dests` is not the number of cores that a multicast reaches",
     .fix = in_message("give the true number")},
    {.name = "multicast-corners",
     .blackhole = fatal("a multicast that wraps round the grid is not modelled"),
     .meaning = "A multicast's corners are in the wrong order for its NoC",
     .fix = in_message("start at the top left on NoC 0, and at the bottom right on NoC 1")},
    {.name = "word-to-dram",
     .blackhole = fatal("DRAM has no such operation"),
     .meaning = "An inline write or an atomic is aimed at DRAM",
     .fix = in_message("keep the word in L1")},
    {.name = "packet-size",
     .blackhole = error("the bytes move as in the plain call"),
     .meaning = "A `one_packet` call moves over 16,384 bytes",
     .fix = in_message("use the plain call")},
    {.name = "bad-tag",
     .blackhole = fatal("the NoC has no counter for that id"),
     .meaning = "A transaction id is above 15",
     .fix = in_message("use 0 to 15")},
    {.name = "private-memory",
     .blackhole = error("the kernel runs, although the card could not load it"),
     .meaning = "A kernel's globals do not fit: a mover has 8 KiB, and a compute CPU 4",
     .fix = "keep large arrays in a buffer"},
    {.name = "no-entry-point",
     .blackhole = fatal("there is nothing to run"),
     .meaning = "A kernel's source has no `void kernel_main()`",
     .fix = in_message("define it")},

    // Blackhole: the compute units.
    {.name = "missing-start-up",
     .blackhole = fatal("the compute units have no formats to work in"),
     .meaning = "An operation or a pack comes before any start-up",
     .fix = in_message("call compute_kernel_hw_startup first")},
    {.name = "late-start-up",
     .blackhole = warning(),
     .meaning = "`compute_kernel_hw_startup` comes twice, or after an init",
     .fix = "Call it once, first. To change formats later, use reconfig_data_format and "
            "pack_reconfig_data_format."},
    {.name = "missing-init",
     .blackhole = warning("it is an operation of the matrix unit"),
     .meaning = "An operation's init is not the latest of its unit",
     .fix = in_message("call its init before it, and again after any other init")},
    {.name = "init-mismatch",
     .blackhole = warning(),
     .meaning = "A matmul has another block shape or transpose than its init",
     .fix = "Give the init the same transpose, ct and rt as the call."},
    {.name = "missing-uninit",
     .blackhole = warning(),
     .meaning = "Another init comes during a tilize or an untilize, or other results are packed "
                "during a reduce",
     .fix = "end the operation with its own _uninit call"},
    {.name = "stale-format",
     .blackhole = warning(),
     .meaning = "A buffer's format is not the configured one. Its bytes are decoded, or packed, in "
                "the configured format",
     .fix = "call reconfig_data_format or pack_reconfig_data_format first"},
    {.name = "dst-index",
     .blackhole = kNoMemory,
     .meaning = "A Dst tile is beyond what one acquire gives",
     .fix = in_message("work on fewer tiles at a time")},
    {.name = "dst-order",
     .blackhole = warning("a pack or a release comes without a wait"),
     .meaning = "Math or a commit comes without an acquire, or an acquire or a wait comes twice",
     .fix = in_message("acquire, compute, commit, wait, pack and release, in that order")},
    {.name = "dst-width",
     .blackhole = fatal("the values do not fit the Dst registers"),
     .meaning = "int32 or uint32 is used with a 16-bit Dst",
     .fix = in_message("set fp32_dest_acc_en")},
    {.name = "index-beyond-wait",
     .blackhole = warning(),
     .meaning = "An operand is a page that was not waited for",
     .fix = "Wait for that many pages first. Waits count from the last pop: they do not add up."},
    {.name = "pack-beyond-reserve",
     .blackhole = warning(),
     .meaning = "A pack writes a page that was not reserved",
     .fix = "Reserve that many pages first. Reserves count from the last push: they do not add "
            "up."},
    {.name = "buffer-end",
     .blackhole = fatal("the model keeps the compute units inside their buffers"),
     .meaning = "A compute call reaches a page past its buffer's end",
     .fix = in_message("make the buffer a whole number of blocks")},
    {.name = "compute-paths",
     .blackhole = fatal("math lacks the operands of its call"),
     .meaning = "Unpack and math run different operations",
     .fix = in_message("make unpack, math and pack take the same branches")},
    {.name = "broadcast-row",
     .blackhole = kNoResult,
     .meaning = "A row broadcast repeats a row above 31",
     .fix = in_message("use 0 to 31")},
    {.name = "untilize-column",
     .blackhole = kNoResult,
     .meaning = "An untilizing pack writes a tile beyond the width of its rows",
     .fix = in_message("keep the block within the rows' full width")},
    {.name = "block-float-rows",
     .blackhole = kNoResult,
     .meaning = "A tilize or an untilize has its rows in a block-float buffer",
     .fix = in_message("give the buffer of rows another format")},
    {.name = "integer-operand",
     .category = Category::kNotModelled,
     .blackhole = kNoResult,
     .meaning = "The matrix unit is to compute with integers",
     .fix = in_message("copy the tiles to Dst, and use add_int_tile, mul_int_tile or "
                       "typecast_tile")},
    {.name = "l1-accumulation",
     .category = Category::kNotModelled,
     .blackhole = kNoResult,
     .meaning = "A pack accumulates into an integer or block-float buffer",
     .fix = in_message("keep partial sums in float32, bfloat16 or float16")},

    // Blackhole: debugging.
    {.name = "assert",
     .blackhole = error("the kernel goes on after the `ASSERT`"),
     .meaning = "A kernel's `ASSERT` fails",
     .fix = in_message("find why its condition is false")},
    {.name = "print-format",
     .blackhole = error("the fields that have a value are printed"),
     .meaning = "`DPRINT`'s format has more or fewer fields than values",
     .fix = in_message("give one value for each field")},
    {.name = "tile-slice",
     .blackhole = error("the slice is not printed"),
     .meaning = "`TSLICE` has a bad range, or a tile outside its buffer",
     .fix = in_message("end each range at 32 at most, with a step of 1 or more")},

    // Blackhole: Komorebi's ports, broadcasts and messages.
    {.name = "not-exclusive",
     .blackhole = warning(),
     .meaning = "Commands that use ports, broadcasts or messages overlap on a core",
     .fix = "submit it with exclusive=True"},
    {.name = "broadcast-not-finished",
     .blackhole = warning(),
     .meaning = "A kernel leaves a broadcast without `finish()`",
     .fix = "call finish() after the last block, on every included core"},
    {.name = "message-ended-twice",
     .blackhole = warning(),
     .meaning = "A core forwards or consumes more messages than have come to it",
     .fix = "end each message with one forward or one consume, and make new ones with send"},
    {.name = "outside-packet",
     .blackhole = kNoResult,
     .meaning = "A message past `packet.count` is read",
     .fix = in_message("stay below packet.count")},
    {.name = "packet-order",
     .blackhole = fatal("the queue can free its packets only in order"),
     .meaning = "`done()` is called out of order",
     .fix = in_message("call it once for each packet, in order")},
    {.name = "not-dynamic",
     .blackhole = fatal("the program has no queues for the messages"),
     .meaning = "`km::Messages` is used in a plain program or handler",
     .fix = in_message("call Program.dynamic(handler)")},

    // Ascend.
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
     .meaning = "A copy reads beyond an allocation. If those bytes reach GM, it is `out-of-range`",
     .fix = "copy only what the allocation holds; the card faults if nothing lies behind it"},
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
     .ascend = kCannotRun,
     .meaning = "This kind of core lacks that memory or pipe",
     .fix = in_message("move the call to the cube's or the vector's part of the kernel")},
    {.name = "not-modelled",
     .category = Category::kNotModelled,
     .ascend = kNoResult,
     .meaning = "A name or a form of an instruction is only declared",
     .fix = in_message("use a form that is modelled")},

    // Crashes.
    {.name = "divide-by-zero",
     .blackhole = fatal("the host's CPU traps on it, and cannot give RISC-V's result"),
     .ascend = error("the division is skipped, and its result means nothing"),
     .meaning = "An integer is divided by zero. Neither card traps on it",
     .fix = in_message("test the divisor first")},
    {.name = "null-pointer",
     .blackhole = kCrash,
     .ascend = kCrash,
     .meaning = "A kernel follows a null pointer",
     .fix = in_message("set the pointer first")},
    {.name = "bad-address",
     .blackhole = kCrash,
     .ascend = kCrash,
     .meaning = "A load or a store is in no memory of the core",
     .fix = in_message("check the pointer and its index")},
    {.name = "stack-overflow",
     .blackhole = kCrash,
     .ascend = kCrash,
     .meaning = "A kernel uses up its stack",
     .fix = in_message("look for endless recursion or a large local array")},
    {.name = "trap",
     .blackhole = kCrash,
     .ascend = kCrash,
     .meaning = "A kernel runs into a trap, which compilers put where behaviour is undefined",
     .fix = in_message("look for a null pointer, a division by zero or a missing return")},
    {.name = "abort",
     .blackhole = kCrash,
     .ascend = kCrash,
     .meaning = "A kernel calls `abort()`, or fails an `assert()`",
     .fix = in_message("see the line that the finding names")},
    {.name = "exception",
     .blackhole = kCrash,
     .ascend = kCrash,
     .meaning = "A C++ exception leaves a kernel",
     .fix = in_message("see its text, which is the message")},
    {.name = "internal-error",
     .category = Category::kOurBug,
     .blackhole = fatal("the model's own state is broken"),
     .ascend = fatal("the model's own state is broken"),
     .meaning = "One of Sunfleck's own assertions fails during a kernel's call",
     .fix = in_message("report it, with the program")},
};

}  // namespace rule_table
}  // namespace sunfleck::report
