// The checker's state. accesses.cpp, transfers.cpp and reports.cpp each define a part.
#pragma once

#include <deque>
#include <map>
#include <random>
#include <set>

#include "blackhole/card.hpp"
#include "blackhole/observe/checker.hpp"
#include "check/knowledge.hpp"
#include "check/shadow.hpp"

namespace sunfleck::blackhole::checker {

using check::Knowledge;

enum class Use : uint8_t {
    kLoad,
    kTest,
    kStore,
    kUnit,  ///< The unpacker's read, or the packer's write.
    // The two ends of a read, and of a write.
    kReadSource,
    kReadTarget,
    kWriteSource,
    kWriteTarget,
};

/// An access: who made it, at which of its steps, and where in its code.
///
/// A core's actors are its five CPUs and then a route for each mover. A route takes a step with
/// each signal, and that step is over when the signal lands: with it, the writes that went ahead.
struct Stamp {
    static constexpr int32_t kLastStep = (1 << 29) - 1;
    static constexpr uint32_t kLastSite = (1 << 21) - 1;

    uint64_t step : 29 = 0;  ///< 0 for no access. While in flight, the transfer's number.
    uint64_t in_flight : 1 = 0;
    uint64_t actor : 10 = 0;
    uint64_t use : 3 = 0;
    uint64_t site : 21 = 0;  ///< From the start of the kernel's image.

    bool operator==(const Stamp& other) const {
        return std::bit_cast<uint64_t>(*this) == std::bit_cast<uint64_t>(other);
    }
    bool is(Use kind) const { return use == static_cast<unsigned>(kind); }
    unsigned core() const { return actor / Knowledge::kActorsPerCore; }
    bool on_route() const { return actor % Knowledge::kActorsPerCore >= kRoles; }
    Role role() const { return static_cast<Role>(actor % Knowledge::kActorsPerCore % kRoles); }
    bool is_unknown_to(const Knowledge& knows) const {
        return in_flight != 0 || static_cast<int32_t>(step) > knows.of(actor);
    }
};

/// The latest write of some bytes, and the latest reads since that are not ordered among them.
struct Cell {
    Stamp write;
    std::array<Stamp, 3> reads;

    bool operator==(const Cell&) const = default;
};

/// Bytes of a core's L1, or of a bank.
struct Span {
    uint32_t memory;  ///< A core, or kFirstBank + a bank.
    uint32_t address;
    uint32_t bytes;

    static constexpr uint32_t kFirstBank = Knowledge::kMostCores;
    bool in_dram() const { return memory >= kFirstBank; }
};

class RaceChecker final : public Checker {
public:
    RaceChecker(Card& card, const CheckOptions& options);

    void reset() override;
    void set_blank(uint32_t address, bool blank) override;
    bool has_findings() const override { return !reports_.empty(); }
    std::vector<check::Finding> take_findings() override;
    Cycles delay() override;
    void got_pages(Processor& cpu, uint32_t id, bool back, uint32_t pages) override;
    void gave_pages(Processor& cpu, uint32_t id, bool back) override;
    void stored_word(Processor& cpu, uint32_t address) override;
    void saw_word(Processor& cpu, uint32_t address) override;
    void sent_mail(Processor& cpu, uint32_t slot) override;
    void got_mail(Processor& cpu, uint32_t slot) override;
    void passed_dst(Processor& cpu, uint32_t section) override;
    void passed_barrier(Processor& cpu, uint32_t flags, uint32_t tag) override;
    void unit_access(Processor& cpu, uint32_t address, uint32_t bytes) override;
    void issue(Processor& cpu, Request& request) override;
    void land(unsigned core, const Delivery& delivery) override;

    static void probe(uintptr_t pointer, uint64_t bytes, jit::Probed kind, uintptr_t site);

private:
    /// A write of at most this size may be a flag.
    static constexpr uint32_t kSignalBytes = 64;

    /// One end of a transfer that no barrier has covered.
    struct Flight {
        Span span;
        Stamp stamp;
        uint8_t noc;
        uint8_t tag;
        uint8_t target;  ///< Of a write: the memory that it goes to.
    };

