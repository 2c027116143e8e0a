// The calls that run a whole function of the vector unit.
#include <string_view>

#include "base/assert.hpp"
#include "blackhole/compute/units.hpp"
#include "math/vector_across.hpp"

namespace sunfleck::blackhole::compute {
namespace {

namespace costs = compute_costs;
using device::Across;
using device::VectorRequest;

struct VectorRow {
    /// For a whole tile.
    Cycles cycles;
    Cycles approximate_cycles;
    bool is_exact;
};

#define SUNFLECK_ROW(id, arithmetic, store, error, cycles, approximate, source) \
    {cycles, approximate, (error) == 0},
constexpr VectorRow kVectorRows[] = {SUNFLECK_VECTOR_FUNCTIONS(SUNFLECK_ROW)};
#undef SUNFLECK_ROW

/// The wheel's precise versions of these are off by 1e-4 or more, even in a 32-bit Dst.
bool is_coarse_on_the_card(device::VectorFunction function) {
    using enum device::VectorFunction;
    constexpr device::VectorFunction kCoarse[] = {
        kErf,     kErfc,      kErfInverse,       kSoftPlus, kSoftCap,    kBessel0, kBessel1,
        kDigamma, kGeluSlope, kLogGammaFromHalf, kXLogY,    kLogSigmoid, kSituGlu};
    return std::ranges::count(kCoarse, function) != 0;
}

ComputeEngine::VectorSetUp& set_up_of(Processor& cpu) {
    return engine_of(cpu).vector_set_ups[cpu.role == Role::kPack ? 1 : 0];
}

/// A kernel's request, once its init, its formats and its hold on Dst are known to be right.
class Work {
public:
    [[gnu::always_inline]] explicit Work(const VectorRequest& given)
        : cpu(Processor::enter_ahead()), request(cpu.object_at(&given)) {
        request.name = cpu.lasting(request.name);
        request.init = cpu.lasting(request.init);
        request.function = &cpu.object_at(request.function);
        SUNFLECK_ASSERT_THAT(static_cast<size_t>(*request.function), <, std::size(kVectorRows));
        if (set_up_of(cpu).init != request.init) {
            judge_init();
        }
        for (const uint8_t number : {request.integers_in, request.integers_out}) {
            if (const auto format = number != 0 ? math::format_numbered(number) : std::nullopt) {
                require_room_in_dst(cpu, request.name, *format);
            }
        }
        section_ = cpu.role == Role::kPack ? &awaited_section(cpu, request.name)
                                           : &held_section(cpu, request.name);
        engine_of(cpu).backlog.settle();
    }

    math::DstTile tile(uint32_t index) const {
        return engine_of(cpu).dst_tile(cpu, request.name, *section_, index);
    }
    const VectorRow& row() const { return kVectorRows[static_cast<size_t>(*request.function)]; }

    math::VectorCall call() const {
        const ComputeEngine::VectorSetUp& set_up = set_up_of(cpu);
        math::VectorCall call{
            .out = tile(request.out),
            .parameters = {request.parameter, set_up.later_parameters[0],
                           set_up.later_parameters[1]},
            .faces = request.faces,
            .integers_in = request.integers_in != 0,
            .integers_out = request.integers_out != 0,
            .is_signed = request.integers_in == static_cast<uint8_t>(math::Format::kInt32),
            .steps = set_up.steps};
        for (size_t input = 0; input < call.in.size(); ++input) {
            if (request.in[input] != device::kNotGiven) {
                call.in[input] = tile(request.in[input]);
            }
        }
        return call;
    }

    void finish(uint32_t cells, Cycles cycles) const {
        mark_written(*section_, request.out, 1, request.integers_out != 0);
        cpu.count_operations(cells);
        cpu.work(cycles);
    }

