// The checker's state. race_accesses.cpp, race_transfers.cpp, race_loads.cpp, race_threads.cpp and
// race_reports.cpp each define a part.
//
// Every byte of L1 and DRAM has a Cell with the stamps of its latest accesses. Every CPU has a
// Knowledge: for each actor, the last of its steps that is certain to be over. An access races with
// an earlier one whose stamp its CPU does not know. These hold throughout:
//
// - Knowledge passes only through a hand-over that the card guarantees: a buffer's pages, a word
//   that is signalled, the compute mailbox, Dst, a barrier, mail to an X280 and its writes, or the
//   host's halting one core and then loading another.
// - A CPU advances its own step whenever it publishes, so that what it does later stays unknown.
// - A stamp that is in flight is known to nobody, not even to its own CPU. It has an entry in that
//   CPU's `flights`, through which a barrier or a signal replaces it with an ordinary stamp.
// - Within a run a core's steps only grow, also across loads, so a step tells which load it is of.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "blackhole/observe/cache_watch.hpp"
#include "blackhole/observe/checker.hpp"
#include "blackhole/tensix/tensix.hpp"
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
    static constexpr uint32_t kLastSite = (1 << 19) - 1;
    static constexpr uint32_t kFirstListedSite = 1 << 18;
    static constexpr unsigned kMostCores = (1 << 12) / Knowledge::kActorsPerCore;

    uint64_t step : 29 = 0;  ///< 0 for no access. While in flight, the transfer's number.
    uint64_t in_flight : 1 = 0;
    uint64_t actor : 12 = 0;
    uint64_t use : 3 = 0;
    /// Half the distance from the start of the kernel: no call is shorter than two bytes. From
    /// kFirstListedSite on, a place in RaceChecker::listed_sites_, as for code in an overlay.
    uint64_t site : 19 = 0;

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

/// Bytes of a tile's memory.
struct Span {
    TileId tile;
    uint32_t address;
    uint32_t bytes;
};

class RaceChecker final : public Checker {
public:
    RaceChecker(const Topology& topology, std::span<Tensix* const> cores, bool poison);

    void note_tensor(unsigned card, uint32_t address, bool is_blank) override;
    bool has_findings() const override {
        return !findings_.empty() || !suspicions_.empty() || caches_.has_findings();
    }
    void publish(report::Sink& sink) override;

    void loaded(std::span<Tensix* const> cores) override;
    void halting(std::span<Tensix* const> cores) override;
    void run_ended() override;
    void got_pages(Processor& cpu, uint32_t id, bool back, uint32_t pages) override;
    void gave_pages(Processor& cpu, uint32_t id, bool back) override;
    void stored_word(Processor& cpu, uint32_t address) override;
    void saw_word(Processor& cpu, uint32_t address) override;
    void sent_mail(Processor& cpu, uint32_t slot) override;
    void got_mail(Processor& cpu, uint32_t slot) override;
    void passed_dst(Processor& cpu, uint32_t section) override;
    void passed_barrier(Processor& cpu, uint32_t flags, uint32_t tag) override;
    void touching(Processor& cpu, uint32_t address, uint32_t bytes, jit::Probed kind,
                  uintptr_t site) override;
    void unit_touching(Processor& cpu, uint32_t address, uint32_t bytes) override;
    void issuing(Processor& cpu, Request& request) override;
    void landing(TileId tile, const Delivery& delivery) override;
    void gathered(Tensix& core) override;
    void dropping_buffers(Tensix& core) override;

    void started(Cluster& cluster) override;
    void stopping(Cluster& cluster) override { caches_.remove(cluster); }
    void host_touching(TileId bank, uint32_t address, uint32_t bytes, bool writes) override;
    void thread_touching(KernelCpu& cpu, TileId tile, uint32_t address, uint32_t bytes,
                         jit::Probed kind, uintptr_t site) override;
    void pushing(KernelCpu& cpu, TileId bank, uint32_t address, uint32_t bytes) override;
    void flushed(KernelCpu& cpu, TileId bank, uint32_t address, uint32_t bytes) override;
    void gave_to(KernelCpu& cpu, TileId cluster, unsigned channel) override;
    void took_from(KernelCpu& cpu, TileId cluster, unsigned channel) override;
    void relayed(TileId from, TileId to) override { clusters_.at(to).join(clusters_.at(from)); }

private:
    /// A write of at most this size may be a flag.
    static constexpr uint32_t kSignalBytes = 64;

    /// One end of a transfer that no barrier has covered.
    struct Flight {
        Span span;
        Stamp stamp;
        uint8_t noc;
        uint8_t tag;
        uint8_t channel;
        TileId target;  ///< Of a write.
    };

    struct CpuState {
        Knowledge knows;
        std::vector<Flight> flights;
        int32_t transfers = 0;
        int32_t route_step = 0;
        /// By NoC: what its small reads and the answers to its additions bring.
        std::array<std::vector<Span>, 2> polled;
        std::vector<Knowledge> answers;
    };

    /// A word that may carry a signal, with what was known when it was written.
    struct Word {
        Knowledge knows;
        /// It is certain to be one: its accesses are never a race.
        bool is_flag = false;
    };

    /// A tile's words, in blocks that are made at their first use.
    class Words {
    public:
        /// Null if nothing has signalled through it.
        Word* find(uint32_t address) const {
            const uint32_t block = address / kBlockBytes;
            return block < blocks_.size() && blocks_[block] != nullptr
                       ? (*blocks_[block])[address % kBlockBytes / 4].get()
                       : nullptr;
        }
        Word& add(uint32_t address, const Knowledge& nothing);
        void forget_below(uint32_t address);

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

