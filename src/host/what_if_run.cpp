#include "host/what_if_run.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <string>

#include "host/buffer_growth.hpp"
#include "host/card_time.hpp"
#include "report/source_location.hpp"

namespace sunfleck::detail {
namespace {

std::shared_ptr<const blackhole::Change> change_of(const WhatIf& what_if) {
    const nlohmann::json& asked = what_if.change();
    blackhole::Change change{.other_noc_roles = asked.value("other_noc_roles", 0U),
                             .spreads_over_banks = asked.value("spreads_over_banks", false),
                             .free_calls = asked.value("free_calls", std::vector<uint64_t>()),
                             .free_zone = asked.value("free_zone", ""),
                             .surveys = what_if.surveys()};
    for (const nlohmann::json& batch : asked.value("batches", nlohmann::json::array())) {
        change.batches.at(batch.at("role").get<unsigned>()) = {
            batch.at("reads").get<bool>(), batch.at("barriers").get<uint32_t>(),
            batch.at("buffers").get<std::vector<uint32_t>>()};
    }
    return std::make_shared<const blackhole::Change>(std::move(change));
}

/// By Trial::Call::key. Looking a line up takes a process, and programs are often loaded again.
std::map<uint64_t, report::SourceLocation> lines_of_calls(
    const std::map<uint64_t, const sim::Backtrace*>& calls) {
    static auto* mutex = new std::mutex;  // Both outlive sessions that end at exit.
    static auto* known = new std::map<uint64_t, report::SourceLocation>;
    const std::lock_guard lock(*mutex);
    std::vector<uint64_t> keys;
    std::vector<sim::Backtrace> backtraces;
    for (const auto& [key, backtrace] : calls) {
        if (!known->contains(key)) {
            keys.push_back(key);
            backtraces.push_back(*backtrace);
        }
    }
    const std::vector<report::SourceLocation> found = report::locate(backtraces);
    for (size_t index = 0; index < keys.size(); ++index) {
        known->emplace(keys[index], found[index]);
    }
    std::map<uint64_t, report::SourceLocation> lines;
    for (const auto& call : calls) {
        lines.emplace(call.first, known->at(call.first));
    }
    return lines;
}

/// A number in the facts that does not exist yet counts as 0.
uint64_t count_in(const nlohmann::json& number) {
    return number.is_null() ? 0 : number.get<uint64_t>();
}
void add_to_count(nlohmann::json& number, uint64_t more) { number = count_in(number) + more; }
void raise_count(nlohmann::json& number, uint64_t least) {
    number = std::max(count_in(number), least);
}

}  // namespace

WhatIfRun::WhatIfRun(WhatIf what_if, blackhole::System& system)
    : what_if_(std::move(what_if)),
      system_(system),
      process_(getpid()),
      change_(change_of(what_if_)) {}

void WhatIfRun::alter(std::vector<blackhole::CoreImage>& images) {
    if (what_if_.surveys()) {
        survey_images(images);
    }
    const nlohmann::json& asked = what_if_.change();
    for (const auto& [index, pages] : asked.value("pages", std::map<uint32_t, uint32_t>())) {
        if (!grow_buffer(images, index, pages, system_)) {
            facts_["lacks_room"] = true;
        }
    }
    for (blackhole::CoreImage& image : images) {
        unsigned& phases = image.compute.fidelity_phases;
        phases = std::min(phases, asked.value("fidelity", phases));
        image.change = change_;
    }
}

void WhatIfRun::alter_again(blackhole::CoreImage& image) {
    note_halt(std::array{unsigned{image.core}});
    const blackhole::CoreImage& loaded = system_.core(image.core).image();
    image.change = change_;
    if (image.buffer_sets.empty()) {
        image.buffers = loaded.buffers;
    }
    unsigned& phases = image.compute.fidelity_phases;
    phases = std::min(phases, what_if_.change().value("fidelity", phases));
}

void WhatIfRun::survey_images(const std::vector<blackhole::CoreImage>& images) {
    const FreeL1 free = free_l1_beside(images, system_);
    facts_["free_l1"] = std::min(free.bytes(), facts_.value("free_l1", UINT32_MAX));
    facts_["knows_tensors"] = system_.card(0).memories().knows_tensors;
    for (const blackhole::CoreImage& image : images) {
        if (image.kernels[static_cast<size_t>(blackhole::Role::kMath)].image != nullptr) {
            raise_count(facts_["fidelity"], image.compute.fidelity_phases);
        }
        for (const blackhole::BufferLayout& buffer : image.buffers) {
            nlohmann::json& entry = facts_["buffers"][std::to_string(buffer.index)];
            raise_count(entry["pages"], buffer.pages);
            raise_count(entry["page_bytes"], buffer.page_bytes);
            raise_count(entry["is_fixed"], can_grow(image, buffer) ? 0 : 1);
        }
    }
}

void WhatIfRun::survey_movers(std::span<const unsigned> cores) {
    std::map<uint64_t, const sim::Backtrace*> backtraces;
    for (const unsigned core : cores) {
        for (const blackhole::Processor& cpu : system_.core(core).cpus()) {
            if (cpu.trial == nullptr) {
                continue;
            }
            nlohmann::json& mover = facts_["movers"][cpu.name()];
            for (const bool reads : {true, false}) {
                const blackhole::Trial::Stream& stream = cpu.trial->stream(reads);
                nlohmann::json& entry = mover[reads ? "reads" : "writes"];
                add_to_count(entry["on_noc"][0], stream.transfers_by_noc[0]);
                add_to_count(entry["on_noc"][1], stream.transfers_by_noc[1]);
                add_to_count(entry["barriers"], stream.barriers);
                raise_count(entry["most_barriers"], stream.barriers);
                for (const auto& [index, seen] : stream.buffers) {
                    nlohmann::json& use = entry["buffers"][std::to_string(index)];
                    raise_count(use["calls"], seen.calls);
                    raise_count(use["pages"], seen.pages);
                }
            }
            for (const blackhole::Trial::Call& call : cpu.trial->calls()) {
                nlohmann::json& entry = mover[call.reads ? "reads" : "writes"];
                add_to_count(entry["bytes_by_call"][std::to_string(call.key)], call.bytes);
                backtraces.emplace(call.key, &call.backtrace);
            }
        }
    }
    for (const auto& [key, line] : lines_of_calls(backtraces)) {
        facts_["lines"][std::to_string(key)] = {line.file, line.line};
    }
}

void WhatIfRun::note_halt(std::span<const unsigned> cores) {
    if (getpid() != process_) {
        return;
    }
    for (const unsigned core : cores) {
        for (const blackhole::Processor& cpu : system_.core(core).cpus()) {
            if (cpu.state() != sim::Cpu::State::kOff) {
                end_ = std::max(end_, cpu.effect_time());
                is_cut_short_ |= cpu.state() != sim::Cpu::State::kFinished;
                work_ += cpu.operations() + (cpu.trial != nullptr ? cpu.trial->places() : 0);
                results_ += cpu.trial != nullptr ? cpu.trial->results() : 0;
                if (cpu.trial != nullptr && cpu.trial->batches() != 0) {
                    nlohmann::json& counts = facts_["batching"][cpu.name()];
                    add_to_count(counts["batches"], cpu.trial->batches());
                    add_to_count(counts["barriers_saved"], cpu.trial->barriers_saved());
                }
            }
        }
    }
    if (what_if_.surveys()) {
        survey_movers(cores);
    }
}

void WhatIfRun::finish() {
    if (getpid() == process_) {
        facts_.update({{"work", work_}, {"results", results_}, {"is_cut_short", is_cut_short_}});
        what_if_.answer(microseconds_of(end_), std::move(facts_));
    }
}

}  // namespace sunfleck::detail
