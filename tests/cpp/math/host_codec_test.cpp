#include "math/host_codec.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "math/every_isa.hpp"

namespace sunfleck::math {
namespace {

constexpr size_t kHostStride = 37;

TEST(Format, NamesGoBothWays) {
    for (const Format format : kFormats) {
        EXPECT_EQ(format_named(format_name(format)), format);
        EXPECT_EQ(format_numbered(static_cast<uint32_t>(format)), format);
    }
    EXPECT_EQ(format_named("bfloat8_b"), Format::kBfp8b);
    EXPECT_EQ(format_named("float64"), std::nullopt);
    EXPECT_EQ(tile_bytes(Format::kBfp8b), 1088U);
    EXPECT_EQ(tile_bytes(Format::kBfp4b), 576U);
}

TEST(Format, HalvesRoundTripAndTiesGoToEven) {
    for (uint16_t bits = 0; bits < 0x7C00; ++bits) {
        const int field = bits >> 10;
        const float value =
            std::ldexp((bits & 1023) + (field > 0 ? 1024 : 0), std::max(field, 1) - 25);
        ASSERT_EQ(half_value(bits), value);
        ASSERT_EQ(half_bits(-value), bits | 0x8000);
        const float next = bits == 0x7BFF ? 65536.0F : half_value(bits + 1);
        ASSERT_EQ(half_bits((value + next) / 2), bits + bits % 2);
    }
    EXPECT_TRUE(std::isnan(half_value(half_bits(NAN))));
    EXPECT_EQ(bf16_bits(1.00390625F), 0x3F80);
    EXPECT_EQ(bf16_bits(1.01171875F), 0x3F82);
    EXPECT_EQ(bf16_bits(-NAN), 0x7FC0);
}

TEST(HostCodec, RowsAgreeWithTheScalarConversions) {
    std::mt19937 random(1);
    std::vector<float> values(4099);
    for (float& value : values) {
        value = std::bit_cast<float>(static_cast<uint32_t>(random() & ~(random() % 2 * 0xFFFU)));
    }
    on_every_isa([&] {
        for (const Format format : {Format::kBfloat16, Format::kFloat16}) {
            const bool half = format == Format::kFloat16;
            std::vector<uint16_t> stored(values.size());
            std::vector<uint32_t> back(values.size());
            auto* bytes = reinterpret_cast<std::byte*>(stored.data());
            encode_row(format, values.data(), values.size(), bytes);
            decode_row(format, bytes, values.size(), back.data());
            for (size_t i = 0; i < values.size(); ++i) {
                ASSERT_EQ(stored[i], (half ? half_bits : bf16_bits)(values[i]));
                ASSERT_EQ(back[i],
                          std::bit_cast<uint32_t>((half ? half_value : bf16_value)(stored[i])));
            }
        }
    });
    EXPECT_THROW(encode_row(Format::kBfp8b, values.data(), 16, nullptr), std::invalid_argument);
}

TEST(HostCodec, TilesAreStoredFaceByFace) {
    std::mt19937 random(2);
    std::vector<std::byte> values(kTileSide * kHostStride * 4);
    std::generate(values.begin(), values.end(), [&] { return std::byte(random() % 64); });
    on_every_isa([&] {
        for (const Format format : kFormats) {
            const size_t size = element_bytes(format);
            if (size == 0) {
                continue;
            }
            std::vector<std::byte> page(tile_bytes(format)), back(values.size());
            encode_tile(format, values.data(), kHostStride, page.data());
            decode_tile(format, page.data(), back.data(), kHostStride);
            for (uint32_t i = 0; i < kTileElements; ++i) {
                const size_t row = i / 512 * 16 + i % 256 / 16, column = i / 256 % 2 * 16 + i % 16;
                const size_t at = (row * kHostStride + column) * value_bytes(format);
                std::byte stored[4], decoded[4];
                encode_row(format, &values[at], 1, stored);
                decode_row(format, stored, 1, decoded);
                ASSERT_EQ(std::memcmp(stored, &page[i * size], size), 0);
                ASSERT_EQ(std::memcmp(decoded, &back[at], value_bytes(format)), 0);
            }
        }
    });
}

TEST(HostCodec, BlockFloatsRoundToTheirRowsLargestExponent) {
    std::mt19937 random(3);
    std::vector<float> values(kTileElements), back(kTileElements);
    for (float& value : values) {
        value = std::ldexp(static_cast<int>(random() % 1024) - 512, static_cast<int>(random() % 9));
    }
    on_every_isa([&] {
        for (const auto& [format, bits] : {std::pair{Format::kBfp8b, 7}, {Format::kBfp4b, 3}}) {
            std::vector<std::byte> page(tile_bytes(format));
            encode_tile(format, values.data(), kTileSide, page.data());
            decode_tile(format, page.data(), back.data(), kTileSide);
            for (uint32_t i = 0; i < kTileElements; ++i) {
                float largest = 0;
                for (uint32_t j = i / 16 * 16; j < i / 16 * 16 + 16; ++j) {
                    largest = std::max(largest, std::abs(values[j]));
                }
                const float step = std::ldexp(1.0F, std::ilogb(largest) + 1 - bits);
                const float limit = (1 << bits) - 1;
                ASSERT_EQ(back[i],
                          std::clamp(std::nearbyint(values[i] / step), -limit, limit) * step);
            }
        }
    });
}

}  // namespace
}  // namespace sunfleck::math
