// What the kernels share: cutting a product into blocks, and calling a BlockMmad in the way that
// its policy wants. This is why any kernel works with any policy.
#pragma once

#include "catlass/arch/platform.hpp"
#include "catlass/detail/callback.hpp"
#include "catlass/gemm/block/block_mmad_fwd.hpp"

namespace Catlass::detail {

template <class Block>
concept TakesBias = !std::is_void_v<typename Block::ElementBias>;

template <class Block>
struct BiasElement {
    using Type = uint8_t;
};
template <TakesBias Block>
struct BiasElement<Block> {
    using Type = typename Block::ElementBias;
};

/// The extent of a block of C. A BlockMmad with `FitTile` may choose less than its L1 tile.
template <class Block>
constexpr MatrixCoord TileOf(const GemmCoord& problem, uint32_t cores) {
    if constexpr (requires { Block::FitTile(problem, cores); }) {
        return Block::FitTile(problem, cores);
    } else {
        return {Block::L1TileShape::M, Block::L1TileShape::N};
    }
}

/// A product, or a part of one. The tensors point at its origin; the strides are the whole's.
template <class Block>
struct Product {
    GemmCoord shape;
    AscendC::GlobalTensor<typename Block::ElementA> a;
    typename Block::LayoutA layoutA;
    AscendC::GlobalTensor<typename Block::ElementB> b;
    typename Block::LayoutB layoutB;
    AscendC::GlobalTensor<typename Block::ElementC> c;
    typename Block::LayoutC layoutC;
    AscendC::GlobalTensor<typename BiasElement<Block>::Type> bias;  ///< null: none
    /// Stream-K: unless null, the tile of the workspace that takes the result.
    AscendC::GlobalTensor<typename Block::ElementAccumulator> partial = {};

    /// Only the part that starts K keeps the bias.
    Product Part(const GemmCoord& origin, const GemmCoord& extent) const {
        Product part = *this;
        part.shape = extent;
        part.a = a[layoutA.GetOffset(origin.GetCoordMK())];
        part.b = b[layoutB.GetOffset(origin.GetCoordKN())];
        part.c = c[layoutC.GetOffset(origin.GetCoordMN())];
        part.bias =
            origin.k() == 0 && bias.GetPhyAddr() != nullptr ? bias[origin.n()] : decltype(bias){};
        return part;
    }
};

/// The Params of a kernel for one product, and the base of the others'.
template <class Block>
struct ProductParams {
    using LayoutA = typename Block::LayoutA;
    using LayoutB = typename Block::LayoutB;
    using LayoutC = typename Block::LayoutC;

    GemmCoord problemShape;
    GM_ADDR ptrA = nullptr;
    LayoutA layoutA;
    GM_ADDR ptrB = nullptr;
    LayoutB layoutB;
    GM_ADDR ptrC = nullptr;
    LayoutC layoutC;
    GM_ADDR ptrBias = nullptr;

    ProductParams() = default;
    ProductParams(const GemmCoord& shape, GM_ADDR a, const LayoutA& ofA, GM_ADDR b,
                  const LayoutB& ofB, GM_ADDR c, const LayoutC& ofC, GM_ADDR bias = nullptr)
        : problemShape(shape),
          ptrA(a),
          layoutA(ofA),
          ptrB(b),
          layoutB(ofB),
          ptrC(c),
          layoutC(ofC),
          ptrBias(bias) {}

    /// Matrices with no gaps.
    static ProductParams Dense(const GemmCoord& shape, GM_ADDR a, GM_ADDR b, GM_ADDR c,
                               GM_ADDR bias = nullptr) {
        return {shape,
                a,
                LayoutA::template MakeLayout<typename Block::ElementA>(shape.m(), shape.k()),
                b,
                LayoutB::template MakeLayout<typename Block::ElementB>(shape.k(), shape.n()),
                c,
                LayoutC::template MakeLayout<typename Block::ElementC>(shape.m(), shape.n()),
                bias};
    }

    Product<Block> Whole() const {
        return {problemShape, GlobalView<typename Block::ElementA>(ptrA),
                layoutA,      GlobalView<typename Block::ElementB>(ptrB),
                layoutB,      GlobalView<typename Block::ElementC>(ptrC),
                layoutC,      GlobalView<typename BiasElement<Block>::Type>(ptrBias)};
    }
};

/// The aliases that every kernel exports, and the answers of one that needs no workspace.
template <class BlockMmad_, class BlockEpilogue_, class BlockScheduler_>
struct KernelBase {
    using BlockMmad = BlockMmad_;
    using BlockEpilogue = BlockEpilogue_;
    using BlockScheduler = BlockScheduler_;
    using ArchTag = typename BlockMmad::ArchTag;
    using L1TileShape = typename BlockMmad::L1TileShape;
    using ElementA = typename BlockMmad::ElementA;
    using LayoutA = typename BlockMmad::LayoutA;
    using ElementB = typename BlockMmad::ElementB;
    using LayoutB = typename BlockMmad::LayoutB;
    using ElementC = typename BlockMmad::ElementC;
    using LayoutC = typename BlockMmad::LayoutC;
    using ElementAccumulator = typename BlockMmad::ElementAccumulator;

