#include "matmul/blackhole/grid_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/assert.hpp"
#include "base/format.hpp"
#include "base/os/files.hpp"
#include "matmul/request.hpp"

namespace sunfleck::grid_matmul {
namespace {

namespace agreed = device::grid_matmul;
using blackhole::TiledMatrix;

/// In tiles. Sums of 14 x 14 leave half of L1 for the operands' blocks.
constexpr uint32_t kLongestSide = 14;
constexpr uint32_t kLongestStep = 8;
constexpr uint32_t kOutputPages = 4;

constexpr uint32_t parts_of(uint64_t length, uint32_t part) { return (length + part - 1) / part; }

uint32_t tiles_of(size_t length) { return parts_of(length, math::kTileSide); }

Buffer buffer_of(uint32_t index, DType format, uint32_t tiles) {
    return {index, format, tile_bytes(format), tiles};
}

template <class Range>
void append(Words& words, const Range& more) {
    words.insert(words.end(), more.begin(), more.end());
}

Words accessors(const TiledMatrix& first, const TiledMatrix& second) {
    Words words = first.tensor.accessor_args();
    append(words, second.tensor.accessor_args());
    return words;
}

Words words_of(const agreed::Plan& plan) {
    const auto words = std::bit_cast<std::array<uint32_t, sizeof plan / sizeof(uint32_t)>>(plan);
    return {words.begin(), words.end()};
}

}  // namespace

Cut::Cut(uint32_t tiles, uint32_t most_cores) : length(tiles) {
    SUNFLECK_ASSERT(tiles > 0 && most_cores > 0);
    const uint32_t commands = parts_of(length, most_cores * kLongestSide);
    const uint32_t per_command = parts_of(length, commands);
    block = parts_of(per_command, most_cores);
    cores = parts_of(per_command, block);
    SUNFLECK_ASSERT_THAT(block, <=, kLongestSide);
    SUNFLECK_ASSERT_THAT(cores, <=, most_cores);
}

GridPlan::GridPlan(const Session& session, const Matrices& matrices)
    : matrices_(matrices),
      nocs_(session.nocs()),
      down_(tiles_of(matrices.c.shape[0]), nocs_.grid.second),
      across_(tiles_of(matrices.c.shape[1]), nocs_.grid.first),
      inner_(tiles_of(matrices.a.shape[1])),
      step_(choose_step(session.l1().second)) {
    if (inner_ > step_ * agreed::kMostSteps) {
        products::refuse(
            fmt::format("K is {}, but may be {} at most; multiply it in parts, and pass each "
                        "product to the next as add=",
                        matrices.a.shape[1], step_ * agreed::kMostSteps * math::kTileSide));
    }
}

const TiledMatrix& GridPlan::addend() const { return matrices_.add ? *matrices_.add : matrices_.c; }

std::vector<Buffer> GridPlan::result_buffers() const {
    return {buffer_of(agreed::kSums, DType::kFloat32, down_.block * across_.block),
            buffer_of(agreed::kAddend, addend().tensor.dtype(), 2 * across_.block),
            buffer_of(agreed::kOutput, matrices_.c.tensor.dtype(), kOutputPages)};
}

/// The longest for which the operands' blocks fit. If none does, the load says what L1 lacks.
uint32_t GridPlan::choose_step(uint32_t l1_bytes) const {
    int64_t room = l1_bytes;
    for (const Buffer& buffer : result_buffers()) {
        room -= int64_t{buffer.pages} * buffer.page_bytes;
    }
    const int64_t bytes_per_tile_of_k =
        agreed::kWindow * (down_.block * tile_bytes(matrices_.a.tensor.dtype()) +
                           across_.block * tile_bytes(matrices_.b.tensor.dtype()));
    return std::clamp<int64_t>(room / bytes_per_tile_of_k, 1, std::min(inner_, kLongestStep));
}

bool GridPlan::works(uint32_t core) const {
    return core / nocs_.grid.first < down_.cores && core % nocs_.grid.first < across_.cores;
}

layout::Group GridPlan::group() const {
    return {0, (down_.cores - 1) * nocs_.grid.first + across_.cores};
}

std::vector<CoreArgs> GridPlan::arguments() const {
    // Each mover broadcasts on its own NoC. A multicast cannot cross between the grid's panels, so
    // a row has a sender in each.
    const auto broadcasts = [&](layout::Along along, uint32_t noc, uint32_t buffer, uint32_t side) {
        return layout::broadcast_args(nocs_, group(), {0, 0, across_.cores, down_.cores}, along,
                                      noc, {noc, buffer, agreed::kWindow, side * step_},
                                      /*split_panels=*/true);
    };
    const auto of_a = broadcasts(layout::Along::kRow, 0, agreed::kBlocksOfA, down_.block);
    const auto of_b = broadcasts(layout::Along::kColumn, 1, agreed::kBlocksOfB, across_.block);

    const auto [columns, rows] = nocs_.grid;
    std::vector<CoreArgs> lists;
    for (uint32_t core = 0; core < columns * rows; ++core) {
        const Words plan =
            words_of({.rows = down_.length,
                      .inner = inner_,
                      .columns = across_.length,
                      .block_rows = down_.block,
                      .block_inner = step_,
                      .block_columns = across_.block,
                      .addend_pitch = addend().shape.size() == 2 ? across_.length : 0,
                      .core_row = core / columns,
                      .core_column = core % columns,
                      .in_rectangle = works(core)});
        CoreArgs& own = lists.emplace_back(CoreArgs{plan, plan, plan});
        if (works(core)) {
            append(own.reader, of_a.at(core));
            append(own.writer, of_b.at(core));
        }
    }
    return lists;
}

Program GridPlan::program(Fidelity fidelity) const {
    const auto& [a, b, c, add] = matrices_;
    Program program{
        .name = "matmul",
        .kernels = os::installation_prefix() / "kernels" / "matmul",
        .args = [lists = arguments()](uint32_t core) { return lists[core]; },
        .compile_args = {{"reader", accessors(a, addend())}, {"writer", accessors(b, c)}},
        .compute = {.math_fidelity = fidelity,
                    .fp32_dest_acc_en = true,
                    .unpack_to_dest = {agreed::kSums}}};
    if (addend().tensor.dtype() == DType::kFloat32) {
        program.compute.unpack_to_dest.insert(agreed::kAddend);  // So that it keeps all its bits.
    }
    std::vector<Buffer> buffers = result_buffers();
    const uint32_t depth = agreed::kWindow * step_;
    buffers.push_back(buffer_of(agreed::kBlocksOfA, a.tensor.dtype(), depth * down_.block));
    buffers.push_back(buffer_of(agreed::kBlocksOfB, b.tensor.dtype(), depth * across_.block));
    program.buffers.assign(buffers.begin(), buffers.end());
    return program;
}

std::vector<Command> GridPlan::commands() const {
    const auto& [a, b, c, add] = matrices_;
    std::vector<Command> list;
    for (uint32_t row = 0; row < down_.length; row += down_.reach()) {
        for (uint32_t column = 0; column < across_.length; column += across_.reach()) {
            list.push_back(
                {.handler = 0U,
                 .group = group(),
                 .args = {a.tensor.address(), b.tensor.address(), add ? add->tensor.address() : 0,
                          c.tensor.address(), row, column},
                 .exclusive = true});
        }
    }
    return list;
}

}  // namespace sunfleck::grid_matmul