    Processor& cpu;
    VectorRequest request;

private:
    void judge_init() const {
        const ComputeEngine::VectorSetUp& set_up = set_up_of(cpu);
        const std::string_view init =
            set_up.init != nullptr ? set_up.init : "no init of the vector unit";
        if (init.substr(0, init.find('<')) != request.init) {
            cpu.report(
                "missing-init",
                {.fix =
                     "Call its init before it, and again after any other init of the vector unit.",
                 .earlier_cpu = &cpu,
                 .earlier_site = set_up.init_site},
                "{} needs {}, but {} is in force", request.name, request.init, init);
        } else if (init.ends_with(request.approximate ? "<false>" : "<true>")) {
            cpu.report(
                "vector-flags", {.earlier_cpu = &cpu, .earlier_site = set_up.init_site},
                "{}<{}> follows {}, so on the card it may give garbage; give both the same flag",
                request.name, request.approximate, init);
        }
    }

    DstSection* section_ = nullptr;
};

}  // namespace

void vector_init(const char* name) {
    constexpr uint32_t kOne = std::bit_cast<uint32_t>(1.F);
    Processor& cpu = Processor::enter_ahead(name);
    set_up_of(cpu) = {name, cpu.site(), {kOne, kOne}};
    cpu.work(costs::kInit);
}

void set_vector_settings(uint32_t second, uint32_t third, uint32_t steps) {
    ComputeEngine::VectorSetUp& set_up = set_up_of(Processor::enter_ahead());
    if (steps == device::kStepsOfAFace) {
        set_up.later_parameters = {second, third};
    }
    set_up.steps = std::min(steps, device::kStepsOfAFace);
}

void vector(const VectorRequest& given) {
    const Work work(given);
    const VectorRow& row = work.row();
    const math::VectorCall call = work.call();
    set_up_of(work.cpu).steps = device::kStepsOfAFace;
    math::apply(*work.request.function, call);
    if (engine_of(work.cpu).config.is_checked && !row.is_exact &&
        (work.request.approximate || is_coarse_on_the_card(*work.request.function))) [[unlikely]] {
        work.cpu.report(
            "more-precise", {},
            "the card's {}{} is less precise than Sunfleck's own, which stands in for it",
            work.request.approximate ? "approximate " : "", work.request.name);
    }
    const uint32_t cells = std::popcount(call.faces) * call.steps * device::kVectorLanes;
    work.finish(cells, (work.request.approximate ? row.approximate_cycles : row.cycles) * cells /
                           math::kTileElements);
}

void vector_across(const VectorRequest& given, Across kind) {
    const Work work(given);
    const VectorRequest& request = work.request;
    const auto cells_of = [&](uint32_t index) {
        return math::CellGrid(work.tile(index), request.integers_in);
    };
    const bool has_second = kind == Across::kWithFirstRow || kind == Across::kWithFirstColumn;
    math::CellGrid cells = cells_of(request.in[has_second ? 1 : 0]);
    uint32_t tiles = 1;
    switch (kind) {
        case Across::kRunningSums: {
            auto& sums = engine_of(work.cpu).vector_state(work.cpu).column_sums;
            cells.accumulate(request.parameter != 0 ? sums = {} : sums);
            break;
        }
        case Across::kEachRow:
            for (; tiles < request.parameter; ++tiles) {
                cells.combine_with(*request.function, cells_of(request.out + tiles));
            }
            cells.reduce_rows(*request.function);
            break;
        case Across::kEachColumn:
            cells.reduce_columns(*request.function);
            break;
        case Across::kMeanOfEachColumn:
            cells.reduce_columns(*request.function);
            cells.average();
            break;
        case Across::kWithFirstRow:
            cells.repeat_first_row();
            break;
        case Across::kWithFirstColumn:
            cells.repeat_first_column();
            break;
        case Across::kRotatePairs:
            cells.rotate_pairs();
    }
    if (has_second) {
        math::TileSpace space;
        math::VectorCall call = work.call();
        cells.store(call.in[1] = {space.bytes, math::DstKind::kFloat32});
        math::apply(*request.function, call);
    } else {
        cells.store(work.tile(request.out));
    }
    work.finish(tiles * math::kTileElements, tiles * work.row().cycles + costs::kAcrossLanes);
}

}  // namespace sunfleck::blackhole::compute
