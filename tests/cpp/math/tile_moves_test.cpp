#include <cmath>

#include "math/every_isa.hpp"
#include "math/scalar_card.hpp"
#include "math/test_tiles.hpp"

namespace sunfleck::math {
namespace {

template <class Element>
Element element_at(const TileSpace& page, uint32_t row_major_index) {
    Element value;
    std::memcpy(&value, page.bytes + face_order(row_major_index) * sizeof value, sizeof value);
    return value;
}

TileSpace random_page(std::mt19937& random) {
    TileSpace page;
    for (std::byte& byte : page.bytes) {
        byte = static_cast<std::byte>(random() % 8 == 0 ? 0x80 : random());
    }
    return page;
}

/// The sign and magnitude of element i of a block-float page, on the scale of bfp8_b.
uint8_t block_code(Format format, const TileSpace& page, uint32_t i) {
    const auto byte = static_cast<uint8_t>(page.bytes[64 + (format == Format::kBfp8b ? i : i / 2)]);
    return format == Format::kBfp8b ? byte : i % 2 == 0 ? byte << 4 : byte & 0xF0;
}

TEST(Unpack, FloatsAreTruncatedToTheSourceRegisters) {
    std::mt19937 random(12);
    const TileSpace page = random_page(random);
    on_every_isa([&] {
        TileSpace space;
        const auto read = [&](Format format, DstKind kind) {
            return Cells::read(unpack(format, page.bytes, kind, space));
        };
        const Matrix tf32 = read(Format::kFloat32, DstKind::kFloat32);
        const Matrix bf16 = read(Format::kFloat32, DstKind::kBfloat16);
        const Matrix half = read(Format::kFloat16, DstKind::kFloat16);
        for (uint32_t i = 0; i < kTileElements; ++i) {
            ASSERT_EQ(tf32[i], element_at<uint32_t>(page, i) >> 13 << 13);
            ASSERT_EQ(bf16[i], element_at<uint32_t>(page, i) >> 16 << 16);
            const auto bits = element_at<uint16_t>(page, i);
            const int exponent = bits >> 10 & 31;
            const float magnitude =
                exponent == 0 ? 0 : std::ldexp(1024 + bits % 1024, exponent - 25);
            ASSERT_EQ(as_float(half[i]), bits >> 15 != 0 ? -magnitude : magnitude);
        }
    });
}

TEST(Unpack, BlockFloatsArriveExactly) {
    std::mt19937 random(13);
    TileSpace page = random_page(random);
    std::replace(page.bytes, page.bytes + 64, std::byte{255}, std::byte{3});
    on_every_isa([&] {
        for (const Format format : {Format::kBfp8b, Format::kBfp4b}) {
            TileSpace space;
            const Matrix tile = Cells::read(unpack(format, page.bytes, DstKind::kBfloat16, space));
            for (uint32_t i = 0; i < kTileElements; ++i) {
                const uint8_t code = block_code(format, page, face_order(i));
                const int exponent = static_cast<int>(page.bytes[face_order(i) / 16]);
                float magnitude = code == 128 ? INFINITY : std::ldexp(code % 128, exponent - 133);
                magnitude = magnitude < 0x1p-126F ? 0 : magnitude;
                ASSERT_EQ(as_float(tile[i]), code >= 128 ? -magnitude : magnitude);
            }
        }
    });
}

TEST(Unpack, TransposesAndBroadcastsMoveTheRightCells) {
    std::mt19937 random(14);
    for (const bool wide : {false, true}) {
        const Matrix x = random_matrix(random, wide ? 10 : 7, 100, 150);
        const Cells cells(x, wide);
        const Source tile = cells.source();
        const auto expect = [&](Source result, auto from) {
            const Matrix moved = Cells::read(result);
            for (uint32_t i = 0; i < kTileElements; ++i) {
                ASSERT_EQ(moved[i], x[from(i / 32, i % 32)]);
            }
        };
        on_every_isa([&] {
            TileSpace space;
            expect(transpose(tile, true, true, space), [](int r, int c) { return c * 32 + r; });
            expect(transpose(tile, true, false, space),
                   [](int r, int c) { return (c / 16 * 16 + r % 16) * 32 + r / 16 * 16 + c % 16; });
            expect(broadcast(tile, Broadcast::kRow, 19, space),
                   [](int, int c) { return 19 * 32 + c; });
            expect(broadcast(tile, Broadcast::kColumn, 0, space),
                   [](int r, int) { return r * 32; });
            expect(broadcast(tile, Broadcast::kScalar, 0, space), [](int, int) { return 0; });
        });
    }
}

TEST(Pack, FloatsFollowTheScalarRules) {
    std::mt19937 random(15);
    for (const auto& [lowest, highest] : {std::pair{0, 255}, {120, 130}, {0, 4}, {250, 255}}) {
        for (const bool wide : {false, true}) {
            const Matrix x = random_matrix(random, wide ? 23 : 7, lowest, highest);
            Cells cells(x, wide);
            const DstTile dst = cells.dst(wide ? DstKind::kFloat32 : DstKind::kBfloat16);
            on_every_isa([&] {
                TileSpace bf16, f32, bfp8, bfp4;
                const PackOptions options{.precise = random() % 2 == 0};
                pack(dst, Format::kBfloat16, options, bf16.bytes);
                pack(dst, Format::kFloat32, options, f32.bytes);
                pack(dst, Format::kBfp8b, options, bfp8.bytes);
                pack(dst, Format::kBfp4b, options, bfp4.bytes);
                uint8_t codes[16];
                for (uint32_t i = 0; i < kTileElements; ++i) {
                    const uint32_t top = scalar_card::pack_bfloat16(x[i]);
                    ASSERT_EQ(element_at<uint16_t>(bf16, i), top);
                    ASSERT_EQ(element_at<uint32_t>(f32, i), wide ? x[i] : top << 16);
                    if (i % 16 == 0) {
                        const std::byte shared{static_cast<uint8_t>(
                            scalar_card::pack_bfp8(&x[i], options.precise, codes))};
                        ASSERT_EQ(bfp8.bytes[face_order(i) / 16], shared);
                        ASSERT_EQ(bfp4.bytes[face_order(i) / 16], shared);
                    }
                    const uint8_t code = codes[i % 16];
                    ASSERT_EQ(block_code(Format::kBfp8b, bfp8, face_order(i)), code);
                    ASSERT_EQ(block_code(Format::kBfp4b, bfp4, face_order(i)),
                              (code & 0x70) != 0 ? code & 0xF0 : 0);
                }
            });
        }
    }
}

TEST(Pack, AccumulationRoundsTwiceAndReluActsBetween) {
    std::mt19937 random(16);
    const Matrix x = random_matrix(random, 23, 120, 130), old = random_matrix(random, 7, 120, 130);
    Cells cells(x, true);
    on_every_isa([&] {
        Cells page(old, false);
        pack(cells.dst(DstKind::kFloat32), Format::kBfloat16,
             {.accumulate = true, .relu = Relu::kMaxThreshold, .relu_threshold = 2},
             page.dst(DstKind::kBfloat16).cells);
        const Matrix result = page.matrix();
        for (uint32_t i = 0; i < kTileElements; ++i) {
            const float packed =
                std::clamp(bf16_value(scalar_card::pack_bfloat16(x[i])), 0.0F, 2.0F);
            ASSERT_EQ(as_float(result[i]), bf16_value(bf16_bits(as_float(old[i]) + packed)));
        }
    });
}

}  // namespace
}  // namespace sunfleck::math
