// Printing from kernels: `DPRINT << x << ENDL()` or `DPRINT("x={}\n", x)`. The host does the
// formatting, and shows whole lines in the order of card time.
#pragma once

#include "sunfleck_device/kernel.h"

namespace sunfleck::device {

/// A value, or a change to the stream's settings.
struct PrintItem {
    Printed kind;
    uint64_t bits;
};

FORCE_INLINE PrintItem print_item(PrintItem item) { return item; }
FORCE_INLINE PrintItem print_item(double value) {
    return {Printed::kFloat, __builtin_bit_cast(uint64_t, value)};
}
FORCE_INLINE PrintItem print_item(float value) { return print_item(static_cast<double>(value)); }
FORCE_INLINE PrintItem print_item(char value) {
    return {Printed::kCharacter, static_cast<uint64_t>(value)};
}
template <class T>
FORCE_INLINE PrintItem print_item(T* pointer) {
    return {Printed::kUnsigned, reinterpret_cast<uintptr_t>(pointer)};
}
/// Integers, bool and enumerations.
template <class T>
requires requires(T value) { static_cast<uint64_t>(value); }
FORCE_INLINE PrintItem print_item(T value) {
    const bool is_signed = !__is_enum(T) && static_cast<T>(-1) < static_cast<T>(0);
    return {is_signed ? Printed::kSigned : Printed::kUnsigned, static_cast<uint64_t>(value)};
}

template <class T>
concept PrintableValue = requires(T value) {
    print_item(value);
};

struct Printer {
    FORCE_INLINE Printer operator<<(const char* text) const {
        common().print_text(text, __builtin_strlen(text));
        return {};
    }
    FORCE_INLINE Printer operator<<(char* text) const {
        return *this << static_cast<const char*>(text);
    }
    template <PrintableValue T>
    FORCE_INLINE Printer operator<<(T value) const {
        const PrintItem item = print_item(value);
        common().print_value(item.kind, item.bits, nullptr, 0);
        return {};
    }

    /// Each {} or {:FORMAT} takes the next value; {{ and }} are braces.
    template <class... Values>
    FORCE_INLINE void operator()(const char* format, const Values&... values) const {
        ((format = print_field(print_up_to_field(format), values)), ...);
        if (*print_up_to_field(format) != '\0') {
            fail_check("print-format", {"DPRINT's format has more fields than values"});
        }
    }

private:
    static const char* print_up_to_field(const char* text) {
        for (uint32_t length = 0;; ++length) {
            const char letter = text[length];
            const bool doubled = (letter == '{' || letter == '}') && text[length + 1] == letter;
            if (doubled) {
                common().print_text(text, length + 1);
                return print_up_to_field(text + length + 2);
            }
            if (letter == '\0' || letter == '{') {
                common().print_text(text, length);
                return text + length;
            }
        }
    }

    template <class T>
    static const char* print_field(const char* field, const T& value) {
        const char* close = __builtin_strchr(field, '}');
        if (close == nullptr) {
            fail_check("print-format", {"DPRINT's format has fewer fields than values"});
            return field;
        }
        if constexpr (PrintableValue<T> && !requires { __builtin_strlen(&value[0]); }) {
            const PrintItem item = print_item(value);
            common().print_value(item.kind, item.bits, field + 1, close - field - 1);
        } else {
            Printer{} << value;
        }
        return close + 1;
    }
};

/// `(statement, PrintIfText{})` prints the statement's value if that is a bare string.
struct PrintIfText {
    friend void operator,(const char* format, PrintIfText) { Printer{}(format); }
};

}  // namespace sunfleck::device

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are statements.
#define DPRINT \
    ::sunfleck::device::Printer {}

// DPRINT_UNPACK and its kin take a statement, or else a format and its values.
#define SUNFLECK_PRINT_ON_THIS_CPU(first, ...) \
    SUNFLECK_PRINT_AS##__VA_OPT__(_FORMAT)(first __VA_OPT__(, ) __VA_ARGS__)
#define SUNFLECK_PRINT_AS_FORMAT(...) DPRINT(__VA_ARGS__)
#define SUNFLECK_PRINT_AS(statement) (({ statement; }), ::sunfleck::device::PrintIfText{})
// NOLINTEND(bugprone-macro-parentheses)

#ifdef TRISC_UNPACK
#define DPRINT_UNPACK(...) SUNFLECK_PRINT_ON_THIS_CPU(__VA_ARGS__)
#else
#define DPRINT_UNPACK(...)
#endif
#ifdef TRISC_MATH
#define DPRINT_MATH(...) SUNFLECK_PRINT_ON_THIS_CPU(__VA_ARGS__)
#else
#define DPRINT_MATH(...)
#endif
#ifdef TRISC_PACK
#define DPRINT_PACK(...) SUNFLECK_PRINT_ON_THIS_CPU(__VA_ARGS__)
#else
#define DPRINT_PACK(...)
#endif
#if !defined(COMPILE_FOR_TRISC) && NOC_INDEX == 0
#define DPRINT_DATA0(...) SUNFLECK_PRINT_ON_THIS_CPU(__VA_ARGS__)
#else
#define DPRINT_DATA0(...)
#endif
#if !defined(COMPILE_FOR_TRISC) && NOC_INDEX == 1
#define DPRINT_DATA1(...) SUNFLECK_PRINT_ON_THIS_CPU(__VA_ARGS__)
#else
#define DPRINT_DATA1(...)
#endif

#define SUNFLECK_PRINT_ITEM FORCE_INLINE sunfleck::device::PrintItem
SUNFLECK_PRINT_ITEM ENDL() { return sunfleck::device::print_item('\n'); }
SUNFLECK_PRINT_ITEM F32(float value) { return sunfleck::device::print_item(value); }
SUNFLECK_PRINT_ITEM U32(uint32_t value) { return sunfleck::device::print_item(value); }
SUNFLECK_PRINT_ITEM BF16(uint16_t bits) {
    return F32(__builtin_bit_cast(float, uint32_t{bits} << 16));
}
SUNFLECK_PRINT_ITEM SETW(uint32_t width) { return {sunfleck::device::Printed::kWidth, width}; }
SUNFLECK_PRINT_ITEM SETPRECISION(uint32_t digits) {
    return {sunfleck::device::Printed::kPrecision, digits};
}
SUNFLECK_PRINT_ITEM FIXED() { return {sunfleck::device::Printed::kFixed, 1}; }
SUNFLECK_PRINT_ITEM DEFAULTFLOAT() { return {sunfleck::device::Printed::kFixed, 0}; }
SUNFLECK_PRINT_ITEM HEX() { return {sunfleck::device::Printed::kBase, 16}; }
SUNFLECK_PRINT_ITEM DEC() { return {sunfleck::device::Printed::kBase, 10}; }
SUNFLECK_PRINT_ITEM OCT() { return {sunfleck::device::Printed::kBase, 8}; }
#undef SUNFLECK_PRINT_ITEM

#if __has_include("api/debug/dprint_tile.h")
#include "api/debug/dprint_tile.h"
#endif
