// Plain C++ whose pointers take every way that a compiler knows. window_test.cpp also builds it for
// the host, and compares the words.
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef NOC_INDEX
#include "api/dataflow/dataflow_api.h"
/// Keeps a pointer in 32 bits, as kernels do.
template <class T>
T* through_a_word(T* pointer) {
    volatile auto word = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer));
    return reinterpret_cast<T*>(uintptr_t{word});
}
#else
template <class T>
T* through_a_word(T* pointer) {
    return pointer;
}
#endif

namespace pointer_work {

constexpr unsigned kWords = 12;

struct Shape {
    virtual uint32_t area(uint32_t side) const { return side * side; }
};
struct Half : Shape {
    uint32_t area(uint32_t side) const override { return side * side / 2; }
};
struct Large {
    uint32_t words[300];
};

inline uint32_t table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
inline uint32_t* into_table = &table[5];
inline const char* const kNames[] = {"north", "east", "south", "west"};

[[gnu::noinline]] inline uint32_t twice(uint32_t value) { return 2 * value; }
[[gnu::noinline]] inline uint32_t thrice(uint32_t value) { return 3 * value; }

[[gnu::noinline]] inline uint32_t sum(const uint32_t* first, const uint32_t* end) {
    uint32_t total = 0;
    for (; first != end; ++first) {
        total = 31 * total + *first;
    }
    return total;
}

[[gnu::noinline]] inline uint32_t by_jump_table(uint32_t which, uint32_t value) {
    switch (which) {
        case 0:
            return twice(value);
        case 1:
            return thrice(value) + 1;
        case 2:
            return value ^ twice(7);
        case 3:
            return thrice(value >> 1);
        case 4:
            return twice(value) - 9;
        case 5:
            return sum(table, table + value % 8);
        case 6:
            return twice(thrice(value));
        default:
            return 0;
    }
}

[[gnu::noinline]] inline uint32_t of_variable_length(uint32_t seed) {
    uint32_t total = 0;
    for (uint32_t count = 1 + seed % 5; count < 5000; count *= 9) {
        auto* words = static_cast<uint32_t*>(__builtin_alloca(4 * count));
        uint32_t more[count];  // NOLINT(clang-diagnostic-vla)
        for (uint32_t index = 0; index < count; ++index) {
            more[index] = words[index] = index * seed;
        }
        total +=
            sum(through_a_word(words), words + count) + sum(more, through_a_word(more + count));
    }
    return total;
}

[[gnu::noinline]] inline uint32_t realigned(uint32_t seed) {
    alignas(128) uint32_t words[4] = {seed, 1, 2, 3};
    return sum(words, through_a_word(words + 4)) + reinterpret_cast<uintptr_t>(words) % 128;
}

[[gnu::noinline]] inline Large copied(const Large& from) { return from; }

inline int format(char* text, size_t room, const char* pattern, ...) {
    va_list values;
    va_start(values, pattern);
    const int letters = vsnprintf(text, room, pattern, values);
    va_end(values);
    return letters;
}

inline void work(uint32_t seed, uint32_t* words) {
    uint32_t local[6] = {seed, 2, 3, 4, 5, 6};
    words[0] = (through_a_word(local) == local) + 2 * (through_a_word(table) == table) +
               4 * (through_a_word(&twice) == &twice) +
               8 * (through_a_word(kNames[1]) == kNames[1]);
    words[1] = sum(through_a_word(local), local + 6) + (through_a_word(local + 5) - local);
    *through_a_word(into_table) = seed;
    words[2] = sum(table, through_a_word(table + 8));
    words[3] = through_a_word(seed % 2 == 0 ? &twice : &thrice)(seed);
    const Shape whole;
    const Half half;
    words[4] = through_a_word(seed % 3 == 0 ? &whole : &half)->area(seed);
    words[5] = by_jump_table(seed % 8, seed);
    words[6] = of_variable_length(seed);
    words[7] = realigned(seed);
    Large large{};
    large.words[seed % 300] = seed;
    const Large copy = copied(*through_a_word(&large));
    words[8] = sum(copy.words, copy.words + 300);

    char text[64];
    const char* name = kNames[seed % 4];
    const int letters =
        (seed % 2 == 0 ? &format : &snprintf)(text, sizeof text, "%-6s|%04x|%.2f|%c%%|%lld", name,
                                              seed, 0.25 * seed, 'a' + seed % 26, -3LL * seed);
    strcpy(text + letters, name);  // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    memmove(text + 1, text, seed % 7);
    strncat(text, name, seed % 6);
    words[9] = strspn(text, name) + 7 * strcspn(text, name + 2) + 49 * (strpbrk(text, name) - text);
    for (size_t index = 0; index < strlen(text); ++index) {
        words[9] = 31 * words[9] + text[index];
    }
    words[10] = (strchr(text, '|') - text) + 100 * (strcmp(name, "north") > 0) +
                1000 * (memcmp(text, name, 1 + seed % 4) == 0);
    int power = 0;
    words[11] = floor(1000 * frexp(exp(0.01 * seed), &power)) + 1000 * power;
}

}  // namespace pointer_work

#ifdef NOC_INDEX
void kernel_main() {
    auto* words = reinterpret_cast<uint32_t*>(uintptr_t{get_write_ptr(0)});
    pointer_work::work(get_arg_val<uint32_t>(0), words + 16 * NOC_INDEX);
    // By now every other core has stored its own seed.
    for (volatile uint32_t turn = 0; turn < 2000; turn = turn + 1) {
    }
    words[16 * NOC_INDEX + 12] = *through_a_word(&pointer_work::table[5]);
    words[16 * NOC_INDEX + 13] = get_write_ptr(0);
}
#endif
