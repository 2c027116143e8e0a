#include "blackhole/compute/backlog.hpp"

#include "blackhole/compute/operations.hpp"

namespace sunfleck::blackhole {
namespace {

// Longer runs use the cache better, but a round's work then lies in too few pieces to share out
// among the workers. Each of these is some tens of microseconds.
constexpr uint32_t kMostFastWork = 72;
constexpr uint32_t kMostExactWork = 24;

/// What the host will touch next, in pieces of math::kPrefetchBytes.
class Upcoming {
public:
    void add(const std::byte* page, math::Format format) {
        for (uint32_t at = 0; at < math::tile_bytes(format) && count_ < pieces_.size();
             at += math::kPrefetchBytes) {
            pieces_[count_++] = page + at;
        }
    }

    void add(const Operand& operand) {
        for (size_t tile = 0; tile < operand.tiles; ++tile) {
            add(operand.first + tile * operand.step, operand.format);
        }
    }

    std::span<const std::byte* const> pieces() const { return {pieces_.data(), count_}; }

private:
    std::array<const std::byte*, 16> pieces_;
    size_t count_ = 0;
};

}  // namespace

void Backlog::add(const OwedProduct& product) {
    if (work_ >= (precision_.fast ? kMostFastWork : kMostExactWork)) {
        work_off();
    }
    entries_.emplace_back(product);
    work_ += product.a.tiles * product.b.tiles;
}

void Backlog::add(const OwedPack& pack) {
    entries_.emplace_back(pack);
    if (++work_ >= 2 * kMostFastWork) {
        work_off();
    }
}

void Backlog::work_off() {
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
        if (const auto* pack = std::get_if<OwedPack>(&*entry)) {
            math::pack(pack->dst, pack->format, pack->options, pack->page);
            continue;
        }
        Upcoming upcoming;
        for (auto next = entry + 1; next != entries_.end(); ++next) {
            if (const auto* product = std::get_if<OwedProduct>(&*next)) {
                upcoming.add(product->b);
                upcoming.add(product->a);
                break;
            }
            upcoming.add(std::get<OwedPack>(*next).page, std::get<OwedPack>(*next).format);
        }
        compute::run_matmul(std::get<OwedProduct>(*entry), precision_, upcoming.pieces());
    }
    entries_.clear();
    work_ = 0;
}

}  // namespace sunfleck::blackhole
