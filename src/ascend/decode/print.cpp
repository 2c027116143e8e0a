// printf, assertions and DumpTensor. They take no card time, except that a dump drains the pipes.
#include <fmt/printf.h>

#include <bit>

#include "ascend/compute/moves.hpp"
#include "ascend/decode/decoder.hpp"

namespace sunfleck::ascend {
namespace {

/// `field` is "%", its flags, width and precision. A value that does not fit the conversion is
/// printed as what it is.
std::string format_field(const std::string& field, char conversion, const op::Printed& value) {
    using Kind = op::Printed::Kind;
    const auto is_one_of = [&](std::string_view letters) {
        return letters.find(conversion) != std::string_view::npos;
    };
    const auto whole = static_cast<int64_t>(value.bits);
    if (value.kind == Kind::kText && conversion == 's') {
        return fmt::sprintf(field + 's',
                            value.bits != 0 ? reinterpret_cast<const char*>(value.bits) : "(null)");
    }
    if (value.kind == Kind::kReal) {
        return fmt::sprintf(field + (is_one_of("aAeEfFgG") ? conversion : 'f'),
                            std::bit_cast<double>(value.bits));
    }
    if (conversion == 'p' || value.kind == Kind::kText || value.kind == Kind::kPointer) {
        return fmt::sprintf(field + 's', fmt::format("{:#x}", value.bits));
    }
    if (is_one_of("cxXo")) {
        // A negative int has 32 bits, as in C.
        const bool is_int = value.kind == Kind::kSigned && whole < 0 && whole >= INT32_MIN;
        return fmt::sprintf(field + conversion, is_int ? static_cast<uint32_t>(whole) : value.bits);
    }
    return value.kind == Kind::kSigned ? fmt::sprintf(field + 'd', whole)
                                       : fmt::sprintf(field + 'u', value.bits);
}

/// A field that has no value, or that is malformed, is printed as it stands.
std::string format_call(const op::Print& call) {
    constexpr size_t kLongestField = 8;
    std::string text;
    uint32_t used = 0;
    for (std::string_view rest = call.format != nullptr ? call.format : ""; !rest.empty();) {
        const size_t lengths =
            rest[0] == '%' ? rest.find_first_not_of("-+ #0123456789.", 1) : rest.npos;
        const size_t letter =
            lengths == rest.npos ? lengths : rest.find_first_not_of("hljztL", lengths);
        size_t taken = 1;
        if (rest.starts_with("%%")) {
            text += '%';
            taken = 2;
        } else if (letter != rest.npos && lengths <= kLongestField && used < call.count) {
            try {
                text += format_field(std::string(rest.substr(0, lengths)), rest[letter],
                                     call.values[used++]);
                taken = letter + 1;
            } catch (const fmt::format_error&) {
                text += '%';
            }
        } else {
            text += rest[0];
        }
        rest.remove_prefix(taken);
    }
    return text;
}

std::string format_element(Type type, const std::byte* data, int64_t index) {
    switch (type) {
        case Type::kI4:
            return fmt::to_string(((get<uint8_t>(data, index / 2) >> index % 2 * 4 & 15) ^ 8) - 8);
        case Type::kI8:
            return fmt::to_string(int{get<int8_t>(data, index)});
        case Type::kU8:
            return fmt::to_string(int{get<uint8_t>(data, index)});
        case Type::kI16:
            return fmt::to_string(get<int16_t>(data, index));
        case Type::kU16:
            return fmt::to_string(get<uint16_t>(data, index));
        case Type::kF16:
            return fmt::to_string(static_cast<float>(get<detail::Half>(data, index)));
        case Type::kBf16:
            return fmt::to_string(static_cast<float>(get<detail::BFloat16>(data, index)));
        case Type::kI32:
            return fmt::to_string(get<int32_t>(data, index));
        case Type::kU32:
            return fmt::to_string(get<uint32_t>(data, index));
        case Type::kF32:
            return fmt::to_string(get<float>(data, index));
        case Type::kI64:
            return fmt::to_string(get<int64_t>(data, index));
        default:
            return fmt::to_string(get<uint64_t>(data, index));
    }
}

}  // namespace

void Decoder::decode(const op::Print& call) {
    std::string text = format_call(call);
    if (call.failed_condition == nullptr) {
        output_.print(text);
        return;
    }
    label_.name = "ascendc_assert";
    text.erase(text.find_last_not_of('\n') + 1);
    refuse("assert", "`{}` is false{}{}", call.failed_condition, text.empty() ? "" : ": ", text);
}

void Decoder::decode(const op::Dump& call) {
    if (call.count == 0 || is_dropped(call.from.space)) {
        return;
    }
    const Place source = place(call.from, "tensor", 1);
    const Access access = read(source, {source.offset, size_of(call.from.type, call.count)});
    if (source.allocation != nullptr && access.at.end() > source.allocation->bytes) {
        refuse("out-of-range", "it reads {}, which is out of range", access.describe());
    }
    output_.submit(Sync{.what = Sync::What::kDrain, .label = label_});
    const std::byte* data = output_.peek(access);
    std::string text = fmt::format(
        "DumpTensor: desc={}, addr={:x}, data_type={}, position={}, dump_size={}\n[", call.tag,
        source.offset, facts(call.from.type).name, facts(source.space).name, call.count);
    for (int64_t index = 0; index < call.count; ++index) {
        const bool starts_row = call.row_length != 0 && index % call.row_length == 0;
        text += index == 0 ? "" : starts_row ? "]\n[" : ", ";
        text += format_element(call.from.type, data, index);
    }
    output_.print(text + "]\n");
}

}  // namespace sunfleck::ascend
