// Accesses to memory, and hand-overs inside a core.

#include <fmt/format.h>

#include "blackhole/compute/compute_engine.hpp"
#include "blackhole/observe/race_checker.hpp"

namespace sunfleck::blackhole::checker {
namespace {

using namespace device;

constexpr uint32_t kWordBytes = 4;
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

}  // namespace

Knowledge RaceChecker::share(const KernelCpu& cpu) {
    Knowledge& knows = state_of(cpu).knows;
    Knowledge published = knows;
    advance(knows.at(cpu.number()));
    return published;
}

uint32_t RaceChecker::listed_site(uintptr_t site) {
    const auto [entry, is_new] = places_in_list_.try_emplace(site, listed_sites_.size());
    if (is_new) {
        listed_sites_.push_back(site);
    }
    return std::min(Stamp::kFirstListedSite + entry->second, Stamp::kLastSite);
}

Stamp RaceChecker::stamp_of(const KernelCpu& cpu, Use use, uintptr_t site) {
    const unsigned home = home_of(cpu.tile());
    const uintptr_t distance = (site - cpu.code_start()) / 2;
    Stamp stamp;
    stamp.step = cores_[home].cpus[cpu.number()].knows.at(cpu.number());
    stamp.actor = home * Knowledge::kActorsPerCore + cpu.number();
    stamp.use = static_cast<unsigned>(use);
    stamp.is_writers = cpu.number() == static_cast<unsigned>(Role::kWriter) ? 1 : 0;
    stamp.site = distance < Stamp::kFirstListedSite ? distance
                 : site == 0                        ? Stamp::kLastSite
                                                    : listed_site(site);
    return stamp;
}

void RaceChecker::got_pages(Processor& cpu, uint32_t id, bool back, uint32_t pages) {
    const CircularBuffer& buffer = *cpu.tensix.find_buffer(id);
    settle_store();
    // The other end's count that frees or fills the last of these pages.
    const uint32_t needed =
        back ? buffer.back.count + pages - buffer.pages : buffer.front.count + pages;
    HandOvers& given = cores_[cpu.tile()].hand_overs[{id, !back}];
    if (back && buffer.front.count < buffer.pages && static_cast<int32_t>(needed) <= 0) {
        return;
    }
    for (const auto& [count, knows] : given) {
        if (static_cast<int32_t>(count - needed) >= 0) {
            state_of(cpu).knows.join(knows);
            break;
        }
    }
    if (!back && pages != 0) {
        judge_front(cpu, id, false);
    }
}

void RaceChecker::gave_pages(Processor& cpu, uint32_t id, bool back) {
    const CircularBuffer& buffer = *cpu.tensix.find_buffer(id);
    HandOvers& given = cores_[cpu.tile()].hand_overs[{id, back}];
    settle_store();
    if (back) {
        note_push(cpu.tensix, buffer,
                  buffer.back.count -
                      std::exchange(cores_[cpu.tile()].fronts[id].pushed, buffer.back.count));
    } else {
        judge_front(cpu, id, true);
    }
    const uint32_t used_up = back ? buffer.front.count : buffer.back.count - buffer.pages;
    while (!given.empty() && static_cast<int32_t>(given.front().first - used_up) <= 0) {
        given.pop_front();
    }
    if (const uint32_t count = (back ? buffer.back : buffer.front).count;
        given.empty() || given.back().first != count) {
        given.emplace_back(count, share(cpu));
    }
}

RaceChecker::Word& RaceChecker::Words::add(uint32_t address, const Knowledge& nothing) {
    blocks_.resize(std::max<size_t>(blocks_.size(), address / kBlockBytes + 1));
    std::unique_ptr<Block>& block = blocks_[address / kBlockBytes];
    if (block == nullptr) {
        block = std::make_unique<Block>();
    }
    return *((*block)[address % kBlockBytes / kWordBytes] = std::make_unique<Word>(Word{nothing}));
}

void RaceChecker::Words::forget_below(uint32_t address) {
    std::for_each_n(blocks_.begin(), std::min<size_t>(blocks_.size(), address / kBlockBytes),
                    [](std::unique_ptr<Block>& block) { block.reset(); });
}

RaceChecker::Word& RaceChecker::word_at(TileId tile, uint32_t address) {
    Words& words = l1s_[tile].words;
    Word* word = words.find(address);
    return word != nullptr ? *word : words.add(address, nothing_known(tile));
}

void RaceChecker::learn_from(KernelCpu& cpu, TileId tile, uint32_t address) {
    if (const Word* word = l1s_[tile].words.find(address)) {
        state_of(cpu).knows.join(word->knows);
    }
}

void RaceChecker::storing_word(Processor& cpu, uint32_t address, uint32_t value) {
    store_to_semaphore(cpu, address, value, cpu.site());
}

void RaceChecker::saw_word(Processor& cpu, uint32_t address) {
    settle_store();
    if (address >= cores_[cpu.tile()].runtime_end) {
        word_at(cpu.tile(), address).is_flag = true;
        cpu_access(cpu, address, kWordBytes, Use::kTest, cpu.site());
    }
    learn_from(cpu, cpu.tile(), address);
}

void RaceChecker::sent_mail(Processor& cpu, uint32_t slot) {
    cores_[cpu.tile()].mail[slot] = share(cpu);
}

void RaceChecker::got_mail(Processor& cpu, uint32_t slot) {
    state_of(cpu).knows.join(cores_[cpu.tile()].mail[slot]);
}

void RaceChecker::touching(Processor& cpu, uint32_t address, uint32_t bytes, jit::Probed kind,
                           uintptr_t site) {
    settle_store();
    const bool stores = kind == jit::Probed::kStore;
    if (address >= cores_[cpu.tile()].runtime_end) {
        static_assert(static_cast<int>(Use::kTest) == static_cast<int>(jit::Probed::kTest) &&
                      static_cast<int>(Use::kStore) == static_cast<int>(jit::Probed::kStore));
        if (stores && bytes == kWordBytes && cores_[cpu.tile()].has_own_semaphores &&
            semaphore_at(cpu.tile(), address, false) != nullptr) [[unlikely]] {
            return store_to_semaphore(cpu, address, std::nullopt, site);
        }
        cpu_access(cpu, address, bytes, static_cast<Use>(kind), site);
    } else if (is_in_semaphores(address) && stores) {
        store_to_semaphore(cpu, address & -kWordBytes, std::nullopt, site);
    } else if (is_in_semaphores(address) || kind == jit::Probed::kTest) {
        // Semaphores only signal. The control block is the runtime's, which signals by calls.
        CpuState& state = state_of(cpu);
        const bool is_a_poll = kind == jit::Probed::kTest ||
                               (state.before_load && state.before_load->first == address);
        state.before_load =
            is_a_poll ? std::nullopt : std::optional(std::pair(address, state.knows));
        saw_word(cpu, address);
    }
}

void RaceChecker::cpu_access(Processor& cpu, uint32_t address, uint32_t bytes, Use use,
                             uintptr_t site) {
    Knowledge& knows = state_of(cpu).knows;
    const Span span{cpu.tile(), address, bytes};
    const Stamp stamp = stamp_of(cpu, use, site);
    if (use == Use::kStore) {
        write(cpu, span, stamp);
        // It may turn out to be a flag, which says nothing of the accesses after it.
        advance(knows.at(static_cast<unsigned>(cpu.role)));
    } else if (read(cpu, span, stamp) != 0) [[unlikely]] {
        judge_unwritten(cpu, span, stamp, false);
    }
}

void RaceChecker::unit_touching(Processor& cpu, uint32_t address, uint32_t bytes) {
    const Span span{cpu.tile(), address, bytes};
    const Stamp stamp = stamp_of(cpu, Use::kUnit, cpu.site());
    const bool packs = cpu.role == Role::kPack;
    const bool accumulates = packs && engine_of(cpu).packer.options.accumulate;
    if (accumulates) {
        judge_accumulation(span, stamp);
    }
    if ((!packs || accumulates) && read(cpu, span, stamp) != 0) {
        judge_unwritten(cpu, span, stamp, false);
    }
    if (packs) {
        write(cpu, span, stamp);
    } else {
        take_operands(cpu.tensix);
        cores_[span.tile].operands.emplace_back(engine_of(cpu).sources.produced, share(cpu));
    }
}

void RaceChecker::take_operands(const Tensix& core) {
    HandOvers& operands = cores_[core.id].operands;
    while (!operands.empty() &&
           static_cast<int32_t>(operands.front().first - engine_of(core).sources.consumed) < 0) {
        state_of(core.cpu(Role::kMath)).knows.join(operands.front().second);
        operands.pop_front();
    }
}

void RaceChecker::passed_dst(Processor& cpu, uint32_t section) {
    Knowledge& committed = cores_[cpu.tile()].dst[section % 2];
    if (cpu.role == Role::kMath) {
        take_operands(cpu.tensix);
        committed = share(cpu);
    } else {
        state_of(cpu).knows.join(committed);
    }
}

uint32_t RaceChecker::read(KernelCpu& cpu, const Span& span, Stamp stamp) {
    const Knowledge& knows = state_of(cpu).knows;
    uint32_t unwritten = 0;
    Stamp judged;
    shadows_[span.tile].for_each(
        span.address, span.bytes, [&](Cell& cell, uint32_t address, uint32_t bytes) {
            if (cell.write.step == 0) {
                unwritten += bytes;
            } else if (cell.write.is_unknown_to(knows) && cell.write != judged) [[unlikely]] {
                judge(cpu, {span.tile, address, span.bytes}, stamp, judged = cell.write);
            }
            note_read(cell, stamp, knows);
        });
    return unwritten;
}

void RaceChecker::write(KernelCpu& cpu, const Span& span, Stamp stamp) {
    const Knowledge& knows = state_of(cpu).knows;
    Stamp judged;
    shadows_[span.tile].for_each(
        span.address, span.bytes, [&](Cell& cell, uint32_t address, uint32_t /*bytes*/) {
            const auto compare = [&](Stamp earlier) {
                if (earlier.is_unknown_to(knows) && earlier != judged) [[unlikely]] {
                    judge(cpu, {span.tile, address, span.bytes}, stamp, judged = earlier);
                }
            };
            compare(cell.write);
            if (cell.write.is_pushed != 0) {
                cores_[span.tile].replaced.add(cell.write);
            }
            for (size_t index = 0; index < cell.reads.size() && cell.reads[index].step != 0;
                 ++index) {
                compare(cell.reads[index]);
            }
            cell = {stamp, {}};
        });
    if (in_dram(span) || span.address >= blanks_.lowest_in_l1()) {
        note_written(span);
    }
}

// `span` starts at the first byte that the two share, and is as long as the later access.
void RaceChecker::judge(KernelCpu& cpu, const Span& span, Stamp stamp, Stamp earlier) {
    if (stamp.is_by_cpu_of(earlier) && follows_in_lane(cpu, stamp, earlier)) {
        return;
    }
    // The cores of a cluster share a cache, so they can signal through a region too.
    const bool may_signal =
        !in_dram(span) || (cpu.kind() == TileKind::kX280 && stamp.core() == earlier.core());
    if (may_signal && span.bytes <= kSignalBytes) {
        const Word* word = l1s_[span.tile].words.find(span.address);
        const bool is_known = word != nullptr;
        // A test of a word that another stores or signals, in either order, is a poll of a flag.
        const bool polls =
            stamp.is(Use::kTest)
                ? earlier.is(Use::kStore) || (earlier.is(Use::kWriteTarget) && is_known)
                : earlier.is(Use::kTest) && (stamp.is(Use::kWriteTarget) ||
                                             (stamp.is(Use::kStore) && span.bytes <= kWordBytes));
        if (polls || (is_known && word->is_flag)) {
            Word& flag = word_at(span.tile, span.address);
            flag.is_flag = true;
            if (!stamp.is(Use::kTest) && !stamp.is(Use::kLoad) && !stamp.is(Use::kReadSource)) {
                return;
            }
            if (earlier.is(Use::kStore)) {
                const auto role = static_cast<unsigned>(earlier.role());
                Knowledge at_the_store = cores_[earlier.core()].cpus[role].knows;
                at_the_store.at(role) = earlier.step;
                flag.knows.join(at_the_store);
            }
            if (!stamp.is(Use::kReadSource)) {
                state_of(cpu).knows.join(flag.knows);
            }
            return;
        }
    }
    report_race(span, stamp, earlier);
}

// On the card a wait compares two counts, so a pop by another CPU takes its pages from under it.
void RaceChecker::judge_front(Processor& cpu, uint32_t id, bool pops) {
    Front& front = cores_[cpu.tile()].fronts[id];
    const Knowledge& knows = state_of(cpu).knows;
    const Stamp stamp = stamp_of(cpu, Use::kLoad, cpu.site());
    const auto judge_pair = [&](Stamp other) {
        if (other.is_unknown_to(knows) && is_new("second-waiter", stamp, other)) [[unlikely]] {
            constexpr std::array kActions{"waits for its pages", "pops them"};
            report({"second-waiter",
                    fmt::format("nothing orders one kernel's wait for buffer {} and another's pop; "
                                "if the pop comes first, the wait gets other pages or never ends",
                                id),
                    "", kActions[pops ? 1 : 0], kActions[pops ? 0 : 1]},
                   stamp, other);
        }
    };
    if (pops) {
        front.poppers |= 1U << cpu.number();
        front.waits[cpu.number()] = {};
        std::ranges::for_each(front.waits, judge_pair);
        front.pop = stamp;
    } else if ((front.poppers >> cpu.number() & 1) == 0) {
        judge_pair(front.pop);
        front.waits[cpu.number()] = stamp;
    }
}

bool RaceChecker::in_own_buffer(const Span& span) const {
    if (span.tile >= tensix_.size() || !tensix_[span.tile]->is_loaded()) {
        return false;
    }
    return std::ranges::any_of(
               cores_[span.tile].scratch,
               [&](const auto& each) { return span.address - each.first < each.second; }) ||
           std::ranges::any_of(tensix_[span.tile]->image().buffers, [&](const BufferLayout& each) {
               return !each.is_on_tensor &&
                      span.address - each.address < each.pages * each.page_bytes;
           });
}

const Region* RaceChecker::tensor_at(const Span& span) const {
    const TileName tile = topology_.name_of(span.tile);
    const Memories& memories = memories_of(tile.card);
    return tile.kind == TileKind::kEthernet
               ? nullptr
               : (in_dram(span) ? memories.dram_tensors : memories.l1_tensors).find(span.address);
}

}  // namespace sunfleck::blackhole::checker
