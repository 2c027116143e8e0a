// Has the host fetch the data of a core's next copies to and from GM. It changes no result.
//
// Kernels walk through an allocation in equal steps, but the host cannot see that among the checks
// and the other cores. The lines are asked for a few at each call, so that they arrive meanwhile.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

class Prefetcher {
public:
    /// A copy touches this part of GM.
    void note(const Access& access) {
        size_t index = 0;
        while (index < kStreams && streams_[index].allocation != access.allocation) {
            ++index;
        }
        index = index < kStreams ? index : replaced_++ % kStreams;
        const check::Footprint& at = access.at;
        const int64_t step = at.offset - streams_[index].last_offset;
        const bool is_inside = at.offset + step >= 0 && at.end() + step <= access.allocation->bytes;
        streams_[index] = {access.allocation, at.offset, at.offset + step, 0,
                           at.bytes,          at.count,  at.pitch};
        waiting_ = (waiting_ & ~(1U << index)) | (is_inside ? 1U << index : 0);
    }

    void fetch_some() {
        for (int64_t left = kBytesPerCall; left > 0 && waiting_ != 0;) {
            // In turn, which is usually the order in which they will be needed.
            const unsigned later = waiting_ >> current_ << current_;
            current_ = std::countr_zero(later != 0 ? later : waiting_);
            Stream& stream = streams_[current_];
            const std::byte* run = stream.allocation->data + stream.offset;
            const int64_t end = std::min(stream.done + left, stream.bytes);
            for (int64_t byte = stream.done; byte < end; byte += kHostLineBytes) {
                __builtin_prefetch(run + byte, 0, 2);
            }
            left -= std::max(end - stream.done, kHostLineBytes);
            stream.done = end % stream.bytes;
            if (stream.done == 0) {
                stream.offset += stream.pitch;
                waiting_ &= --stream.runs > 0 ? ~0U : ~(1U << current_);
            }
        }
    }

private:
    static constexpr size_t kStreams = 4;
    static constexpr int64_t kHostLineBytes = 64;
    /// About as many lines as a processor can have on their way.
    static constexpr int64_t kBytesPerCall = 24 * kHostLineBytes;

    struct Stream {
        const Allocation* allocation;
        int64_t last_offset;
        // What is left to ask for: `runs` of `bytes`, from byte `done` of the one at `offset`.
        int64_t offset;
        int64_t done;
        int64_t bytes;
        int64_t runs;
        int64_t pitch;
    };

    std::array<Stream, kStreams> streams_{};
    unsigned waiting_ = 0;  // a bit for each
    unsigned current_ = 0;
    size_t replaced_ = 0;
};

}  // namespace sunfleck::ascend
