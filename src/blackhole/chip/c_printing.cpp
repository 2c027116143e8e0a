// printf and its like. Their lines go the way of DPRINT's, and cost no card time either.
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "blackhole/chip/c_library.hpp"
#include "blackhole/chip/kernel_cpu.hpp"

namespace sunfleck::blackhole {
namespace {

/// Of one field, so that a stray width cannot take all memory.
constexpr int kLongestField = 1 << 16;

/// Fills the CPU's scratch text, which it owns because a failure abandons these frames.
class Formatter {
public:
    Formatter(KernelCpu& cpu, uintptr_t format, va_list& values)
        : cpu_(cpu), rest_(cpu.string_at(format)), values_(values), text_(cpu.printing().scratch) {}

    std::string_view run() {
        text_.clear();
        while (!rest_.empty()) {
            const char letter = rest_[0];
            rest_.remove_prefix(1);
            if (letter == '%' && !take('%')) {
                add_field();
            } else {
                text_ += letter;
            }
        }
        return text_;
    }

private:
    bool take(char letter) {
        const bool is_next = rest_.starts_with(letter);
        rest_.remove_prefix(is_next ? 1 : 0);
        return is_next;
    }

    std::string_view take_all_of(std::string_view letters) {
        const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(letters));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    int take_number() {
        if (take('*')) {
            return std::clamp(va_arg(values_, int), -kLongestField, kLongestField);
        }
        int number = 0;
        for (const char digit : take_all_of("0123456789")) {
            number = std::min(10 * number + (digit - '0'), kLongestField);
        }
        return number;
    }

    template <class Value>
    void add(std::string_view length, char conversion, Value value) {
        char format[24]{};
        fmt::format_to_n(format, sizeof format - 1, "%{:.8}*.*{:.2}{}", flags_, length, conversion);
        const size_t start = text_.size();
        text_.resize(start + std::snprintf(nullptr, 0, format, width_, precision_, value));
        std::snprintf(&text_[start], text_.size() - start + 1, format, width_, precision_, value);
    }

    void add_field() {
        flags_ = take_all_of("-+ #0");
        width_ = take_number();
        precision_ = take('.') ? take_number() : -1;
        const std::string_view length = take_all_of("hljztL");
        const char conversion = rest_.empty() ? '?' : rest_[0];
        take(conversion);
        if (std::strchr("diouxX", conversion) != nullptr && !length.empty() && length[0] != 'h') {
            add("ll", conversion, va_arg(values_, long long));
        } else if (std::strchr("diouxXc", conversion) != nullptr) {
            add(conversion == 'c' ? "" : length.substr(0, length.find_first_not_of('h')),
                conversion, va_arg(values_, int));
        } else if (std::strchr("fFeEgGaA", conversion) != nullptr) {
            add("L", conversion,
                length == "L" ? va_arg(values_, long double) : va_arg(values_, double));
        } else if (conversion == 'p') {
            add("", 'p', va_arg(values_, void*));
        } else if (conversion == 's') {
            const std::string_view text = cpu_.string_at(va_arg(values_, uintptr_t), precision_);
            precision_ = static_cast<int>(text.size());
            add("", 's', text.data());
        } else {
            cpu_.fail("print-format", "printf has no conversion %{}", conversion);
        }
    }

