#include "ascend/compute/moves.hpp"

#include <algorithm>
#include <cstring>

#include "ascend/compute/cube.hpp"

namespace sunfleck::ascend {
namespace {

void transpose_bytes(std::byte* to, const std::byte* from, int64_t fractal_pitch) {
    for (int64_t j = 0; j < kUnitBytes; ++j) {
        std::byte* line = to + j / kFractalRows * fractal_pitch + j % kFractalRows * kUnitBytes;
        for (int64_t i = 0; i < kUnitBytes; ++i) {
            line[i] = from[i * kUnitBytes + j];
        }
    }
}

void transpose_nibbles(std::byte* to, const std::byte* from, int64_t fractal_pitch,
                       bool whole_bytes) {
    for (int64_t j = 0; j < 2 * kUnitBytes; ++j) {
        std::byte* line = to + j / kFractalRows * fractal_pitch + j % kFractalRows * kUnitBytes;
        for (int64_t i = 0; i < kUnitBytes; ++i) {
            const std::byte low = from[2 * i * kUnitBytes + j / 2];
            const std::byte high = from[(2 * i + 1) * kUnitBytes + j / 2];
            const int64_t shift = j % 2 * 4;
            line[i] = whole_bytes ? std::max(low, high)
                                  : (low >> shift & std::byte{15}) | high >> shift << 4;
        }
    }
}

void transpose_words(std::byte* to, const std::byte* from, int64_t fractal_pitch) {
    for (int64_t i = 0; i < kFractalRows; ++i) {
        for (int64_t j = 0; j < kFractalRows; ++j) {
            std::memcpy(to + i / 8 * fractal_pitch + j * kUnitBytes + i % 8 * 4,
                        from + j / 8 * kFractalBytes + i * kUnitBytes + j % 8 * 4, 4);
        }
    }
}

/// In both transposing forms a line of the target runs down a column of the source.
template <int64_t kSize>
void transpose_window(const LoadWindow& window, std::byte* to, const std::byte* from) {
    constexpr int64_t kC0 = kUnitBytes / kSize;
    const bool nz = window.form == LoadWindow::Form::kNz;
    const int64_t row_pitch = kFractalBytes * (nz ? divide_up(window.columns, kFractalRows) : 1);
    const int64_t column_pitch = kFractalBytes * (nz ? 1 : divide_up(window.rows, kC0));
    for (int64_t j = 0; j < window.columns; ++j) {
        std::byte* line = to + j / kFractalRows * column_pitch + j % kFractalRows * kUnitBytes;
        const std::byte* column = from + j / kC0 * window.strip_pitch + j % kC0 * kSize;
        for (uint64_t i = 0; i < static_cast<uint64_t>(window.rows); ++i) {
            std::memcpy(line + i / kC0 * row_pitch + i % kC0 * kSize, column + i * kUnitBytes,
                        kSize);
        }
    }
}

}  // namespace

void pack(std::byte* packed, const std::byte* from, const Strides& operand, int64_t repeat,
          LaneMask lanes) {
    for_each_piece(operand, repeat, lanes, [&](int64_t at, int64_t /*byte*/, int64_t bytes) {
        packed = std::copy_n(from + at, bytes, packed);
    });
}

void unpack(std::byte* to, const std::byte* packed, const Strides& operand, int64_t repeat,
            LaneMask lanes) {
    for_each_piece(operand, repeat, lanes, [&](int64_t at, int64_t /*byte*/, int64_t bytes) {
        std::copy_n(packed, bytes, to + at);
        packed += bytes;
    });
}

uint64_t repeated(Type type, uint64_t bits) {
    for (int64_t width = 8 * size_of(type); width < 64; width *= 2) {
        bits = (bits & ((uint64_t{1} << width) - 1)) | bits << width;
    }
    return bits;
}

void fill(std::byte* to, int64_t bytes, uint64_t pattern) {
    int64_t at = 0;
    for (; at + 8 <= bytes; at += 8) {
        std::memcpy(to + at, &pattern, 8);
    }
    std::memcpy(to + at, &pattern, bytes - at);
}

void move(const CopyRows& copy, std::byte* to, const std::byte* from, uint64_t pattern) {
    to += copy.to;
    from += copy.from;
    const int64_t units = copy.bytes / kUnitBytes;
    const int64_t rest = copy.bytes % kUnitBytes;
    const int64_t done =
        copy.unit_pitch == kUnitBytes ? 0 : active_cube_kernels().scatter_bands(copy, to, from);
    for (int64_t row = done; row < copy.rows; ++row) {
        std::byte* target = to + row * copy.to_pitch;
        const std::byte* source = from + row * copy.from_pitch;
        if (copy.unit_pitch == kUnitBytes) {
            std::memmove(target, source, units * kUnitBytes);
        }
        for (int64_t unit = 0; copy.unit_pitch != kUnitBytes && unit < units; ++unit) {
            std::memcpy(target + unit * copy.unit_pitch, source + unit * kUnitBytes, kUnitBytes);
        }
    }
    for (int64_t row = 0; rest != 0 && row < copy.rows; ++row) {
        std::byte* last = to + row * copy.to_pitch + units * copy.unit_pitch;
        fill(last, copy.tail == CopyRows::Tail::kKept ? 0 : kUnitBytes, pattern);
        std::memmove(last, from + row * copy.from_pitch + units * kUnitBytes, rest);
    }
}

void move(const PadRows& pad, std::byte* to, const std::byte* from, uint64_t pattern) {
    const CopyRows& rows = pad.rows;
    for (int64_t row = 0; row < rows.rows; ++row) {
        std::byte* target = to + rows.to + row * rows.to_pitch;
        const std::byte* source = from + rows.from + row * rows.from_pitch;
        const int64_t end = pad.lead + rows.bytes;
        fill(target, pad.lead, pattern);
        std::memcpy(target + pad.lead, source, rows.bytes);
        fill(target + end, pad.width - end, pattern);
        for (int64_t at = end; pad.padding == PadRows::Padding::kFirstElement && at < pad.width;
             at += pad.element_bytes) {
            std::memcpy(target + at, source, pad.element_bytes);
        }
    }
}

void move(const TransposeSquares& squares, std::byte* to, const std::byte* from, bool whole_bytes) {
    const auto transpose_fractal = active_cube_kernels().transpose_fractal;
    for (int64_t repeat = 0; repeat < squares.repeats; ++repeat) {
        std::byte* target = to + squares.to + repeat * squares.to_pitch;
        const std::byte* source = from + squares.from + repeat * squares.from_pitch;
        switch (facts(squares.type).bits) {
            case 4:
                transpose_nibbles(target, source, squares.fractal_pitch, whole_bytes);
                break;
            case 8:
                transpose_bytes(target, source, squares.fractal_pitch);
                break;
            case 16:
                transpose_fractal(target, source);
                break;
            default:
                transpose_words(target, source, squares.fractal_pitch);
        }
    }
}

void move(const LoadWindow& window, std::byte* to, const std::byte* from) {
    to += window.to;
    from += window.from;
    if (window.form != LoadWindow::Form::kZz) {
        (size_of(window.type) == 2 ? transpose_window<2> : transpose_window<4>)(window, to, from);
        return;
    }
    const int64_t strips = divide_up(window.columns, c0_of(window.type));
    for (int64_t row = 0; row < window.rows; row += kFractalRows) {
        for (int64_t strip = 0; strip < strips; ++strip, to += kFractalBytes) {
            std::memcpy(to, from + strip * window.strip_pitch + row * kUnitBytes,
                        std::min(kFractalRows, window.rows - row) * kUnitBytes);
        }
    }
}

// A row holds, for each plane, the pixel under each tap of the filter. The last plane may have
// fewer channels, and its pixels are then packed, both in the image and in the row.
void move(const ImageToColumns& load, std::byte* to, const std::byte* from, uint64_t pattern,
          std::vector<std::byte>& scratch) {
    LoadWindow window = load.window;
    const int64_t strips = divide_up(window.columns, c0_of(window.type));
    const int64_t taps = int64_t{load.down.filter} * load.across.filter;
    const int64_t whole_planes = load.pixel_bytes / kUnitBytes;
    const int64_t strip_pitch = window.rows * kUnitBytes;
    scratch.resize(strips * strip_pitch);
    fill(scratch.data(), strips * strip_pitch, pattern);
    for (int64_t byte = 0; byte < strips * kUnitBytes;) {
        const int64_t in_row = load.first_strip * kUnitBytes + byte;
        const int64_t plane = std::min(in_row / (taps * kUnitBytes), whole_planes);
        const int64_t width = plane < whole_planes ? kUnitBytes : load.pixel_bytes % kUnitBytes;
        const int64_t tap = width == 0 ? taps : (in_row - plane * taps * kUnitBytes) / width;
        if (tap >= taps) {
            break;
        }
        const std::byte* pixels = from + window.from + plane * window.strip_pitch;
        std::byte* column = &scratch[byte / kUnitBytes * strip_pitch + byte % kUnitBytes];
        const auto along = [](const ImageToColumns::Axis& axis, int64_t place, int64_t step) {
            return place * axis.stride + step * axis.dilation - axis.pad_before;
        };
        for (int64_t row = 0; row < window.rows; ++row) {
            const int64_t place = load.first_row + row;
            const int64_t y =
                along(load.down, place / load.places_across, tap / load.across.filter);
            const int64_t x =
                along(load.across, place % load.places_across, tap % load.across.filter);
            if (y >= 0 && y < load.down.size && x >= 0 && x < load.across.size) {
                std::memcpy(column + row * kUnitBytes, pixels + (y * load.across.size + x) * width,
                            width);
            }
        }
        byte += width;
    }
    window.from = 0;
    window.strip_pitch = strip_pitch;
    move(window, to, scratch.data());
}

}  // namespace sunfleck::ascend
