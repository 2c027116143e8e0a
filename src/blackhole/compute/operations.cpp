#include "blackhole/compute/operations.hpp"

#include "blackhole/compute/costs.hpp"

namespace sunfleck::blackhole::compute {
namespace {

using device::Mode;
using device::Operation;
namespace costs = compute_costs;

/// The operands of one call, decoded. A call never yields while it uses these, so a worker's cores
/// share one set, which stays in the host's cache.
class Decoder {
public:
    Decoder(const SourceBank& bank, math::DstKind kind) : bank_(bank), kind_(kind) {}

    math::TileSpace& space() { return spaces()[used_++]; }

    math::Source plain(const Operand& operand, uint32_t tile = 0) {
        const std::byte* page = operand.first + size_t{tile} * operand.step;
        if (operand.format == math::Format::kBfloat16 || bank_.bypasses_sources) {
            return {page, bank_.bypasses_sources};
        }
        return math::unpack(operand.format, page, kind_, space());
    }

    math::Source transposed(const Operand& operand, uint32_t tile = 0) {
        const bool faces = (bank_.flags & device::kTransposeFaces) != 0;
        const bool within_faces = (bank_.flags & device::kTransposeWithinFaces) != 0;
        const math::Source source = plain(operand, tile);
        return faces || within_faces ? math::transpose(source, faces, within_faces, space())
                                     : source;
    }

    math::Source repeated(math::Source source) {
        const auto what = static_cast<math::Broadcast>(bank_.mode.broadcast);
        return what == math::Broadcast::kNone
                   ? source
                   : math::broadcast(source, what, bank_.broadcast_row, space());
    }

private:
    /// Enough for the widest block, with each of its columns decoded and then transposed.
    [[gnu::noinline]] static math::TileSpace* spaces() {
        thread_local const std::unique_ptr<math::TileSpace[]> all(
            new math::TileSpace[2 * ComputeEngine::kMostDstTiles + 1]);
        return all.get();
    }

    const SourceBank& bank_;
    math::DstKind kind_;
    uint32_t used_ = 0;
};

// Each of these does its operation and returns how long the card takes over it.

Cycles run_elementwise(const SourceBank& bank, math::DstTile dst, math::Precision precision) {
    Decoder decoder(bank, dst.kind);
    const Mode mode = bank.mode;
    math::Source a;
    math::Source b;
    if (mode.reuse == 0) {
        a = decoder.plain(bank.a);
        b = decoder.repeated(decoder.plain(bank.b));
    } else {
        a = math::to_source(dst, decoder.space());
        b = decoder.plain(mode.reuse == 1 ? bank.b : bank.a);
        if (mode.reuse == 2) {
            std::swap(a, b);
        }
        dst.zero = true;
    }
    const Cycles move = mode.reuse != 0 ? costs::kMoveFromDst : 0;
    if (mode.operation == Operation::kMultiply) {
        math::multiply(a, b, dst, precision);
        return move + precision.phases * costs::kElementwise;
    }
    dst.zero = dst.zero || (bank.flags & device::kAddToDst) == 0;
    math::add(a, b, mode.operation == Operation::kSubtract, dst, precision);
    return move + costs::kElementwise;
}

Cycles run_reduction(const SourceBank& bank, math::DstTile dst, math::Precision precision) {
    Decoder decoder(bank, dst.kind);
    const auto over = static_cast<math::Reduction>(bank.mode.reduction);
    const Cycles transpose = over == math::Reduction::kEachColumn ? 0 : costs::kReduceTranspose;
    const math::Source data = decoder.plain(bank.a);
    if (bank.mode.operation == Operation::kReduceMax) {
        math::reduce_max(data, decoder.plain(bank.b), over, dst);
        return transpose + costs::kReducePhase;
    }
    math::reduce_sum(data, decoder.plain(bank.b), over, dst, precision);
    return transpose + precision.phases * costs::kReducePhase;
}

Cycles run_copy(const SourceBank& bank, math::DstTile dst) {
    Decoder decoder(bank, dst.kind);
    math::copy(decoder.repeated(decoder.transposed(bank.a)), dst);
    return costs::kElementwise;
}

}  // namespace

Cycles run_on_one_tile(const SourceBank& bank, math::DstTile dst, math::Precision precision) {
    if (bank.mode.reduction != 0) {
        return run_reduction(bank, dst, precision);
    }
    return bank.mode.operation >= Operation::kAdd ? run_elementwise(bank, dst, precision)
                                                  : run_copy(bank, dst);
}

void run_matmul(const OwedProduct& product, math::Precision precision,
                std::span<const std::byte* const> upcoming) {
    const SourceBank bank{.a = product.a, .b = product.b, .flags = product.flags};
    Decoder decoder(bank, product.dst.kind);
    math::Source sources[ComputeEngine::kMostDstTiles + 1];
    const std::span rows(sources, bank.b.tiles);
    const std::span columns(sources + rows.size(), bank.a.tiles);
    for (uint32_t row = 0; row < rows.size(); ++row) {
        rows[row] = decoder.plain(bank.b, row);
    }
    for (uint32_t column = 0; column < columns.size(); ++column) {
        columns[column] = decoder.transposed(bank.a, column);
    }
    math::DstTile block[ComputeEngine::kMostDstTiles];
    for (size_t tile = 0; tile < rows.size() * columns.size(); ++tile) {
        block[tile] = {product.dst.cells + tile * product.dst.bytes(), product.dst.kind,
                       (product.written >> tile & 1) == 0};
    }
    math::matmul(rows, columns, block, precision, upcoming);
}

}  // namespace sunfleck::blackhole::compute