    struct CpuState {
        Knowledge knows;
        std::vector<Flight> flights;
        int32_t transfers = 0;
        int32_t route_step = 0;
        /// By NoC: what its small reads and the answers to its additions bring.
        std::array<std::vector<Span>, 2> polled;
        std::vector<Knowledge> answers;
        /// By NoC and target: when the schedule lets the route's latest packet go.
        std::map<std::pair<unsigned, unsigned>, Cycles> departures;
    };

    /// A word that may carry a signal, with what was known when it was written.
    struct Word {
        Knowledge knows;
        /// It is certain to be one: its accesses are never a race.
        bool is_flag = false;
    };

    /// A core's words, in blocks that are made at their first use.
    class Words {
    public:
        /// Null if nothing has signalled through it.
        Word* find(uint32_t address) const {
            const uint32_t block = address / kBlockBytes;
            return block < blocks_.size() && blocks_[block] != nullptr
                       ? (*blocks_[block])[address % kBlockBytes / 4].get()
                       : nullptr;
        }
        Word& add(uint32_t address, unsigned core);

    private:
        static constexpr uint32_t kBlockBytes = 1024;
        using Block = std::array<std::unique_ptr<Word>, kBlockBytes / 4>;

        std::vector<std::unique_ptr<Block>> blocks_;
    };

    struct Signal {
        unsigned core;
        unsigned cpu;
        uint32_t address;
        Knowledge knows;
    };

    /// The pushes or the pops of a buffer that the other end may yet need, by the count reached.
    using HandOvers = std::deque<std::pair<uint32_t, Knowledge>>;

    struct CoreState {
        std::array<CpuState, kRoles> cpus;
        Words words;
        std::vector<Signal> arriving;
        std::map<std::pair<uint32_t, bool>, HandOvers> hand_overs;
        std::array<Knowledge, Mailbox::kDepth> mail;
        /// By the number of source banks that unpack had filled before.
        HandOvers operands;
        std::array<Knowledge, 2> dst;
    };

    struct Report {
        enum class Kind { kRace, kBlankOutput, kBlankRead } kind;
        std::string place;
        Stamp access;
        Stamp earlier;
        engine::Backtrace backtrace;
    };

    CpuState& state_of(const Processor& cpu) {
        return cores_[cpu.tensix.index].cpus[static_cast<int>(cpu.role)];
    }
    static void advance(int32_t& step) { step += step < Stamp::kLastStep ? 1 : 0; }
    /// What the CPU knows, for another to learn. Its later accesses are no part of that.
    Knowledge publish(const Processor& cpu);
    Stamp stamp_of(const Processor& cpu, Use use, uintptr_t site);
    Word& word_at(unsigned core, uint32_t address);
    void learn_from(Processor& cpu, unsigned core, uint32_t address);
    /// Math learns of the unpacking of the operands that it has used.
    void take_operands(const Tensix& core);

    void cpu_access(Processor& cpu, uint32_t address, uint32_t bytes, Use use, uintptr_t site);
    /// Returns how many of the bytes have no write in this program.
    uint32_t read(Processor& cpu, const Span& span, Stamp stamp);
    void write(Processor& cpu, const Span& span, Stamp stamp);
    /// Reports two unordered accesses, unless they are a signal's.
    void judge(Processor& cpu, const Span& span, Stamp stamp, Stamp earlier);
    void judge_unwritten(Processor& cpu, const Span& span, Stamp stamp, bool is_output);

    void fly(Processor& cpu, const Request& request, const Span& span, Use use, unsigned target);
    void restamp(Flight& flight, unsigned actor, int32_t step);
    void send_signal(Processor& cpu, const Request& request, const std::vector<unsigned>& targets);
    void postpone(Processor& cpu, Request& request);

    const Region* tensor_at(const Span& span) const;
    std::string name_of(const Span& span) const;
    [[gnu::cold]] void report(Report::Kind kind, const Span& span, Stamp access, Stamp earlier);

    Card& card_;
    const CheckOptions options_;
    std::mt19937_64 random_;
    std::vector<CoreState> cores_;
    std::vector<check::Shadow<Cell>> shadows_;
    Knowledge dispatcher_;
    std::vector<unsigned> targets_;
    /// Tensors that nothing had written when this program began, and those it has written to.
    std::set<uint32_t> blank_tensors_;
    std::set<uint32_t> written_tensors_;
    std::vector<Report> reports_;
    std::set<std::pair<uint64_t, uint64_t>> reported_;
};

}  // namespace sunfleck::blackhole::checker
