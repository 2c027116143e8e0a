#include "matmul/blackhole/grid_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <initializer_list>
#include <map>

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
constexpr uint32_t kUsualStep = 8;
constexpr uint32_t kLongestStep = 32;
/// Adding up the parts takes a command of its own, which fewer or shorter slices do not repay.
constexpr uint32_t kFewestSlices = 4;
constexpr uint32_t kShortestSlice = 64;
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

Words accessors(std::initializer_list<const Tensor*> tensors) {
    Words words;
    for (const Tensor* tensor : tensors) {
        append(words, tensor->accessor_args());
    }
    return words;
}

/// The most rows of cores for a band. A wide C that would fill the grid with single rows of tiles
/// gets half of them: a second band doubles the cores that read B.
uint32_t tallest_band(const Shape& c, uint32_t grid_rows) {
    const uint32_t rows = tiles_of(c[0]);
    const bool is_wide = rows <= grid_rows && tiles_of(c[1]) >= 4 * rows;
    return is_wide ? parts_of(grid_rows, 2) : grid_rows;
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

GridPlan::GridPlan(Session& session, const Matrices& matrices)
    : matrices_(matrices),
      nocs_(session.nocs()),
      down_(tiles_of(matrices.c.shape[0]), tallest_band(matrices.c.shape, nocs_.grid.second)),
      across_(tiles_of(matrices.c.shape[1]), nocs_.grid.second / down_.cores * nocs_.grid.first),
      bands_(parts_of(across_.cores, nocs_.grid.first)),
      band_width_(parts_of(across_.cores, bands_)),
      inner_(tiles_of(matrices.a.shape[1])),
      slices_(choose_slices()),
      step_(choose_step(session.l1().second)) {
    if (inner_ > step_ * agreed::kMostSteps) {
        products::refuse(
            fmt::format("K is {}, but may be {} at most; multiply it in parts, and pass each "
                        "product to the next as add=",
                        matrices.a.shape[1], step_ * agreed::kMostSteps * math::kTileSide));
    }
    if (slices_ > 1) {
        const Shape stacked{size_t{slices_} * down_.length * math::kTileSide, matrices.c.shape[1]};
        parts_ = session.empty(stacked, DType::kFloat32, Layout::kTile);
    }
}

const Tensor& GridPlan::parts() const { return parts_ ? *parts_ : matrices_.c.tensor; }

const TiledMatrix& GridPlan::addend() const { return matrices_.add ? *matrices_.add : matrices_.c; }

std::vector<Buffer> GridPlan::result_buffers() const {
    std::vector buffers{buffer_of(agreed::kSums, DType::kFloat32, down_.block * across_.block),
                        buffer_of(agreed::kAddend, addend().tensor.dtype(), 2 * across_.block),
                        buffer_of(agreed::kOutput, matrices_.c.tensor.dtype(), kOutputPages)};
    if (slices_ > 1) {
        buffers.push_back(buffer_of(agreed::kPartsOut, DType::kFloat32, kOutputPages));
        buffers.push_back(buffer_of(agreed::kPartsIn, DType::kFloat32, slices_));
    }
    return buffers;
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
    // With one tile of C, a step's time is mostly the broadcast's latency, so there are fewer. Four
    // still let the reading and the multiplying overlap.
    const uint32_t wanted = down_.block * across_.block == 1
                                ? std::clamp(inner_ / slices_ / 4, kUsualStep, kLongestStep)
                                : kUsualStep;
    return std::clamp<int64_t>(room / bytes_per_tile_of_k, 1, std::min(inner_, wanted));
}

uint32_t GridPlan::choose_slices() const {
    const uint32_t room = nocs_.grid.second / (down_.cores * bands_);
    const uint32_t slices = std::min(room, inner_ / kShortestSlice);
    return slices < kFewestSlices ? 1 : slices;
}

/// On NoC 0, DRAM's replies spread over the grid's columns; on NoC 1 they queue in DRAM's own two.
/// Writes fare the other way round, so B gets NoC 0 only if it outweighs both A and C.
uint32_t GridPlan::noc_of_a() const {
    return across_.length >= down_.length && inner_ >= 2 * down_.length ? 1 : 0;
}

layout::Area GridPlan::band(uint32_t number) const {
    const uint32_t width = std::min(band_width_, across_.cores - number % bands_ * band_width_);
    return {0, number * down_.cores, number < bands_ * slices_ ? width : 0, down_.cores};
}

bool GridPlan::works(uint32_t core) const {
    return core % nocs_.grid.first < band(core / nocs_.grid.first / down_.cores).columns;
}

layout::Group GridPlan::group() const {
    const uint32_t bands = bands_ * slices_;
    return {0, (bands * down_.cores - 1) * nocs_.grid.first + band(bands - 1).columns};
}

std::vector<CoreArgs> GridPlan::arguments() const {
    // Each mover broadcasts on its own NoC. A multicast cannot cross between the grid's panels, so
    // a row has a sender in each.
    const auto broadcast = [&](uint32_t number, layout::Along along, uint32_t noc, uint32_t buffer,
                               uint32_t side) {
        return layout::broadcast_args(nocs_, group(), band(number), along, noc,
                                      {noc, buffer, agreed::kWindow, side * step_},
                                      /*split_panels=*/true);
    };
    std::vector<std::map<uint32_t, layout::BroadcastWords>> of_a, of_b;
    for (uint32_t number = 0; number < bands_ * slices_; ++number) {
        of_a.push_back(
            broadcast(number, layout::Along::kRow, noc_of_a(), agreed::kBlocksOfA, down_.block));
        of_b.push_back(broadcast(number, layout::Along::kColumn, 1 - noc_of_a(), agreed::kBlocksOfB,
                                 across_.block));
    }

    const auto [columns, rows] = nocs_.grid;
    std::vector<CoreArgs> lists;
    for (uint32_t core = 0; core < columns * rows; ++core) {
        const uint32_t number = core / columns / down_.cores;
        const Words plan =
            words_of({.rows = down_.length,
                      .inner = inner_,
                      .columns = across_.length,
                      .block_rows = down_.block,
                      .block_inner = step_,
                      .block_columns = across_.block,
                      .addend_pitch = addend().shape.size() == 2 ? across_.length : 0,
                      .slices = slices_,
                      .core_row = core / columns % down_.cores,
                      .core_column = number % bands_ * band_width_ + core % columns,
                      .core_slice = number / bands_,
                      .works = works(core)});
        CoreArgs& own = lists.emplace_back(CoreArgs{plan, plan, plan});
        if (works(core)) {
            append(own.reader, of_a[number].at(core));
            append(own.writer, of_b[number].at(core));
        }
    }
    return lists;
}

Program GridPlan::program(Fidelity fidelity) const {
    const auto& [a, b, c, add] = matrices_;
    Program program{.name = "matmul",
                    .kernels = os::installation_prefix() / "kernels" / "matmul",
                    .args = [lists = arguments()](uint32_t core) { return lists[core]; },
                    .compile_args = {{"reader", accessors({&a.tensor, &addend().tensor, &parts()})},
                                     {"writer", accessors({&b.tensor, &c.tensor, &parts()})}},
                    .compute = {.math_fidelity = fidelity,
                                .fp32_dest_acc_en = true,
                                .unpack_to_dest = {agreed::kSums}}};
    program.noc = {{"reader", noc_of_a()}, {"writer", 1 - noc_of_a()}};
    if (slices_ > 1) {
        program.compute.unpack_to_dest.insert(agreed::kPartsIn);
    }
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
                {.handler = agreed::kMultiply,
                 .group = group(),
                 .args = {a.tensor.address(), b.tensor.address(), add ? add->tensor.address() : 0,
                          c.tensor.address(), row, column, parts().address()},
                 .exclusive = true});
        }
    }
    if (slices_ > 1) {
        SUNFLECK_ASSERT(list.size() == 1);  // Slices take the cores that C has left over.
        list.push_back(list.front());
        list.back().handler = agreed::kAddParts;
    }
    return list;
}

}  // namespace sunfleck::grid_matmul
