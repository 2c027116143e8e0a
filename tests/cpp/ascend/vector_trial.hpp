// A vector call with seeded random masks, repeats and strides, and a copy of UB to try it on.
#pragma once

#include <algorithm>
#include <cstring>
#include <random>
#include <set>

#include "card_test.hpp"
#include "math/isa.hpp"

namespace vector_trial {

using namespace AscendC;
using namespace card_test;

constexpr uint32_t kUbBytes = 192 << 10;
/// Each operand has a region of UB to itself: the target, then the sources.
constexpr uint32_t kRegion = 4096;

enum class Way { kCount, kLength, kBits, kKeptLength, kKeptBits, kCounter, kKeptCounter, kEnd };

/// A call's parameters, and what Huawei's reference says that they mean.
struct Trial {
    struct Operand {
        uint32_t offset;
        uint32_t size;
        uint8_t block;
        uint8_t repeat;

        uint32_t address(int r, int lane) const {
            const uint32_t per_block = 32 / size;
            return offset + (r * repeat + lane / per_block * block) * 32 + lane % per_block * size;
        }
        template <class T>
        LocalTensor<T> tensor() const {
            return at<T>(TPosition::VECCALC, offset);
        }
    };

    Trial(std::mt19937& random, uint32_t to_size, uint32_t from_size)
        : lanes(256 / std::max(to_size, from_size)) {
        const auto draw = [&](uint32_t least, uint32_t most) {
            return least + random() % (most - least + 1);
        };
        way = static_cast<Way>(random() % static_cast<int>(Way::kEnd));
        repeats = draw(0, 5);
        length = draw(0, 3) == 0 ? lanes : draw(0, lanes);
        count = draw(0, 5 * lanes);
        for (uint64_t& word : bits) {
            word = uint64_t{random()} << 32 | random();
            word = draw(0, 1) == 0 ? word : UINT64_MAX << draw(0, 63) >> draw(0, 40);
        }
        const bool dense = way == Way::kCount || draw(0, 3) == 0;
        for (uint32_t i = 0; i < 3; ++i) {
            const uint32_t size = i == 0 ? to_size : from_size;
            operands[i] = {i * kRegion + 32 * static_cast<uint32_t>(draw(0, 7)), size,
                           static_cast<uint8_t>(dense ? 1 : draw(i == 0 ? 1 : 0, 4)),
                           static_cast<uint8_t>(dense ? lanes * size / 32 : draw(0, 20))};
        }
    }

    /// (repeat, lane) of each element that works, in order.
    std::vector<std::pair<int, int>> elements() const {
        const bool counts = way == Way::kCount || way == Way::kCounter || way == Way::kKeptCounter;
        const bool by_bits = way == Way::kBits || way == Way::kKeptBits;
        std::vector<std::pair<int, int>> all;
        for (int i = 0; i < (counts ? count : repeats * lanes); ++i) {
            const int lane = i % lanes;
            if (counts || (by_bits ? (bits[lane / 64] >> lane % 64 & 1) != 0 : lane < length)) {
                all.emplace_back(i / lanes, lane);
            }
        }
        return all;
    }

    std::set<uint32_t> bytes_of(int operand) const {
        std::set<uint32_t> bytes;
        for (const auto& [repeat, lane] : elements()) {
            for (uint32_t byte = 0; byte < operands[operand].size; ++byte) {
                bytes.insert(operands[operand].address(repeat, lane) + byte);
            }
        }
        return bytes;
    }

    UnaryRepeatParams unary() const {
        return {operands[0].block, operands[1].block, operands[0].repeat, operands[1].repeat};
    }
    BinaryRepeatParams binary() const {
        return {operands[0].block,  operands[1].block,  operands[2].block,
                operands[0].repeat, operands[1].repeat, operands[2].repeat};
    }

    /// Calls `counted()`, or `masked(isSetMask, mask)`.
    template <class Counted, class Masked>
    void issue(Counted counted, Masked masked) const {
        uint64_t words[2] = {way == Way::kCounter ? count : bits[0],
                             way == Way::kCounter ? 0 : bits[1]};
        way == Way::kCounter || way == Way::kKeptCounter ? SetMaskCount() : SetMaskNorm();
        switch (way) {
            case Way::kCount:
                return counted();
            case Way::kLength:
                return masked(std::true_type(), static_cast<uint64_t>(length));
            case Way::kBits:
            case Way::kCounter:
                return masked(std::true_type(), words);
            case Way::kKeptLength:
                SetVectorMask<half>(length);
                break;
            case Way::kKeptBits:
                SetVectorMask<half>(bits[1], bits[0]);
                break;
            default:
                SetVectorMask<half, MaskMode::COUNTER>(count);
        }
        masked(std::false_type(), MASK_PLACEHOLDER);
    }

