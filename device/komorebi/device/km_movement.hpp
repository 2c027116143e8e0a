// One source on both data-movement CPUs: streams of blocks, shared out by a pattern.
#pragma once

#include "komorebi/device/km_ask.hpp"
#include "komorebi/device/km_pattern.hpp"
#include "komorebi/device/km_worker.hpp"

#ifndef COMPILE_FOR_TRISC

namespace km {

#ifdef COMPILE_FOR_BRISC
constexpr uint32_t kMover = kMoverA;
#else
constexpr uint32_t kMover = kMoverB;
#endif

constexpr uint32_t kMoveRead = 0;
constexpr uint32_t kMoveWrite = 1;

/// Row r, column c of block b is the tensor's page
/// `first_page + b * block_step + r * row_step + c * column_step`, and page `r * row_pitch + c` of
/// an item of `tiles_per_block` pages. The last block has `last_rows` and `last_columns`.
struct Walk {
    uint32_t first_page;
    uint32_t blocks;
    uint32_t block_step;
    uint32_t rows;
    uint32_t row_step;
    uint32_t columns;
    uint32_t column_step;
    uint32_t row_pitch;
    uint32_t tiles_per_block;
    uint32_t last_rows;
    uint32_t last_columns;

    /// Consecutive pages, in blocks of one row.
    static constexpr Walk run(uint32_t first_page, uint32_t tiles, uint32_t tiles_per_block) {
        const uint32_t size = tiles_per_block;
        const uint32_t blocks = size == 0 || tiles == 0 ? 0 : (tiles - 1) / size + 1;
        const uint32_t last = blocks == 0 ? 0 : tiles - (blocks - 1) * size;
        return {first_page, blocks, size, 1, 0, size, 1, size, size, 1, last};
    }
};

/// `Source` is a TensorAccessor or a km::Tensor.
template <class Source>
struct Stream {
    Stream(uint32_t direction, const Source& tensor, const Walk& walk, uint32_t repetitions,
           const BufferPair& pair, const Pattern& pattern, uint32_t /*port*/ = 0)
        : direction(direction),
          tensor(tensor),
          walk(walk),
          repetitions(repetitions),
          pair(pair),
          pattern(pattern) {}

    Stream(uint32_t direction, const Source& tensor, uint32_t first_page, uint32_t tiles,
           uint32_t tiles_per_block, uint32_t repetitions, const BufferPair& pair,
           const Pattern& pattern, uint32_t port = 0)
        : Stream(direction, tensor, Walk::run(first_page, tiles, tiles_per_block), repetitions,
                 pair, pattern, port) {}

    uint32_t direction;
    Source tensor;
    Walk walk;
    uint32_t repetitions;
    BufferPair pair;
    Pattern pattern;
};

/// What this mover has moved, and in how long.
struct Moved {
    uint32_t tiles = 0;
    uint32_t cycles = 0;
};

namespace detail {

template <class Args>
FORCE_INLINE const TensorAccessor<Args>& accessor_of(const TensorAccessor<Args>& accessor) {
    return accessor;
}
template <uint32_t Offset>
FORCE_INLINE const auto& accessor_of(const Tensor<Offset>& tensor) {
    return tensor.accessor;
}

template <class Args>
FORCE_INLINE const JoinedTensor* joined_tensor(const TensorAccessor<Args>& /*accessor*/) {
    return nullptr;
}

template <uint32_t Offset>
FORCE_INLINE const JoinedTensor* joined_tensor(const Tensor<Offset>& tensor) {
    return joined_tensor(tensor.word);
}

/// This mover's progress through one stream.
template <class Source>
class Cursor {
public:
    explicit Cursor(const Stream<Source>& stream)
        : stream_(stream),
          half_(stream.pair.half(kMover)),
          reads_(stream.direction == kMoveRead),
          left_(uint64_t{stream.walk.blocks} * stream.repetitions) {}

