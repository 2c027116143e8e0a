// Accesses to memory, and hand-overs inside a core.
#include "blackhole/compute/compute_engine.hpp"
#include "blackhole/observe/race_checker.hpp"

namespace sunfleck::blackhole {

std::unique_ptr<Checker> Checker::create(Card& card, const CheckOptions& options) {
    return std::make_unique<checker::RaceChecker>(card, options);
}

jit::ProbeHook Checker::probe_hook() { return &checker::RaceChecker::probe; }

namespace checker {
namespace {

using namespace device;

constexpr uint32_t kWordBytes = 4;
/// Large and finite in every float format.
constexpr int kPoison = 0x47;

void note_read(Cell& cell, Stamp stamp, const Knowledge& knows) {
    for (Stamp& earlier : cell.reads) {
        if (!earlier.is_unknown_to(knows) ||
            (earlier.actor == stamp.actor && earlier.use == stamp.use)) {
            earlier = stamp;
            return;
        }
    }
    cell.reads = {cell.reads[1], cell.reads[2], stamp};
}

/// One CPU's writes to a place land in order.
bool is_in_order_anyway(Stamp stamp, Stamp earlier) {
    return stamp.is(Use::kWriteTarget) && earlier.is(Use::kWriteTarget) &&
           stamp.core() == earlier.core() && stamp.role() == earlier.role();
}

}  // namespace

RaceChecker::RaceChecker(Card& card, const CheckOptions& options)
    : card_(card), options_(options), random_(options.schedule) {
    reset();
}

void RaceChecker::reset() {
    cores_ = std::vector<CoreState>(card_.grid().cores());
    for (unsigned core = 0; core < cores_.size(); ++core) {
        for (unsigned role = 0; role < kRoles; ++role) {
            Knowledge& knows = cores_[core].cpus[role].knows = Knowledge(core);
            knows.at(role) = 1;
        }
    }
    std::erase_if(blank_tensors_, [&](uint32_t address) {
        const Region* sharded = card_.memories().l1_tensors.find(address);
        bool is_written = written_tensors_.contains(address);
        for (unsigned core = 0; sharded != nullptr && core < cores_.size(); ++core) {
            shadows_[core].for_each(
                address, sharded->bank_bytes,
                [&](const Cell& cell, uint32_t, uint32_t) { is_written |= cell.write.step != 0; });
        }
        return is_written;
    });
    written_tensors_.clear();
    shadows_.clear();
    shadows_.resize(Span::kFirstBank + kDramBanks);
    dispatcher_ = Knowledge(Knowledge::kMostCores - 1);
    reports_.clear();
    reported_.clear();
}

void RaceChecker::set_blank(uint32_t address, bool blank) {
    written_tensors_.erase(address);
    if (blank) {
        blank_tensors_.insert(address);
    } else {
        blank_tensors_.erase(address);
    }
}

Knowledge RaceChecker::publish(const Processor& cpu) {
    Knowledge& knows = state_of(cpu).knows;
    Knowledge published = knows;
    advance(knows.at(static_cast<unsigned>(cpu.role)));
    return published;
}

static Stamp own_stamp(const Processor& cpu, Knowledge& knows, Use use, uintptr_t site) {
    const auto role = static_cast<unsigned>(cpu.role);
    Stamp stamp;
    stamp.step = knows.at(role);
    stamp.actor = cpu.tensix.index * Knowledge::kActorsPerCore + role;
    stamp.use = static_cast<unsigned>(use);
    stamp.site = std::min<uintptr_t>(site - cpu.image_start, Stamp::kLastSite);
    return stamp;
}

Stamp RaceChecker::stamp_of(const Processor& cpu, Use use, uintptr_t site) {
    return own_stamp(cpu, state_of(cpu).knows, use, site);
}

void RaceChecker::got_pages(Processor& cpu, uint32_t id, bool back, uint32_t pages) {
    const CircularBuffer& buffer = *cpu.tensix.find_buffer(id);
    // The other end's count that frees or fills the last of these pages.
    const uint32_t needed =
        back ? buffer.back.count + pages - buffer.pages : buffer.front.count + pages;
    HandOvers& given = cores_[cpu.tensix.index].hand_overs[{id, !back}];
    if (back && buffer.front.count < buffer.pages && static_cast<int32_t>(needed) <= 0) {
        return;
    }
    for (const auto& [count, knows] : given) {
        if (static_cast<int32_t>(count - needed) >= 0) {
            state_of(cpu).knows.join(knows);
            return;
        }
    }
}

void RaceChecker::gave_pages(Processor& cpu, uint32_t id, bool back) {
    const CircularBuffer& buffer = *cpu.tensix.find_buffer(id);
    HandOvers& given = cores_[cpu.tensix.index].hand_overs[{id, back}];
    const uint32_t used_up = back ? buffer.front.count : buffer.back.count - buffer.pages;
    while (!given.empty() && static_cast<int32_t>(given.front().first - used_up) <= 0) {
        given.pop_front();
    }
    if (const uint32_t count = (back ? buffer.back : buffer.front).count;
        given.empty() || given.back().first != count) {
        given.emplace_back(count, publish(cpu));
    }
    cpu.now += delay();
}

RaceChecker::Word& RaceChecker::Words::add(uint32_t address, unsigned core) {
    blocks_.resize(std::max<size_t>(blocks_.size(), address / kBlockBytes + 1));
    std::unique_ptr<Block>& block = blocks_[address / kBlockBytes];
    if (block == nullptr) {
        block = std::make_unique<Block>();
    }
    return *((*block)[address % kBlockBytes / kWordBytes] =
                 std::make_unique<Word>(Word{Knowledge(core)}));
}

RaceChecker::Word& RaceChecker::word_at(unsigned core, uint32_t address) {
    Word* word = cores_[core].words.find(address);
    return word != nullptr ? *word : cores_[core].words.add(address, core);
}

void RaceChecker::learn_from(Processor& cpu, unsigned core, uint32_t address) {
    if (const Word* word = cores_[core].words.find(address)) {
        state_of(cpu).knows.join(word->knows);
    }
}

void RaceChecker::stored_word(Processor& cpu, uint32_t address) {
    Word& word = word_at(cpu.tensix.index, address);
    word.knows = publish(cpu);
    word.is_flag = true;
    if (address >= kFirmwareBytes) {
        cpu_access(cpu, address, kWordBytes, Use::kStore, cpu.site);
    }
}

void RaceChecker::saw_word(Processor& cpu, uint32_t address) {
    if (address >= kFirmwareBytes) {
        word_at(cpu.tensix.index, address).is_flag = true;
        cpu_access(cpu, address, kWordBytes, Use::kTest, cpu.site);
    }
    learn_from(cpu, cpu.tensix.index, address);
}

void RaceChecker::sent_mail(Processor& cpu, uint32_t slot) {
    cores_[cpu.tensix.index].mail[slot] = publish(cpu);
}

void RaceChecker::got_mail(Processor& cpu, uint32_t slot) {
    state_of(cpu).knows.join(cores_[cpu.tensix.index].mail[slot]);
}

void RaceChecker::probe(uintptr_t pointer, uint64_t bytes, jit::Probed kind, uintptr_t site) {
    Processor& cpu = *static_cast<Processor*>(engine::Cpu::current());
    const uintptr_t address = pointer < kL1Bytes ? pointer : pointer - cpu.own_view.l1;
    if (address >= kL1Bytes || bytes > kL1Bytes - address) {
        return;
    }
    auto& self = *static_cast<RaceChecker*>(cpu.tensix.checker);
    if (address >= kFirmwareBytes) {
        static_assert(static_cast<int>(Use::kTest) == static_cast<int>(jit::Probed::kTest) &&
                      static_cast<int>(Use::kStore) == static_cast<int>(jit::Probed::kStore));
        self.cpu_access(cpu, address, bytes, static_cast<Use>(kind), site - 1);
    } else if (address >= kSemaphoreAddress && address < kControlAddress) {
        // Semaphores only signal. The control block is the runtime's, which signals by calls.
        kind == jit::Probed::kStore ? self.stored_word(cpu, address) : self.saw_word(cpu, address);
    } else if (kind == jit::Probed::kTest) {
        self.saw_word(cpu, address);
    }
}

void RaceChecker::cpu_access(Processor& cpu, uint32_t address, uint32_t bytes, Use use,
                             uintptr_t site) {
    Knowledge& knows = state_of(cpu).knows;
    const Span span{cpu.tensix.index, address, bytes};
    const Stamp stamp = own_stamp(cpu, knows, use, site);
    if (use == Use::kStore) {
        write(cpu, span, stamp);
        // It may turn out to be a flag, which says nothing of the accesses after it.
        advance(knows.at(static_cast<unsigned>(cpu.role)));
    } else if (read(cpu, span, stamp) != 0) [[unlikely]] {
        judge_unwritten(cpu, span, stamp, false);
    }
}

void RaceChecker::unit_access(Processor& cpu, uint32_t address, uint32_t bytes) {
    const Span span{cpu.tensix.index, address, bytes};
    const Stamp stamp = stamp_of(cpu, Use::kUnit, cpu.site);
    const bool packs = cpu.role == Role::kPack;
    if ((!packs || cpu.tensix.compute->packer.options.accumulate) && read(cpu, span, stamp) != 0) {
        judge_unwritten(cpu, span, stamp, false);
    }
    if (packs) {
        write(cpu, span, stamp);
    } else {
        take_operands(cpu.tensix);
        cores_[span.memory].operands.emplace_back(cpu.tensix.compute->sources.produced,
                                                  publish(cpu));
    }
}

void RaceChecker::take_operands(const Tensix& core) {
    HandOvers& operands = cores_[core.index].operands;
    while (!operands.empty() &&
           static_cast<int32_t>(operands.front().first - core.compute->sources.consumed) < 0) {
        state_of(core.cpu(Role::kMath)).knows.join(operands.front().second);
        operands.pop_front();
    }
}

void RaceChecker::passed_dst(Processor& cpu, uint32_t section) {
    Knowledge& committed = cores_[cpu.tensix.index].dst[section % 2];
    if (cpu.role == Role::kMath) {
        take_operands(cpu.tensix);
        committed = publish(cpu);
    } else {
        state_of(cpu).knows.join(committed);
    }
}

uint32_t RaceChecker::read(Processor& cpu, const Span& span, Stamp stamp) {
    const Knowledge& knows = state_of(cpu).knows;
    uint32_t unwritten = 0;
    Stamp judged;
    shadows_[span.memory].for_each(
        span.address, span.bytes, [&](Cell& cell, uint32_t address, uint32_t bytes) {
            if (cell.write.step == 0) {
                unwritten += bytes;
            } else if (cell.write.is_unknown_to(knows) && cell.write != judged) [[unlikely]] {
                judge(cpu, {span.memory, address, span.bytes}, stamp, judged = cell.write);
            }
            note_read(cell, stamp, knows);
        });
    return unwritten;
}

void RaceChecker::write(Processor& cpu, const Span& span, Stamp stamp) {
    const Knowledge& knows = state_of(cpu).knows;
    Stamp judged;
    shadows_[span.memory].for_each(
        span.address, span.bytes, [&](Cell& cell, uint32_t address, uint32_t /*bytes*/) {
            const auto compare = [&](Stamp earlier) {
                if (earlier.is_unknown_to(knows) && earlier != judged) [[unlikely]] {
                    judge(cpu, {span.memory, address, span.bytes}, stamp, judged = earlier);
                }
            };
            compare(cell.write);
            for (size_t index = 0; index < cell.reads.size() && cell.reads[index].step != 0;
                 ++index) {
                compare(cell.reads[index]);
            }
            cell = {stamp, {}};
        });
}

// `span` starts at the first byte that the two share, and is as long as the later access.
void RaceChecker::judge(Processor& cpu, const Span& span, Stamp stamp, Stamp earlier) {
    if (is_in_order_anyway(stamp, earlier)) {
        return;
    }
    if (!span.in_dram() && span.bytes <= kSignalBytes) {
        CoreState& core = cores_[span.memory];
        const Word* word = core.words.find(span.address);
        const bool is_known = word != nullptr;
        // A test of a word that another stores or signals, in either order, is a poll of a flag.
        const bool polls =
            stamp.is(Use::kTest)
                ? earlier.is(Use::kStore) || (earlier.is(Use::kWriteTarget) && is_known)
                : earlier.is(Use::kTest) && (stamp.is(Use::kWriteTarget) ||
                                             (stamp.is(Use::kStore) && span.bytes <= kWordBytes));
        if (polls || (is_known && word->is_flag)) {
            Word& flag = word_at(span.memory, span.address);
            flag.is_flag = true;
            if (!stamp.is(Use::kTest) && !stamp.is(Use::kLoad) && !stamp.is(Use::kReadSource)) {
                return;
            }
            if (earlier.is(Use::kStore)) {
                const auto role = static_cast<unsigned>(earlier.role());
                Knowledge at_the_store = core.cpus[role].knows;
                at_the_store.at(role) = earlier.step;
                flag.knows.join(at_the_store);
            }
            if (!stamp.is(Use::kReadSource)) {
                state_of(cpu).knows.join(flag.knows);
            }
            return;
        }
    }
    report(Report::Kind::kRace, span, stamp, earlier);
}

void RaceChecker::judge_unwritten(Processor& cpu, const Span& span, Stamp stamp, bool is_output) {
    const Region* tensor = tensor_at(span);
    if (stamp.is(Use::kTest) || (tensor != nullptr && !blank_tensors_.contains(tensor->address))) {
        return;
    }
    report(is_output ? Report::Kind::kBlankOutput : Report::Kind::kBlankRead, span, stamp, {});
    if (!options_.poison) {
        return;
    }
    const Memories& memories = cpu.tensix.memories;
    std::byte* memory =
        span.in_dram() ? memories.bank(span.memory - Span::kFirstBank) : memories.l1(span.memory);
    shadows_[span.memory].for_each(span.address, span.bytes,
                                   [&](const Cell& cell, uint32_t address, uint32_t bytes) {
                                       if (cell.write.step == 0) {
                                           std::memset(memory + address, kPoison, bytes);
                                       }
                                   });
}

const Region* RaceChecker::tensor_at(const Span& span) const {
    const Memories& memories = card_.memories();
    return (span.in_dram() ? memories.dram_tensors : memories.l1_tensors).find(span.address);
}

}  // namespace checker
}  // namespace sunfleck::blackhole