    int lanes;
    Way way;
    uint8_t repeats;
    int length;
    int count;
    uint64_t bits[2];
    Operand operands[3];
};

// NOLINTBEGIN(bugprone-macro-parentheses): they take the names of templates and types
#define OF_TENSORS(Name, T)                                                         \
    [](const Trial& t) {                                                            \
        const auto [d, a, b] = t.operands;                                          \
        const LocalTensor<T> x[] = {d.tensor<T>(), a.tensor<T>(), b.tensor<T>()};   \
        t.issue([&] { Name(x[0], x[1], x[2], t.count); },                           \
                [&](auto sets, auto mask) {                                         \
                    Name<T, sets()>(x[0], x[1], x[2], mask, t.repeats, t.binary()); \
                });                                                                 \
    }
/// `argument` is a scalar or a RoundMode.
#define OF_ONE_TENSOR(Name, To, From, argument, ...)                                       \
    [](const Trial& t) {                                                                   \
        const auto d = t.operands[0].tensor<To>();                                         \
        const auto a = t.operands[1].tensor<From>();                                       \
        t.issue([&] { Name(d, a, argument, t.count); },                                    \
                [&](auto sets, auto mask) {                                                \
                    Name<__VA_ARGS__, sets()>(d, a, argument, mask, t.repeats, t.unary()); \
                });                                                                        \
    }
#define WITH_SCALAR(Name, T, scalar) OF_ONE_TENSOR(Name, T, T, T(scalar), T)
#define CAST(To, From) OF_ONE_TENSOR(Cast, To, From, RoundMode::CAST_RINT, To, From)
// NOLINTEND(bugprone-macro-parentheses)

/// The first regions of UB, on the host.
class Image {
public:
    static constexpr uint32_t kBytes = 4 * kRegion;

    template <class T>
    T get(uint32_t address) const {
        T value;
        std::memcpy(static_cast<void*>(&value), &bytes.at(address), sizeof value);
        return value;
    }
    template <class T>
    void put(uint32_t address, T value) {
        std::memcpy(&bytes.at(address), &value, sizeof value);
    }
    /// Fills it with `draw()`, as T.
    template <class T, class Draw>
    static Image of(Draw draw) {
        Image image;
        for (uint32_t address = 0; address < kBytes; address += sizeof(T)) {
            image.put(address, static_cast<T>(draw()));
        }
        return image;
    }

    /// What a vector core makes of it. There must be no finding.
    Image after(const std::function<void()>& calls) const {
        const Gm<uint8_t> gm(kBytes);
        std::memcpy(gm.address(), bytes.data(), kBytes);
        const auto report = sunfleck::ascend::launch(1, {}, [&] {
            if (GetSubBlockIdx() == 0) {
                DataCopy(at<uint8_t>(TPosition::VECIN), gm.tensor(), kBytes);
                drain();
                calls();
                SetMaskNorm();
                SetSaturationFlag<SaturationMode::FLOAT>(false);
                drain();
                DataCopy(gm.tensor(), at<uint8_t>(TPosition::VECOUT), kBytes);
            }
        });
        EXPECT_EQ(report.warnings, std::vector<std::string>());
        return {gm.values()};
    }

    /// The first byte that differs, or -1.
    int64_t difference(const Image& other) const {
        const auto [mine, theirs] = std::mismatch(bytes.begin(), bytes.end(), other.bytes.begin());
        return mine == bytes.end() ? -1 : mine - bytes.begin();
    }

    std::vector<uint8_t> bytes = std::vector<uint8_t>(kBytes);
};

/// The start of a region.
template <class T>
LocalTensor<T> region(uint32_t number) {
    return at<T>(TPosition::VECCALC, number * kRegion);
}

inline void on_each_isa(const std::function<void()>& body) {
    for (const sunfleck::math::Isa isa : sunfleck::math::supported_isas()) {
        SCOPED_TRACE(sunfleck::math::isa_name(isa));
        sunfleck::math::force_isa(isa);
        body();
    }
    sunfleck::math::force_isa(std::nullopt);
}

/// The warnings of one vector core whose UB holds zeros, one after the other.
inline std::string warnings_of(const std::function<void()>& calls) {
    const auto report = sunfleck::ascend::launch(1, {}, [&] {
        if (GetSubBlockIdx() == 0) {
            Duplicate(region<int16_t>(0), 0, Image::kBytes / 2);
            calls();
        }
    });
    std::string text;
    for (const std::string& warning : report.warnings) {
        text += warning;
    }
    return text;
}

}  // namespace vector_trial
