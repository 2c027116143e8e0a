// A small vector of indices, with elementwise arithmetic.
#pragma once

#include "catlass/catlass.hpp"

namespace Catlass {

template <int RANK_, class Index_ = uint32_t, class LongIndex_ = int64_t>
class Coord {
public:
    static constexpr int RANK = RANK_;
    using Index = Index_;
    using LongIndex = LongIndex_;

    constexpr Coord() = default;
    constexpr explicit Coord(Index value) {
        for (Index& index : indices_) {
            index = value;
        }
    }
    template <class Other>
    constexpr Coord(const Other (&values)[RANK_]) {
        for (int i = 0; i < RANK; ++i) {
            indices_[i] = static_cast<Index>(values[i]);
        }
    }

    constexpr Index& operator[](int i) { return indices_[i]; }
    constexpr const Index& operator[](int i) const { return indices_[i]; }
    constexpr Index& At(int i) { return indices_[i]; }
    constexpr const Index& At(int i) const { return indices_[i]; }
    template <int I>
    constexpr Index& At() {
        return indices_[I];
    }
    template <int I>
    constexpr const Index& At() const {
        return indices_[I];
    }

    constexpr Coord operator+(const Coord& other) const {
        return Zip(other, [](Index a, Index b) { return a + b; });
    }
    constexpr Coord operator-(const Coord& other) const {
        return Zip(other, [](Index a, Index b) { return a - b; });
    }
    constexpr Coord operator*(const Coord& other) const {
        return Zip(other, [](Index a, Index b) { return a * b; });
    }
    constexpr Coord operator/(const Coord& other) const {
        return Zip(other, [](Index a, Index b) { return a / b; });
    }
    constexpr Coord operator%(const Coord& other) const {
        return Zip(other, [](Index a, Index b) { return a % b; });
    }
    constexpr Coord& operator+=(const Coord& other) { return *this = *this + other; }
    friend constexpr bool operator==(const Coord&, const Coord&) = default;

    friend constexpr Coord CeilDiv(const Coord& value, const Coord& divisor) {
        return value.Zip(divisor, [](Index a, Index b) { return ::CeilDiv(a, b); });
    }

private:
    template <class Operation>
    constexpr Coord Zip(const Coord& other, Operation operation) const {
        Coord result;
        for (int i = 0; i < RANK; ++i) {
            result[i] = static_cast<Index>(operation(indices_[i], other[i]));
        }
        return result;
    }

    Index indices_[RANK_] = {};
};

template <class First, class... Rest>
constexpr auto MakeCoord(First first, Rest... rest) {
    using Index = std::common_type_t<First, Rest...>;
    const Index values[] = {static_cast<Index>(first), static_cast<Index>(rest)...};
    return Coord<1 + sizeof...(Rest), Index>(values);
}

}  // namespace Catlass