    /// The kernels of one load of a core, which stay loaded so that their lines can be found.
    struct Load {
        std::array<KernelCode, kRoles> code;
        /// By an actor's place in the core: its first step in this load.
        std::array<int32_t, Knowledge::kActorsPerCore> first_steps;
    };

    struct L1State {
        Words words;
        std::vector<Signal> arriving;
    };

    struct CoreState {
        std::array<CpuState, kRoles> cpus;
        /// The latest few, the present one last.
        std::vector<Load> loads;
        std::map<std::pair<uint32_t, bool>, HandOvers> hand_overs;
        std::array<Knowledge, Mailbox::kDepth> mail;
        /// By the number of source banks that unpack had filled before.
        HandOvers operands;
        std::array<Knowledge, 2> dst;
        uint32_t runtime_end = device::kFirmwareBytes;
        /// If it stands for an X280 cluster.
        Cluster* cluster = nullptr;
    };

    enum class Problem { kRace, kBlankOutput, kBlankRead };
    /// A card, and an address on it.
    using TensorKey = std::pair<unsigned, uint32_t>;

    /// What a tile knows before anything has happened.
    Knowledge nothing_known(TileId tile) const { return Knowledge(home_of(tile), homes_); }
    /// A place in `cores_`: the cores, then one for all that has no actors, then the clusters.
    unsigned home_of(TileId tile) const {
        return tile < tensix_.size() ? tile
               : tile >= first_cluster_ && tile < first_bank_
                   ? tensix_.size() + 1 + (tile - first_cluster_)
                   : tensix_.size();
    }
    bool in_dram(const Span& span) const { return span.tile >= first_bank_; }
    /// The firmware's and the runtime's part of a core's L1 has no cells: it only signals.
    bool is_shadowed(const Span& span) const {
        return span.tile >= tensix_.size() || span.address >= cores_[span.tile].runtime_end;
    }
    const Memories& memories_of(unsigned card) const {
        return tensix_[card * topology_.grid.cores()]->memories;
    }
    CpuState& state_of(const KernelCpu& cpu) {
        return cores_[home_of(cpu.tile())].cpus[cpu.number()];
    }
    static void advance(int32_t& step) { step += step < Stamp::kLastStep ? 1 : 0; }
    /// What the CPU knows, for another to learn. Its later accesses are no part of that.
    Knowledge share(const KernelCpu& cpu);
    [[gnu::cold]] uint32_t listed_site(uintptr_t site);
    Stamp stamp_of(const KernelCpu& cpu, Use use, uintptr_t site);
    Word& word_at(TileId tile, uint32_t address);
    void learn_from(KernelCpu& cpu, TileId tile, uint32_t address);
    /// Math learns of the unpacking of the operands that it has used.
    void take_operands(const Tensix& core);

    void cpu_access(Processor& cpu, uint32_t address, uint32_t bytes, Use use, uintptr_t site);
    /// Returns how many of the bytes have no write in this program.
    uint32_t read(KernelCpu& cpu, const Span& span, Stamp stamp);
    void write(KernelCpu& cpu, const Span& span, Stamp stamp);
    /// Reports two unordered accesses, unless they are a signal's.
    void judge(KernelCpu& cpu, const Span& span, Stamp stamp, Stamp earlier);
    void judge_unwritten(Processor& cpu, const Span& span, Stamp stamp, bool is_output);

    void fly(Processor& cpu, const Request& request, const Span& span, Use use, TileId target);
    void restamp(Flight& flight, unsigned actor, int32_t step);
    void send_signal(Processor& cpu, const Request& request);

    /// Whether it begins in a buffer that has its memory to itself.
    bool in_own_buffer(const Span& span) const;
    const Region* tensor_at(const Span& span) const;
    std::string name_of(const Span& span) const;
    /// Where in its kernel an access was made, or 0 if that kernel is long gone.
    uintptr_t code_of(Stamp stamp) const;
    [[gnu::cold]] void report(Problem problem, const Span& span, Stamp access, Stamp earlier);
    void start_afresh();
    void forget_contents(const Tensix& core);
    /// Makes all that the core has done so far known to the host.
    void collect(const Tensix& core);
    std::string title_of(Stamp stamp) const;

    const Topology topology_;
    const TileId first_cluster_;
    const TileId first_bank_;
    const unsigned homes_;
    const std::span<Tensix* const> tensix_;
    const bool poison_;
    std::vector<CoreState> cores_;
    /// By tile.
    std::vector<L1State> l1s_;
    /// By tile.
    std::vector<check::Shadow<Cell>> shadows_;
    /// What each X280 cluster has been told, and what the host has learned by halting cores.
    std::map<TileId, Knowledge> clusters_;
    Knowledge host_;
    /// By cluster and channel, for the channels but 0.
    std::map<std::pair<TileId, unsigned>, Knowledge> channels_;
    CacheWatch caches_;
    std::vector<uintptr_t> listed_sites_;
    std::unordered_map<uintptr_t, uint32_t> places_in_list_;
    /// Of the request that is being issued.
    std::vector<TileId> targets_;
    /// Tensors that nothing had written when this run began, and those that it has written to.
    std::set<TensorKey> blank_tensors_;
    std::set<TensorKey> written_tensors_;
    std::vector<UnlocatedFinding> findings_;
    /// Reads of memory that was never written, which matter only if an output depends on them.
    std::vector<UnlocatedFinding> suspicions_;
    /// A core, and what tells one of its findings from another.
    std::set<std::tuple<unsigned, uint64_t, uint64_t>> reported_;
};

}  // namespace sunfleck::blackhole::checker
