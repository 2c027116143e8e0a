#include "blackhole/observe/debugger_facts.hpp"

#include <vector>

#include "base/debugger.hpp"
#include "blackhole/compute/compute_engine.hpp"

namespace sunfleck::blackhole {
namespace {

using debugger::Facts;

Facts facts_of_cpu(const KernelCpu& cpu, const std::byte* window) {
    const jit::MeteredLibrary& library = cpu.running_library();
    std::vector<Facts> variables;
    for (const jit::MeteredLibrary::Variables& part : library.variables()) {
        variables.push_back(
            Facts().add("at", part.address).add("bytes", part.bytes).add("first", part.in_library));
    }
    Facts facts;
    cpu.describe_to_debugger(facts);
    return facts.add("machine", "blackhole")
        .add("title", cpu.title())
        .add_address("window", window)
        .add("variables", variables)
        .watch("label", cpu.label().text)
        .watch("label_first", cpu.label().first)
        .watch("label_second", cpu.label().second)
        .add("wait_kinds", Facts()
                               .add("pages", kWaitPages)
                               .add("space", kWaitSpace)
                               .add("barrier", kWaitBarrier)
                               .add("network", kWaitNetwork)
                               .add("word", kWaitWord)
                               .add("labelled", kWaitLabelled)
                               .add("mailbox", kWaitMailbox)
                               .add("spin", kWaitSpin)
                               .add("forever", kWaitForever)
                               .add("replay", kWaitReplay))
        .add("reads_landed", device::kReadsLanded);
}

/// A runtime may switch to other buffers, so gdb follows the core's table of them.
Facts facts_of_buffers(const Tensix& core) {
    const CircularBuffer any;
    const auto end_of = [&](const CircularBuffer::End& end) {
        return Facts()
            .watch("page", end.page, &any)
            .watch("count", end.count, &any)
            .watch("skew", end.skew, &any)
            .watch("granted", end.granted, &any);
    };
    Facts formats;
    for (const math::Format format : math::kFormats) {
        formats.add(math::format_name(format), static_cast<uint64_t>(format));
    }
    return Facts()
        .add_address("table", core.buffer_table().data())
        .add("count", core.buffer_table().size())
        .add("formats", formats)
        .add("fields", Facts()
                           .watch("address", any.address, &any)
                           .watch("page_bytes", any.page_bytes, &any)
                           .watch("pages", any.pages, &any)
                           .watch("format", any.format, &any)
                           .watch("has_modelled_format", any.has_modelled_format, &any)
                           .watch("face_rows", any.tile.face_rows, &any)
                           .watch("faces_down", any.tile.faces_down, &any)
                           .watch("faces_across", any.tile.faces_across, &any))
        .add("back", end_of(any.back))
        .add("front", end_of(any.front));
}

Facts facts_of_dst(Processor& cpu) {
    ComputeEngine& engine = engine_of(cpu);
    engine.allocate_dst();
    const math::DstTile first = engine.dst_tile(cpu, "", {}, 0);
    std::vector<Facts> sections;
    for (const DstSection& section : engine.dst.slots) {
        sections.push_back(Facts()
                               .watch("written", section.written)
                               .watch("integers", section.integers)
                               .watch("storage", section.storage));
    }
    return Facts()
        .add_address("cells", first.cells)
        .add("tile_bytes", first.bytes())
        .add("tiles", engine.dst_capacity)
        .add("depth", engine.dst.depth)
        .add("sections", sections)
        .watch("produced", engine.dst.produced)
        .watch("consumed", engine.dst.consumed)
        .watch("math_holds", engine.math_unit.holds_dst)
        .watch("pack_holds", engine.packer.holds_dst);
}

}  // namespace

void show_to_debugger(Tensix& core) {
    for (Processor& cpu : core.cpus()) {
        if (cpu.state() != sim::Cpu::State::kOff) {
            debugger::publish(static_cast<const sim::Cpu*>(&cpu),
                              facts_of_cpu(cpu, core.l1(0))
                                  .add("core", core.rank)
                                  .add("cpu", kRoleNames[cpu.number()])
                                  .add("number", cpu.number())
                                  .add("buffers", facts_of_buffers(core))
                                  .add("dst", facts_of_dst(cpu)));
        }
    }
}

void show_to_debugger(Cluster& cluster) {
    for (unsigned number = 0; number < Cluster::kCores; ++number) {
        const X280Cpu& cpu = cluster.cpu(number);
        if (cpu.state() != sim::Cpu::State::kOff) {
            debugger::publish(static_cast<const sim::Cpu*>(&cpu),
                              facts_of_cpu(cpu, cluster.window())
                                  .add("thread", cluster.name)
                                  .add("cpu", "x280_" + std::to_string(number))
                                  .add("number", number));
        }
    }
}

void hide_from_debugger(const sim::Core& core) {
    for (size_t index = 0; index < core.cpu_count(); ++index) {
        debugger::withdraw(&core.cpu_at(index));
    }
}

}  // namespace sunfleck::blackhole