    KernelCpu& cpu_;
    std::string_view rest_;
    va_list& values_;
    std::string& text_;
    std::string_view flags_;
    int width_ = 0;
    int precision_ = -1;
};

int printed(KernelCpu& cpu, std::string_view text) {
    cpu.print(text);
    return static_cast<int>(text.size());
}

int stored(KernelCpu& cpu, uintptr_t to, size_t room, std::string_view text) {
    if (room != 0) {
        const size_t letters = std::min(text.size(), room - 1);
        char* const target = cpu.bytes_at(to, letters + 1);
        target[text.copy(target, letters)] = '\0';
    }
    return static_cast<int>(text.size());
}

// va_start must stand in the function that has the dots.
#define SUNFLECK_FORMATTED(use, ...)                                    \
    KernelCpu& cpu = KernelCpu::enter();                                \
    va_list values;                                                     \
    va_start(values, format);                                           \
    const std::string_view text = Formatter(cpu, format, values).run(); \
    va_end(values);                                                     \
    return use(cpu __VA_OPT__(, ) __VA_ARGS__, text)

int print_formatted(uintptr_t format, ...) { SUNFLECK_FORMATTED(printed); }
int print_to_stream(uintptr_t /*stream*/, uintptr_t format, ...) { SUNFLECK_FORMATTED(printed); }
int format_into(uintptr_t to, uintptr_t format, ...) { SUNFLECK_FORMATTED(stored, to, SIZE_MAX); }
int format_up_to(uintptr_t to, size_t room, uintptr_t format, ...) {
    SUNFLECK_FORMATTED(stored, to, room);
}
#undef SUNFLECK_FORMATTED

/// A kernel's va_list points into its window.
std::string_view formatted_list(KernelCpu& cpu, uintptr_t format, uintptr_t list) {
    constexpr size_t kListBytes = sizeof(va_list);
    std::array<uintptr_t, kListBytes / sizeof(uintptr_t)> words{};
    std::memcpy(words.data(), cpu.bytes_at(list, sizeof words), sizeof words);
    // Before these, x86-64 has its offsets; AArch64 has them after.
    for (size_t index = jit::kHostIsa == jit::HostIsa::kX86 ? 1 : 0; index < 3; ++index) {
        words[index] = reinterpret_cast<uintptr_t>(cpu.bytes_at(words[index], 0));
    }
    va_list values;
    std::memcpy(&values, words.data(), sizeof words);
    return Formatter(cpu, format, values).run();
}

int print_list(uintptr_t format, uintptr_t list) {
    KernelCpu& cpu = KernelCpu::enter();
    return printed(cpu, formatted_list(cpu, format, list));
}

int print_list_to_stream(uintptr_t /*stream*/, uintptr_t format, uintptr_t list) {
    KernelCpu& cpu = KernelCpu::enter();
    return printed(cpu, formatted_list(cpu, format, list));
}

int format_list_up_to(uintptr_t to, size_t room, uintptr_t format, uintptr_t list) {
    KernelCpu& cpu = KernelCpu::enter();
    return stored(cpu, to, room, formatted_list(cpu, format, list));
}

int print_string(uintptr_t text) {
    KernelCpu& cpu = KernelCpu::enter();
    return printed(cpu, cpu.string_at(text));
}

int print_line(uintptr_t text) {
    KernelCpu& cpu = KernelCpu::enter();
    const int letters = printed(cpu, cpu.string_at(text));
    return letters + printed(cpu, "\n");
}

int print_letter(int code) {
    const auto letter = static_cast<char>(code);
    KernelCpu::enter().print({&letter, 1});
    return code;
}

size_t print_items(uintptr_t items, size_t bytes, size_t count) {
    KernelCpu& cpu = KernelCpu::enter();
    cpu.print({cpu.bytes_at(items, bytes * count), bytes * count});
    return count;
}

}  // namespace

// A kernel has one stream, its log, whichever of stdout and stderr it names. It can open no other.
void add_printing_imports(std::vector<jit::Import>& imports) {
    const auto with_dots = [](std::string_view name, auto* function) {
        return jit::Import{name, reinterpret_cast<void (*)()>(function), 0};
    };
    imports.insert(
        imports.end(),
        {with_dots("printf", &print_formatted), with_dots("fprintf", &print_to_stream),
         with_dots("sprintf", &format_into), with_dots("snprintf", &format_up_to),
         import_of("vprintf", &print_list, 0), import_of("vfprintf", &print_list_to_stream, 0),
         import_of("vsnprintf", &format_list_up_to, 0), import_of("puts", &print_line, 0),
         import_of("fputs", &print_string, 0), import_of("putchar", &print_letter, 0),
         import_of("putc", &print_letter, 0), import_of("fputc", &print_letter, 0),
         import_of("fwrite", &print_items, 0),
         import_of(
             "fflush", +[] { return 0; }, 0),
         jit::Import{"stdout"}, jit::Import{"stderr"}});
}

}  // namespace sunfleck::blackhole
