// The checker's state. Each race_*.cpp defines a part.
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

#include <bitset>
#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "blackhole/observe/cache_watch.hpp"
#include "blackhole/observe/checker.hpp"
#include "blackhole/observe/stamp.hpp"
#include "blackhole/tensix/tensix.hpp"

#include "check/shadow.hpp"

namespace sunfleck::blackhole::checker {

class RaceChecker final : public Checker {
public:
    RaceChecker(const Topology& topology, std::span<Tensix* const> cores, const Bounds& bounds,
                BlankTensors& blanks, bool poison);

    bool has_findings() const override {
        return !findings_.empty() || !suspicions_.empty() || caches_.has_findings() ||
               unsettled_store_;
    }
    bool has_errors(const report::Sink& sink) const override;
    void publish(report::Sink& sink) override;

    void loaded(std::span<Tensix* const> cores) override;
    void halting(std::span<Tensix* const> cores) override;
    void run_ended() override;
    void got_pages(Processor& cpu, uint32_t id, bool back, uint32_t pages) override;
    void gave_pages(Processor& cpu, uint32_t id, bool back) override;
    void storing_word(Processor& cpu, uint32_t address, uint32_t value) override;
    void awaited_word(Processor& cpu, uint32_t address, device::Until test,
                      uint32_t value) override;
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
    void named_scratch(Processor& cpu, uint32_t address, uint32_t bytes) override;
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
        /// Its CPU's step when it was issued.
        int32_t issued_at;
        TileId target;  ///< Of a write.
        uint8_t lane;
        uint8_t tag;
        bool is_posted;
        /// A read of its target has followed it in its lane, so that read's barrier covers it.
        bool is_read_back = false;
    };

    /// A wait for a semaphore that may have passed with no signal behind it.
    struct DoubtfulWait {
        uintptr_t site = 0;
        /// What the word held before the program, if the wait counted that.
        uint32_t carried = 0;
    };

    /// The latest steps of a route that each kind of barrier vouches for.
    struct Confirmable {
        int32_t addition = 0;
        int32_t write = 0;
        std::array<int32_t, NocCounters::kTags> write_by_tag{};
    };

    struct Route {
        int32_t step = 0;
        /// Of its latest signal.
        uint8_t lane = 0;
    };

    struct CpuState {
        Knowledge knows;
        std::vector<Flight> flights;
        /// The latest transfers whose barrier came only after another step, each with its
        /// `issued_at`.
        std::array<std::pair<Stamp, int32_t>, 16> fenced_late{};
        uint32_t late_fences = 0;
        int32_t transfers = 0;
        /// Of the request that it is issuing, and of its first signal.
        uint8_t lane = 0;
        std::optional<uint8_t> usual_lane;
        /// For its own route and for the shared one, by NoC.
        std::array<std::array<Confirmable, 2>, 2> confirmable{};
        /// By NoC: what its small reads and the answers to its additions bring.
        std::array<std::vector<Span>, 2> polled;
        std::vector<Knowledge> answers;
        /// If its latest wait was one.
        DoubtfulWait doubtful_wait;
        /// If its latest access was a plain load of a semaphore: that, and what it knew before.
        std::optional<std::pair<uint32_t, Knowledge>> before_load;
    };

    /// A store or a write to a semaphore, or an addition to it.
    struct Change {
        /// Whoever knows this knows that it has taken effect.
        Stamp stamp;
        uint32_t value = 0;
        bool adds = false;
        uint8_t lane = 0;
    };

    /// A word that is added to, set or waited for as a semaphore: see race_semaphores.cpp.
    struct Semaphore {
        struct Wait {
            Stamp stamp;
            device::Until test = device::Until::kEqual;
            uint32_t value = 0;
        };
        struct Level {
            uint32_t value;
            uint32_t version;
            Knowledge knows;
        };

        /// The latest set, if any, and then each CPU's latest addition since, as they were issued.
        std::vector<Change> changes;
        /// The latest of each CPU of its core.
        std::array<Wait, kRoles> waits;
        /// The rising values that it has held, from the one that met the latest wait on.
        std::vector<Level> levels;
        /// Counts the changes that have taken effect; and for each CPU, how many it has had.
        uint32_t version = 0;
        std::array<uint32_t, kRoles> seen{};
        /// What it held before the program, until it is set.
        uint32_t carried = 0;
    };

    /// A set of a semaphore, with what is needed to judge it once its value is known.
    struct Setting {
        Span word;
        Change change;
        Knowledge knows;
        uint32_t old_value;
        /// A write that may not yet have taken the old value.
        Stamp sending;
        /// If the new value may be computed from the old: what was known before that was loaded.
        std::optional<Knowledge> before_load{};
    };

    /// A word that may carry a signal, with what was known when it was written.
    struct Word {
        Knowledge knows;
        /// It is certain to be one: its accesses are never a race.
        bool is_flag = false;
        std::unique_ptr<Semaphore> semaphore{};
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

    /// Of a buffer's front: the latest pop, and the latest wait of each CPU that has never popped.
    struct Front {
        Stamp pop;
        std::array<Stamp, kRoles> waits;
        unsigned poppers = 0;
        /// The count at the latest push.
        uint32_t pushed = 0;
    };

    /// A set of places in a core's kernels. A few others may seem to be in it.
    class Sites {
    public:
        void add(Stamp stamp) { bits_[place_of(stamp)] = true; }
        bool has(Stamp stamp) const { return bits_[place_of(stamp)]; }

    private:
        static size_t place_of(Stamp stamp) {
            return (stamp.site * 5 + static_cast<unsigned>(stamp.role())) % kBits;
        }
        static constexpr size_t kBits = 8191;
        std::bitset<kBits> bits_;
    };

