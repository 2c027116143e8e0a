#include "base/format.hpp"

namespace sunfleck::math {
namespace {

struct NamedFormat {
    std::string_view name;
    Format format;
};

// A format's first entry is the name that we print.
constexpr NamedFormat kNamedFormats[] = {
    {"float32", Format::kFloat32}, {"float16", Format::kFloat16}, {"bfloat16", Format::kBfloat16},
    {"bfp8_b", Format::kBfp8b},    {"bfp4_b", Format::kBfp4b},    {"int32", Format::kInt32},
    {"uint32", Format::kUint32},   {"uint16", Format::kUint16},   {"uint8", Format::kUint8},
    {"bfloat8_b", Format::kBfp8b}, {"bfloat4_b", Format::kBfp4b},
};

}  // namespace

std::string_view format_name(Format format) {
    for (const NamedFormat& entry : kNamedFormats) {
        if (entry.format == format) {
            return entry.name;
        }
    }
    return "unknown";
}

std::optional<Format> format_named(std::string_view name) {
    for (const NamedFormat& entry : kNamedFormats) {
        if (entry.name == name) {
            return entry.format;
        }
    }
    return std::nullopt;
}

std::optional<Format> format_numbered(uint32_t data_format) {
    for (const Format format : kFormats) {
        if (static_cast<uint32_t>(format) == data_format) {
            return format;
        }
    }
    return std::nullopt;
}

}  // namespace sunfleck::math