    template <class Arguments>
    static bool CanImplement(const Arguments& /*args*/) {
        return true;
    }
    template <class Arguments>
    static size_t GetWorkspaceSize(const Arguments& /*args*/) {
        return 0;
    }
};

/// One core's BlockMmad. All that was submitted is stored, and the core drained, by `Finish`.
template <class Block>
class BlockRunner {
public:
    using Platform = Arch::Platform<typename Block::ArchTag>;
    using Task = Product<Block>;

    /// The two are called before and after each block's store is issued.
    explicit BlockRunner(Callback before = {}, Callback after = {})
        : block_(resource_), before_(before), after_(after) {}

    /// Submits this core's share of the tiles of a product. The round robin over the cores goes on
    /// from one product to the next; `products` of them are expected to share the cores.
    template <class Scheduler>
    void Deal(const Task& whole, uint32_t products = 1) {
        const uint32_t cores = Platform::CoreCount();
        const MatrixCoord tile = TileOf<Block>(whole.shape, CeilDiv(cores, products));
        Scheduler scheduler(whole.shape, tile);
        const uint32_t tasks = scheduler.GetCoreLoops();
        const uint32_t first = (Platform::CoreIndex() + cores - nextCore_) % cores;
        for (uint32_t task = first; task < tasks; task += cores) {
            const GemmCoord coord = scheduler.GetBlockCoord(task);
            Submit(whole.Part({coord.m() * tile.row(), coord.n() * tile.column(), 0},
                              scheduler.GetActualBlockShape(coord)));
        }
        nextCore_ = (nextCore_ + tasks) % cores;
    }

    void Submit(const Task& task) {
        if constexpr (PRELOADS || STREAMS) {
            if (holding_) {
                // A call describes the next block by its tensors alone, so the strides must agree.
                const bool alike = task.layoutA.stride() == held_.layoutA.stride() &&
                                   task.layoutB.stride() == held_.layoutB.stride();
                CallWithNext(held_, alike ? &task : nullptr);
            }
        } else {
            Call(task);
        }
        held_ = task;
        holding_ = true;
    }

    void Finish() {
        if constexpr (PRELOADS || STREAMS) {
            if (holding_) {
                CallWithNext(held_, nullptr);
            }
        }
        if constexpr (requires { block_.SynchronizeBlock(); }) {
            block_.SynchronizeBlock();
        }
        holding_ = false;
        Platform::Drain();
    }

private:
    using Partial = decltype(Task::partial);

    template <class... Rest>
    static constexpr bool ACCEPTS = requires(Block& block, const Task& t, Rest... rest) {
        block(t.a, t.layoutA, t.b, t.layoutB, t.c, t.layoutC, rest...);
    };
    using A = decltype(Task::a);
    using B = decltype(Task::b);
    static constexpr bool PRELOADS = ACCEPTS<A, B, GemmCoord, GemmCoord, bool, bool>;

public:
    static constexpr bool STREAMS =
        ACCEPTS<Partial, layout::RowMajor, A, B, GemmCoord, GemmCoord, bool, bool, bool>;

private:
    template <class... Rest>
    void Invoke(const Task& t, const Rest&... rest) {
        if constexpr (TakesBias<Block> && requires { block_.SetBias(t.bias); }) {
            block_.SetBias(t.bias);
        }
        if constexpr (ACCEPTS<Rest..., Callback, Callback>) {
            block_(t.a, t.layoutA, t.b, t.layoutB, t.c, t.layoutC, rest..., before_, after_);
        } else {
            before_();
            block_(t.a, t.layoutA, t.b, t.layoutB, t.c, t.layoutC, rest...);
            after_();
        }
    }

    void Call(const Task& task) {
        if constexpr (ACCEPTS<decltype(Task::bias), GemmCoord>) {
            Invoke(task, task.bias, task.shape);
        } else if constexpr (ACCEPTS<GemmCoord, bool>) {
            const bool sameA = holding_ && task.a.GetPhyAddr() == held_.a.GetPhyAddr() &&
                               task.layoutA.stride() == held_.layoutA.stride() &&
                               task.shape.GetCoordMK() == held_.shape.GetCoordMK();
            Invoke(task, task.shape, !sameA);
        } else {
            Invoke(task, task.shape);
        }
    }

    void CallWithNext(const Task& task, const Task* next) {
        const Task& ahead = next != nullptr ? *next : task;
        const GemmCoord nextShape = next != nullptr ? next->shape : GemmCoord{};
        if constexpr (STREAMS) {
            Invoke(task, task.partial,
                   layout::RowMajor(Block::L1TileShape::M, Block::L1TileShape::N), ahead.a, ahead.b,
                   task.shape, nextShape, !fetchedAhead_, next != nullptr,
                   task.partial.GetPhyAddr() != nullptr);
        } else {
            Invoke(task, ahead.a, ahead.b, task.shape, nextShape, !fetchedAhead_, next != nullptr);
        }
        fetchedAhead_ = next != nullptr;
    }

    Arch::Resource<typename Block::ArchTag> resource_;
    Block block_;
    Callback before_;
    Callback after_;
    Task held_;  // the task submitted last
    bool holding_ = false;
    bool fetchedAhead_ = false;
    uint32_t nextCore_ = 0;
};

}  // namespace Catlass::detail
