// A kernel's pointers are 32-bit addresses in its core's window, and these take and return them so.
#include "blackhole/chip/c_library.hpp"

#include <cmath>
#include <cstdlib>
#include <cstring>

#include "blackhole/chip/kernel_cpu.hpp"

namespace sunfleck::blackhole {
namespace {

using Pointer = uintptr_t;

void charge_for_bytes(KernelCpu& cpu, size_t bytes, Cycles cycles_per_byte) {
    cpu.spend(bytes * cycles_per_byte);
}

/// The library moves whole words where both sides allow it.
void charge_for_words(KernelCpu& cpu, size_t bytes, Pointer both, Cycles cycles_per_word) {
    cpu.spend(both % 4 == 0 ? (bytes / 4 + bytes % 4) * cycles_per_word : bytes * cycles_per_word);
}

Pointer move_memory(Pointer to, Pointer from, size_t bytes) {
    KernelCpu& cpu = KernelCpu::enter();
    std::memmove(cpu.bytes_at(to, bytes), cpu.bytes_at(from, bytes), bytes);
    charge_for_words(cpu, bytes, to | from, costs::kLibraryCopy);
    return to;
}

Pointer fill_memory(Pointer to, int value, size_t bytes) {
    KernelCpu& cpu = KernelCpu::enter();
    std::memset(cpu.bytes_at(to, bytes), value, bytes);
    charge_for_words(cpu, bytes, to, costs::kLibraryFill);
    return to;
}

int compare_bytes(KernelCpu& cpu, std::string_view left, std::string_view right) {
    const auto [in_left, in_right] = std::ranges::mismatch(left, right);
    const int difference = (in_left != left.end() ? uint8_t(*in_left) : 0) -
                           (in_right != right.end() ? uint8_t(*in_right) : 0);
    charge_for_bytes(cpu, in_left - left.begin(), costs::kLibraryScan);
    return difference;
}

int compare_memory(Pointer left, Pointer right, size_t bytes) {
    KernelCpu& cpu = KernelCpu::enter();
    return compare_bytes(cpu, {cpu.bytes_at(left, bytes), bytes},
                         {cpu.bytes_at(right, bytes), bytes});
}

int compare_strings_up_to(Pointer left, Pointer right, size_t most) {
    KernelCpu& cpu = KernelCpu::enter();
    return compare_bytes(cpu, cpu.string_at(left, most), cpu.string_at(right, most));
}

int compare_strings(Pointer left, Pointer right) {
    KernelCpu& cpu = KernelCpu::enter();
    return compare_bytes(cpu, cpu.string_at(left), cpu.string_at(right));
}

/// The string, once the kernel has paid for reading it.
std::string_view scanned(KernelCpu& cpu, Pointer text, size_t most = SIZE_MAX) {
    const std::string_view whole = cpu.string_at(text, most);
    charge_for_bytes(cpu, whole.size(), costs::kLibraryScan);
    return whole;
}

Pointer found_at(Pointer text, size_t position) {
    return position == std::string_view::npos ? 0 : text + position;
}

Pointer find_byte(Pointer memory, int value, size_t bytes) {
    KernelCpu& cpu = KernelCpu::enter();
    // It may be given more bytes than there are, if it finds its own before they end.
    const size_t position =
        std::string_view(cpu.bytes_at(memory, 0), std::min(bytes, cpu.room_at(memory)))
            .find(static_cast<char>(value));
    cpu.bytes_at(memory, std::min(position, bytes));
    charge_for_bytes(cpu, std::min(position, bytes), costs::kLibraryScan);
    return found_at(memory, position);
}

template <bool kLast>
Pointer find_letter(Pointer text, int value) {
    const std::string_view letters = scanned(KernelCpu::enter(), text);
    const std::string_view with_end(letters.data(), letters.size() + 1);
    return found_at(text, kLast ? with_end.rfind(char(value)) : with_end.find(char(value)));
}

Pointer find_string(Pointer text, Pointer part) {
    KernelCpu& cpu = KernelCpu::enter();
    return found_at(text, scanned(cpu, text).find(cpu.string_at(part)));
}

/// The length of the start of `text` whose letters all are in `set`, or with `kInSet` false are
/// not.
template <bool kInSet>
size_t span_of(Pointer text, Pointer set) {
    KernelCpu& cpu = KernelCpu::enter();
    const std::string_view letters = scanned(cpu, text);
    return std::min(letters.size(), kInSet ? letters.find_first_not_of(cpu.string_at(set))
                                           : letters.find_first_of(cpu.string_at(set)));
}

Pointer find_any_letter(Pointer text, Pointer set) {
    KernelCpu& cpu = KernelCpu::enter();
    return found_at(text, scanned(cpu, text).find_first_of(cpu.string_at(set)));
}

/// Fills what `text` leaves of `bytes` with zeros.
void store_string(KernelCpu& cpu, Pointer to, std::string_view text, size_t bytes) {
    char* const target = cpu.bytes_at(to, bytes);
    std::memmove(target, text.data(), text.size());
    std::memset(target + text.size(), 0, bytes - text.size());
    charge_for_bytes(cpu, bytes, costs::kLibraryFill);
}

/// With `kGivesEnd` it is stpcpy, which compilers put in the place of strcpy.
template <bool kGivesEnd>
Pointer copy_string(Pointer to, Pointer from) {
    KernelCpu& cpu = KernelCpu::enter();
    const std::string_view text = scanned(cpu, from);
    store_string(cpu, to, text, text.size() + 1);
    return kGivesEnd ? to + text.size() : to;
}

Pointer copy_string_up_to(Pointer to, Pointer from, size_t bytes) {
    KernelCpu& cpu = KernelCpu::enter();
    store_string(cpu, to, scanned(cpu, from, bytes), bytes);
    return to;
}

template <bool kIsLimited>
Pointer append_string(Pointer to, Pointer from, size_t most) {
    KernelCpu& cpu = KernelCpu::enter();
    const std::string_view text = scanned(cpu, from, kIsLimited ? most : SIZE_MAX);
    store_string(cpu, to + scanned(cpu, to).size(), text, text.size() + 1);
    return to;
}

/// Not inlined, since the fiber may have changed threads since its caller began.
template <class T>
[[gnu::noinline]] void store_result(Pointer to, T value) {
    std::memcpy(KernelCpu::running().bytes_at(to, sizeof value), &value, sizeof value);
}

/// The functions that give a second result through a pointer.
template <class T>
void add_two_results(std::vector<jit::Import>& imports, const std::array<const char*, 3>& names) {
    const auto fraction_and_exponent = +[](T value, Pointer exponent) {
        KernelCpu::enter();
        int power = 0;
        const T fraction = std::frexp(value, &power);
        store_result(exponent, power);
        return fraction;
    };
    const auto fraction_and_whole = +[](T value, Pointer whole) {
        KernelCpu::enter();
        const T fraction = std::modf(value, &value);
        store_result(whole, value);
        return fraction;
    };
    // Compilers join a sine and a cosine of one angle into this.
    const auto sine_and_cosine = +[](T angle, Pointer sine, Pointer cosine) {
        KernelCpu::enter();
        store_result(sine, std::sin(angle));
        store_result(cosine, std::cos(angle));
    };
    imports.push_back(import_of(names[0], fraction_and_exponent, costs::kLibraryRounding));
    imports.push_back(import_of(names[1], fraction_and_whole, costs::kLibraryRounding));
    imports.push_back(import_of(names[2], sine_and_cosine, 2 * costs::kLibraryFunction));
}

// These take no pointer, so the host's own serve.
void add_arithmetic(std::vector<jit::Import>& imports) {
    // The call picks the overload of the C function itself.
#define SUNFLECK_BOTH(name, cycles, ...)                                        \
    {                                                                           \
        using T = double;                                                       \
        imports.push_back(import_of(#name, +[] __VA_ARGS__(name), cycles));     \
    }                                                                           \
    {                                                                           \
        using T = float;                                                        \
        imports.push_back(import_of(#name "f", +[] __VA_ARGS__(name), cycles)); \
    }
#define SUNFLECK_OF_ONE(name) \
    (T x) { return std::name(x); }
#define SUNFLECK_OF_TWO(name) \
    (T x, T y) { return std::name(x, y); }
#define SUNFLECK_OF_THREE(name) \
    (T x, T y, T z) { return std::name(x, y, z); }
#define SUNFLECK_SCALED(name) \
    (T x, int power) { return std::name(x, power); }
#define SUNFLECK_QUICK(name, kind) SUNFLECK_BOTH(name, costs::kLibraryRounding, SUNFLECK_##kind)
#define SUNFLECK_SLOW(name, kind) SUNFLECK_BOTH(name, costs::kLibraryFunction, SUNFLECK_##kind)
    // clang-format off
    SUNFLECK_QUICK(ceil, OF_ONE) SUNFLECK_QUICK(floor, OF_ONE) SUNFLECK_QUICK(trunc, OF_ONE)
    SUNFLECK_QUICK(round, OF_ONE) SUNFLECK_QUICK(lround, OF_ONE) SUNFLECK_QUICK(llround, OF_ONE)
    SUNFLECK_QUICK(rint, OF_ONE) SUNFLECK_QUICK(lrint, OF_ONE) SUNFLECK_QUICK(llrint, OF_ONE)
    SUNFLECK_QUICK(nearbyint, OF_ONE) SUNFLECK_QUICK(fabs, OF_ONE) SUNFLECK_QUICK(logb, OF_ONE)
    SUNFLECK_QUICK(ilogb, OF_ONE) SUNFLECK_QUICK(fmin, OF_TWO) SUNFLECK_QUICK(fmax, OF_TWO)
    SUNFLECK_QUICK(fdim, OF_TWO) SUNFLECK_QUICK(copysign, OF_TWO) SUNFLECK_QUICK(nextafter, OF_TWO)
    SUNFLECK_QUICK(fma, OF_THREE) SUNFLECK_QUICK(ldexp, SCALED) SUNFLECK_QUICK(scalbn, SCALED)
    SUNFLECK_SLOW(exp, OF_ONE) SUNFLECK_SLOW(exp2, OF_ONE) SUNFLECK_SLOW(expm1, OF_ONE)
    SUNFLECK_SLOW(log, OF_ONE) SUNFLECK_SLOW(log2, OF_ONE) SUNFLECK_SLOW(log10, OF_ONE)
    SUNFLECK_SLOW(log1p, OF_ONE) SUNFLECK_SLOW(cbrt, OF_ONE) SUNFLECK_SLOW(sin, OF_ONE)
    SUNFLECK_SLOW(cos, OF_ONE) SUNFLECK_SLOW(tan, OF_ONE) SUNFLECK_SLOW(asin, OF_ONE)
    SUNFLECK_SLOW(acos, OF_ONE) SUNFLECK_SLOW(atan, OF_ONE) SUNFLECK_SLOW(sinh, OF_ONE)
    SUNFLECK_SLOW(cosh, OF_ONE) SUNFLECK_SLOW(tanh, OF_ONE) SUNFLECK_SLOW(asinh, OF_ONE)
    SUNFLECK_SLOW(acosh, OF_ONE) SUNFLECK_SLOW(atanh, OF_ONE) SUNFLECK_SLOW(erf, OF_ONE)
    SUNFLECK_SLOW(erfc, OF_ONE) SUNFLECK_SLOW(tgamma, OF_ONE) SUNFLECK_SLOW(lgamma, OF_ONE)
    SUNFLECK_SLOW(pow, OF_TWO) SUNFLECK_SLOW(atan2, OF_TWO) SUNFLECK_SLOW(hypot, OF_TWO)
    SUNFLECK_SLOW(fmod, OF_TWO) SUNFLECK_SLOW(remainder, OF_TWO)
    // clang-format on
#undef SUNFLECK_BOTH
#undef SUNFLECK_OF_ONE
#undef SUNFLECK_OF_TWO
#undef SUNFLECK_OF_THREE
#undef SUNFLECK_SCALED
#undef SUNFLECK_QUICK
#undef SUNFLECK_SLOW
                                                            add_two_results<double>(
                                                                imports,
                                                                {"frexp", "modf", "sincos"});
    add_two_results<float>(imports, {"frexpf", "modff", "sincosf"});
}

void end_in_abort() {
    KernelCpu::enter().fail("abort", "the kernel called abort() or failed an assert()");
}

void report_float_out_of_range() {
    KernelCpu::enter().report("float-out-of-range", {},
                              "a float is converted to an integer type that cannot hold it. The "
                              "card saturates a 32-bit result, and this run may get another value");
}

std::vector<jit::Import> all_imports() {
    constexpr unsigned kCall = costs::kLibraryCall;
    const auto length_up_to =
        +[](Pointer text, size_t most) { return scanned(KernelCpu::enter(), text, most).size(); };
    const auto length = +[](Pointer text) { return scanned(KernelCpu::enter(), text).size(); };
    std::vector<jit::Import> imports{import_of("memcpy", &move_memory, kCall),
                                     import_of("memmove", &move_memory, kCall),
                                     import_of("memset", &fill_memory, kCall),
                                     import_of("memcmp", &compare_memory, kCall),
                                     import_of("bcmp", &compare_memory, kCall),
                                     import_of("memchr", &find_byte, kCall),
                                     import_of("strlen", length, kCall),
                                     import_of("strnlen", length_up_to, kCall),
                                     import_of("strcmp", &compare_strings, kCall),
                                     import_of("strncmp", &compare_strings_up_to, kCall),
                                     import_of("strchr", &find_letter<false>, kCall),
                                     import_of("strrchr", &find_letter<true>, kCall),
                                     import_of("strstr", &find_string, kCall),
                                     import_of("strcpy", &copy_string<false>, kCall),
                                     import_of("stpcpy", &copy_string<true>, kCall),
                                     import_of("strncpy", &copy_string_up_to, kCall),
                                     import_of("strcat", &append_string<false>, kCall),
                                     import_of("strncat", &append_string<true>, kCall),
                                     import_of("strspn", &span_of<true>, kCall),
                                     import_of("strcspn", &span_of<false>, kCall),
                                     import_of("strpbrk", &find_any_letter, kCall),
                                     import_of("abort", &end_in_abort, 0),
                                     import_of("__assert_fail", &end_in_abort, 0),
                                     import_of("__cxa_pure_virtual", &end_in_abort, 0)};
    imports.push_back(
        import_of("__ubsan_handle_float_cast_overflow", &report_float_out_of_range, 0));
    add_arithmetic(imports);
    add_printing_imports(imports);
    return imports;
}

}  // namespace

std::span<const jit::Import> c_library() {
    static const auto* const imports = new std::vector(all_imports());  // Outlives every session.
    return *imports;
}

}  // namespace sunfleck::blackhole