    /// Why the stream cannot be moved; its text is null if it can.
    WaitLabel flaw() {
        const Walk& walk = stream_.walk;
        const Pattern& pattern = stream_.pattern;
        if (!pattern.valid()) {
            return {"the pattern word {} is not valid", pattern.word()};
        }
        if (walk.tiles_per_block == 0) {
            return {"a stream's blocks have no pages"};
        }
        if (pattern.owners == (kMover == kMoverA ? (1U << pattern.length) - 1 : 0)) {
            left_ = 0;
            return {};
        }
        const sunfleck::device::BufferShape buffer = common().buffer_shape(half_);
        page_bytes_ = buffer.page_bytes;
        if (buffer.pages == 0 || buffer.pages % walk.tiles_per_block != 0) {
            return {"buffer {} does not hold a whole number of blocks of {} pages", half_,
                    walk.tiles_per_block};
        }
        if (!fits(walk.rows, walk.columns) || !fits(walk.last_rows, walk.last_columns)) {
            return {"a block's rows overflow its item of {} pages", walk.tiles_per_block};
        }
        skip_to_own_block();
        return {};
    }

    uint32_t half() const { return half_; }
    /// 1 for filling its half, 2 for draining it, 0 if this mover has no block.
    uint32_t use() const { return left_ == 0 ? 0 : reads_ ? 1 : 2; }
    bool done() const { return left_ == 0; }

    FORCE_INLINE bool ready() const {
        const uint32_t pages = stream_.walk.tiles_per_block;
        return left_ != 0 && (reads_ ? cb_pages_reservable_at_back(half_, pages)
                                     : cb_pages_available_at_front(half_, pages));
    }

    /// Waits until `ready`. False if it gave up.
    FORCE_INLINE bool await(const Core& core) const {
        const uint32_t pages = stream_.walk.tiles_per_block;
        return reads_ ? core.reserve(half_, pages) : core.wait_front(half_, pages);
    }

    /// Starts the next block's transfers, and returns their number.
    FORCE_INLINE uint32_t issue() {
        const Walk& walk = stream_.walk;
        const bool last = block_ + 1 == walk.blocks;
        const uint32_t rows = last ? walk.last_rows : walk.rows;
        const uint32_t columns = last ? walk.last_columns : walk.columns;
        const uint32_t item = reads_ ? get_write_ptr(half_) : get_read_ptr(half_);
        const auto accessor = accessor_of(stream_.tensor);
        const auto each_page = [&, step = walk.column_step, bytes = page_bytes_](auto transfer) {
            for (uint32_t row = 0; row < rows; ++row) {
                uint32_t page = walk.first_page + block_ * walk.block_step + row * walk.row_step;
                uint32_t local = item + row * walk.row_pitch * bytes;
                for (const uint32_t end = local + columns * bytes; local != end; local += bytes) {
                    transfer(page, local);
                    page += step;
                }
            }
        };
        if (const JoinedTensor* joined = joined_tensor(stream_.tensor)) {
            each_page([&](uint32_t page, uint32_t local) {
                require_pages(*joined, page, 1);
                const uint64_t remote = page_of(*joined, page);
                const uint32_t size = field_of(joined->page_bytes);
                if (is_far(remote) && size > kLargestFarPage) {
                    sunfleck::device::fail(
                        "crosses-island",
                        {"a page of {} bytes cannot cross to another island; the most is {}", size,
                         kLargestFarPage});
                }
                reads_ ? noc_async_read(remote, local, size) : noc_async_write(local, remote, size);
            });
        } else if (reads_) {
            each_page(
                [&](uint32_t page, uint32_t local) { noc_async_read_page(page, accessor, local); });
        } else {
            each_page([&](uint32_t page, uint32_t local) {
                noc_async_write_page(page, accessor, local);
            });
        }
        issued_ = true;
        return rows * columns;
    }

    /// After the barrier: hands the issued item on.
    FORCE_INLINE void retire() {
        if (issued_) {
            issued_ = false;
            reads_ ? cb_push_back(half_, stream_.walk.tiles_per_block)
                   : cb_pop_front(half_, stream_.walk.tiles_per_block);
            step();
            skip_to_own_block();
        }
    }

private:
    bool fits(uint32_t rows, uint32_t columns) const {
        return rows == 0 || (uint64_t{rows - 1} * stream_.walk.row_pitch + columns <=
                                 stream_.walk.tiles_per_block &&
                             (rows == 1 || columns <= stream_.walk.row_pitch));
    }