    struct CoreState {
        std::array<CpuState, kRoles> cpus;
        std::array<Route, Knowledge::kActorsPerCore - kRoles> routes;
        /// The latest few, the present one last.
        std::vector<Load> loads;
        std::map<std::pair<uint32_t, bool>, HandOvers> hand_overs;
        std::map<uint32_t, Front> fronts;
        /// By address: the sizes of its kernels' scratchpads.
        std::map<uint32_t, uint32_t> scratch;
        /// Those whose data in a buffer a later lap has replaced, and those that copy padding.
        Sites replaced, padding;
        std::array<Knowledge, Mailbox::kDepth> mail;
        /// By the number of source banks that unpack had filled before.
        HandOvers operands;
        std::array<Knowledge, 2> dst;
        uint32_t runtime_end = device::kFirmwareBytes;
        /// Whether some word beyond that is a semaphore.
        bool has_own_semaphores = false;
        /// If it stands for an X280 cluster.
        Cluster* cluster = nullptr;
    };

    /// What is wrong with an access, given an earlier one.
    struct Problem {
        report::Rule rule;
        std::string message;
        std::string fix{};
        /// What the two do, if their stamps do not say it.
        const char* action = nullptr;
        const char* earlier_action = nullptr;
        /// It matters only if an output depends on it.
        bool is_suspicion = false;
    };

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
    /// Whether the NoC keeps these two transfers of one CPU in order.
    bool follows_in_lane(const KernelCpu& cpu, Stamp stamp, Stamp earlier);
    Flight* flight_of(Stamp stamp);

    void judge_unwritten(Processor& cpu, const Span& span, Stamp stamp, bool is_output);
    void note_written(const Span& span);
    /// To DRAM, where tensors are not known.
    void note_unplaced_write(const Processor& cpu, const Span& span);
    /// Marks what has been pushed, and what in it is left from an earlier lap.
    void note_push(const Tensix& core, const CircularBuffer& buffer, uint32_t pages);
    void judge_accumulation(const Span& span, Stamp stamp);
    void judge_front(Processor& cpu, uint32_t id, bool pops);

    static bool is_in_semaphores(uint32_t address) {
        return address >= device::kSemaphoreAddress && address < device::kControlAddress;
    }
    /// Null for the runtime's own words, and for an unknown one unless `is_certain`.
    Semaphore* semaphore_at(TileId tile, uint32_t address, bool is_certain);
    /// Before a CPU stores to a word, which has this value if that is known.
    void store_to_semaphore(Processor& cpu, uint32_t address, std::optional<uint32_t> value,
                            uintptr_t site);
    void signal_to_semaphores(Processor& cpu, const Request& request);
    Setting begin_set(const KernelCpu& cpu, const Span& word, Change change);
    void judge_set(const Setting& setting, bool is_current);
    void judge_addition(Semaphore& semaphore, const Setting& addition);
    void judge_sending(const Setting& setting, bool is_current);
    void judge_waits(const Semaphore& semaphore, const Setting& setting, bool is_current);
    /// Whether the wait could miss its value if this change came before it looked.
    static bool spoils(const Change& change, const Semaphore::Wait& wait);
    /// A probe comes before its store and lacks the value, so a plain store is judged at the next
    /// event.
    void settle_store() {
        if (unsettled_store_) [[unlikely]] {
            judge_unsettled_store();
        }
    }
    void judge_unsettled_store();
    /// A change is about to take effect. Afterwards call `note_level`.
    static void note_old_level(Word& word, uint32_t old_value, uint32_t value);
    static void note_level(Word& word, uint32_t value);

    void fly(Processor& cpu, const Request& request, const Span& span, Use use, TileId target);
    void restamp(Flight& flight, unsigned actor, int32_t step);
    /// The place among its core's actors of the route for the request that it is issuing.
    unsigned route_of(const KernelCpu& cpu);
    void send_signal(Processor& cpu, const Request& request);

    /// Whether it begins in a scratchpad, or in a buffer that has its memory to itself.
    bool in_own_buffer(const Span& span) const;
    const Region* tensor_at(const Span& span) const;
    std::string name_of(const Span& span) const;
    /// Where in its kernel an access was made, or 0 if that kernel is long gone.
    uintptr_t code_of(Stamp stamp) const;
    /// True only the first time for a core, a rule and a pair of sites.
    bool is_new(report::Rule rule, Stamp access, Stamp earlier, bool is_suspicion = false);
    /// `is_current` says that the access is being made now, so that its whole stack is known.
    [[gnu::cold]] UnlocatedFinding& report(Problem problem, Stamp access, Stamp earlier,
                                           bool is_current = true);
    [[gnu::cold]] void report_race(const Span& span, Stamp access, Stamp earlier);
    const char* fix_for_race(Stamp access, Stamp earlier);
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
    const Bounds& bounds_;
    BlankTensors& blanks_;
    const bool poison_;
    std::vector<CoreState> cores_;
    /// By tile.
    std::vector<L1State> l1s_;
    check::Arena arena_;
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
    /// Of the push that is being looked at. It lives here since a fiber must own no memory.
    std::vector<Span> left_over_;
    std::optional<Setting> unsettled_store_;
    std::vector<UnlocatedFinding> findings_;
    /// Reads of memory that was never written, which matter only if an output depends on them.
    std::vector<UnlocatedFinding> suspicions_;
    /// A core, and what tells one of its findings from another.
    std::set<std::tuple<unsigned, std::string_view, uint64_t>> reported_;
};

}  // namespace sunfleck::blackhole::checker
