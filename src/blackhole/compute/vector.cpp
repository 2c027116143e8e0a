// The calls of math's CPU that run the vector unit.
#include <cstring>

#include "base/assert.hpp"
#include "blackhole/compute/units.hpp"
#include "math/vector_unit.hpp"

namespace sunfleck::blackhole::compute {
namespace {

namespace costs = compute_costs;

/// For a whole tile.
struct VectorCost {
    Cycles cycles;
    Cycles approximate_cycles;
};

#define SUNFLECK_COST(id, arithmetic, store, error, cycles, approximate, source) \
    {cycles, approximate},
constexpr VectorCost kVectorCosts[] = {SUNFLECK_VECTOR_FUNCTIONS(SUNFLECK_COST)};
#undef SUNFLECK_COST

}  // namespace

void vector_init(const char* name) {
    Processor& cpu = Processor::enter_ahead(name);
    auto& unit = engine_of(cpu).math_unit;
    unit.vector_init = name;
    unit.vector_init_site = cpu.site();
    cpu.work(costs::kInit);
}

void vector(const device::VectorRequest& given) {
    Processor& cpu = Processor::enter_ahead();
    device::VectorRequest request = cpu.object_at(&given);
    request.name = cpu.lasting(request.name);
    request.init = cpu.lasting(request.init);
    request.function = &cpu.object_at(request.function);
    ComputeEngine& engine = engine_of(cpu);
    const char* init = engine.math_unit.vector_init;
    if (init != request.init && (init == nullptr || std::strcmp(init, request.init) != 0))
        [[unlikely]] {
        cpu.report(
            "missing-init",
            {.fix = "Call its init before it, and again after any other init of the vector unit.",
             .earlier_cpu = &cpu,
             .earlier_site = engine.math_unit.vector_init_site},
            "{} needs {}, but {} is in force", request.name, request.init,
            init != nullptr ? init : "no init of the vector unit");
    }
    for (const uint8_t number : {request.integers_in, request.integers_out}) {
        if (const auto format = number != 0 ? math::format_numbered(number) : std::nullopt) {
            require_room_in_dst(cpu, request.name, *format);
        }
    }
    DstSection& section = held_section(cpu, request.name);
    math::VectorCall call{{},
                          engine.dst_tile(cpu, request.name, section, request.out),
                          request.parameter,
                          request.faces,
                          request.integers_in != 0,
                          request.integers_out != 0};
    for (size_t input = 0; input < call.in.size(); ++input) {
        if (request.in[input] != device::kNotGiven) {
            call.in[input] = engine.dst_tile(cpu, request.name, section, request.in[input]);
        }
    }
    const auto row = static_cast<size_t>(*request.function);
    SUNFLECK_ASSERT_THAT(row, <, std::size(kVectorCosts));
    const VectorCost& cost = kVectorCosts[row];
    engine.backlog.settle();
    math::apply(*request.function, call);
    mark_written(section, request.out, 1, call.integers_out);
    const Cycles whole_tile = request.approximate ? cost.approximate_cycles : cost.cycles;
    cpu.count_operations(math::kTileElements * std::popcount(request.faces) / 4);
    cpu.work(whole_tile * std::popcount(request.faces) / 4);
}

}  // namespace sunfleck::blackhole::compute