    FORCE_INLINE void step() {
        --left_;
        block_ = block_ + 1 == stream_.walk.blocks ? 0 : block_ + 1;
        letter_ = letter_ + 1 == stream_.pattern.length ? 0 : letter_ + 1;
    }

    FORCE_INLINE void skip_to_own_block() {
        while (left_ != 0 && (stream_.pattern.owners >> letter_ & 1) != kMover) {
            step();
        }
    }

    const Stream<Source>& stream_;
    const uint32_t half_;
    const bool reads_;
    bool issued_ = false;
    uint32_t page_bytes_ = 0;
    uint64_t left_;  ///< Blocks of both movers.
    uint32_t block_ = 0;
    uint32_t letter_ = 0;
};

[[gnu::cold]] inline bool refuse_stream(const Core& core, const WaitLabel& why) {
    common().explain_give_up(why);
    return core.give_up(kGaveBadItem, kWhereData);
}

template <class... Sources>
bool check_streams(const Core& core, Cursor<Sources>&... cursors) {
    const WaitLabel flaws[] = {cursors.flaw()...};
    for (const WaitLabel& flaw : flaws) {
        if (flaw.text != nullptr) {
            return refuse_stream(core, flaw);
        }
    }
    const uint32_t halves[] = {cursors.half()...};
    for (const uint32_t half : halves) {
        const uint32_t use = ((cursors.half() == half ? cursors.use() : 0) | ...);
        uint8_t& earlier = control().half_uses[kMover][half % sunfleck::device::kBuffers];
        if (use != 0 && earlier != 0 && earlier != use) {
            return refuse_stream(
                core, {"buffer {} is used in another direction than earlier in this load", half});
        }
        earlier |= use;
    }
    return true;
}

template <class... Sources>
bool move_all(Moved& moved, const Core& core, Cursor<Sources>... cursors) {
    if (!check_streams(core, cursors...)) {
        return false;
    }
    for (uint32_t busy = 0; (busy = ((cursors.done() ? 0 : 1) + ...)) != 0;) {
        if (busy == 1) {
            if (!((cursors.done() || cursors.await(core)) && ...)) {
                return false;
            }
            ((moved.tiles += cursors.done() ? 0 : cursors.issue()), ...);
        } else {
            const uint32_t code = core.poll_for(
                placed({"room or data in the buffers of its streams"}, kWhereMove),
                [&] { return (cursors.ready() || ...); }, core.args().wait_limit);
            if (code != kGaveNone) {
                return core.give_up(code, kWhereData);
            }
            pay(Toll::kTimedWait, busy);  // Each stream has its wait, as one alone has.
            ((moved.tiles += cursors.ready() ? cursors.issue() : 0), ...);
        }
        dataflow().barrier(
            noc_index | sunfleck::device::kReadsLanded | sunfleck::device::kWritesLeft,
            sunfleck::device::kEveryTag);
        (cursors.retire(), ...);
    }
    noc_async_write_barrier();
    return true;
}

}  // namespace detail

/// Moves this mover's blocks of every stream, one block of each at a time. False if it gave up.
template <class... Sources>
bool move(Moved& moved, const Core& core, const Stream<Sources>&... streams) {
    const uint32_t began = wall();
    const bool done = detail::move_all(moved, core, detail::Cursor<Sources>(streams)...);
    moved.cycles += wall() - began;
    return done;
}

template <class... Sources>
bool move(const Core& core, const Stream<Sources>&... streams) {
    Moved moved;
    return move(moved, core, streams...);
}

/// The reader on mover A and the writer on mover B. Its body returns bool.
#ifdef COMPILE_FOR_BRISC
class Movement : public Reader {
public:
    /// Only mover B's result word reaches the host.
    void result(uint32_t /*value*/) {}
#else
class Movement : public Writer {
public:
#endif
    static constexpr uint32_t mover() { return kMover; }

    template <class... Sources>
    bool move(const Stream<Sources>&... streams) const {
        return km::move(*this, streams...);
    }
    template <class... Sources>
    bool move(Moved& moved, const Stream<Sources>&... streams) const {
        return km::move(moved, *this, streams...);
    }
};

}  // namespace km

#endif
