// Printing, assertions and waypoints. They cost no card time beyond their call sites, so adding a
// print hardly moves the bug that it is looking for.
#include <fmt/format.h>

#include <bit>
#include <cctype>
#include <charconv>

#include "blackhole/chip/cpu_calls.hpp"
#include "blackhole/chip/kernel_cpu.hpp"

// A string made by the caller of KernelCpu::fail would never be freed.
template <>
struct fmt::formatter<sunfleck::device::WaitLabel> : fmt::formatter<std::string> {
    auto format(const sunfleck::device::WaitLabel& label, format_context& context) const {
        return formatter<std::string>::format(sunfleck::blackhole::text_of(label), context);
    }
};

namespace sunfleck::blackhole {
namespace {

using device::Printed;
using device::WaitLabel;

constexpr int kWidest = 200;

struct Field {
    int width = 0;
    int precision = 6;
    int base = 10;
    char notation = 'g';
    char fill = ' ';
    bool left = false;
    bool prefix = false;
    bool upper = false;
};

/// Reads ":[<>][#][0][width][.precision][type]", as in Python's format.
Field parse_field(std::string_view text) {
    Field field;
    int* number = &field.width;
    for (const char letter : text) {
        if (letter == '0' && number == &field.width && field.width == 0) {
            field.fill = '0';
        } else if (std::isdigit(letter) != 0) {
            *number = std::min(*number * 10 + (letter - '0'), kWidest);
        } else if (letter == '.') {
            number = &(field.precision = 0);
        } else if (letter == 'f' || letter == 'e') {
            field.notation = letter;
        } else if (letter == 'x' || letter == 'X' || letter == 'o' || letter == 'b') {
            field.base = letter == 'o' ? 8 : letter == 'b' ? 2 : 16;
        }
        field.left |= letter == '<';
        field.prefix |= letter == '#';
        field.upper |= letter == 'X';
    }
    return field;
}

std::string formatted(Printed kind, uint64_t bits, const Field& field) {
    std::string lead;
    std::string text;
    if (kind == Printed::kCharacter) {
        text = static_cast<char>(bits);
    } else if (kind == Printed::kFloat) {
        const char format[] = {'{', ':', '.', '{', '}', field.notation, '}', '\0'};
        text = fmt::format(fmt::runtime(format), std::bit_cast<double>(bits), field.precision);
    } else {
        const bool negative = kind == Printed::kSigned && static_cast<int64_t>(bits) < 0;
        char digits[64];
        text.assign(
            digits,
            std::to_chars(digits, std::end(digits), negative ? -bits : bits, field.base).ptr);
        lead = negative ? "-" : "";
        lead += !field.prefix ? "" : field.base == 16 ? "0x" : field.base == 2 ? "0b" : "";
    }
    if (field.upper) {
        std::transform(text.begin(), text.end(), text.begin(), ::toupper);
    }
    const std::string padding(std::max<int>(field.width - int(lead.size() + text.size()), 0),
                              field.fill);
    return field.left          ? lead + text + padding
           : field.fill == '0' ? lead + padding + text
                               : padding + lead + text;
}

void print_value(Printed kind, uint64_t bits, const char* format, uint32_t length) {
    KernelCpu& cpu = KernelCpu::enter();
    PrintState& stream = cpu.printing();
    const auto setting = static_cast<int>(std::min<uint64_t>(bits, kWidest));
    switch (kind) {
        case Printed::kWidth:
            stream.width = setting;
            return;
        case Printed::kPrecision:
            stream.precision = setting;
            return;
        case Printed::kBase:
            stream.base = setting;
            return;
        case Printed::kFixed:
            stream.fixed = setting != 0;
            return;
        default:
            cpu.print(formatted(
                kind, bits,
                format != nullptr
                    ? parse_field(
                          {cpu.bytes_at(reinterpret_cast<uintptr_t>(format), length), length})
                    : Field{std::exchange(stream.width, 0), stream.precision, stream.base,
                            stream.fixed ? 'f' : 'g'}));
    }
}

}  // namespace

void add_debug_calls(device::CommonCalls& calls) {
    calls.print_text = [](const char* text, uint32_t length) {
        KernelCpu& cpu = KernelCpu::enter();
        cpu.print({cpu.bytes_at(reinterpret_cast<uintptr_t>(text), length), length});
    };
    calls.print_value = &print_value;
    calls.waypoint = [](const char* text) {
        KernelCpu& cpu = KernelCpu::enter_ahead();
        cpu.set_waypoint(cpu.lasting(text));
    };
    calls.fail = [](const char* rule, const WaitLabel& message) {
        KernelCpu& cpu = KernelCpu::enter();
        cpu.fail(report::Rule::named(cpu.lasting(rule)), "{}", cpu.label_at(&message));
    };
    calls.report = [](const char* rule, const WaitLabel& message, const char* fix) {
        KernelCpu& cpu = KernelCpu::enter();
        cpu.report(report::Rule::named(cpu.lasting(rule)), {.fix = cpu.lasting(fix)}, "{}",
                   cpu.label_at(&message));
    };
    calls.explain_give_up = [](const WaitLabel& reason) {
        KernelCpu& cpu = KernelCpu::enter();
        cpu.note_give_up("because " + text_of(cpu.label_at(&reason)));
    };
    calls.zone = [](const char* name) {
        KernelCpu& cpu = KernelCpu::enter_ahead();
        cpu.enter_zone(cpu.lasting(name));
    };
}

}  // namespace sunfleck::blackhole
