// Damaged headers and encodings give a result or a clear error, and nothing else.
#include <cstring>

#include "base/os/files.hpp"
#include "fuzz/fuzzer.hpp"
#include "sunfleck/abi.hpp"
#include "sunfleck/engines.hpp"

namespace sunfleck::fuzz {
namespace {

constexpr const char* kHeader = R"(#pragma once
#include <stdint.h>
#define KM_WIDTH (4u << 2) /* bytes */
#if 0
constexpr uint32_t kHandlerOff = 9;
#elif defined(KM_WIDTH) && KM_WIDTH > 3
enum : uint32_t { kHandlerFirst = 1, kHandlerSecond, kLast = KM_WIDTH / 2 % 5 };
#endif
namespace app {  // A comment.
inline constexpr uint32_t kBase = 0x1'0, kMask = ~0u >> (kBase - 1);
constexpr uint32_t kHandlerThird = kBase > 2 ? static_cast<uint32_t>(kBase + 'a') : 0b11;
struct Words { uint32_t first, second; uint32_t third; };
}
)";

/// This one can be read until it is damaged.
constexpr const char* kSoundHeader = R"(#define KM_WIDTH (2 + 2)
namespace app::inner { constexpr uint32_t kBase(KM_WIDTH), kHandlerFirst = kBase << 1; }
#undef KM_WIDTH
namespace other = app::inner;
using other::kBase;
struct Words { uint32_t first, second; };
struct Base { static const uint32_t kMore{3}; };
struct [[nodiscard]] Derived final : public Base { enum class Kind : uint8_t { kHandlerSecond = kMore }; };
enum Handler { kNone = static_cast<uint32_t>(Derived::kMore), kHandlerThird };
)";

std::string damaged_header(Random& random) {
    constexpr std::array kPieces{"(",    ")",       "{",  "}",        "\n#if ",     "\n#endif\n",
                                 "/*",   "\"",      "'",  "\\\n",     "R\"x(",      "/0",
                                 "<<99", "-",       "?",  "sizeof(",  "enum ",      "\n#else\n",
                                 "%-1",  "\r\n",    "0x", "KM_WIDTH", "\n#define ", ";",
                                 ",",    "struct ", "[",  "=",        "4294967296", "\xEF\xBB\xBF"};
    std::string text = random() % 2 == 0 ? kHeader : kSoundHeader;
    for (unsigned edits = 1 + random() % 4; edits > 0; --edits) {
        const size_t place = random() % (text.size() + 1);
        const unsigned kind = random() % 8;
        if (kind < 2) {
            text.erase(place, kind == 0 ? random() % 12 : random() % 200);
        } else if (kind == 2) {
            text.insert(place, 1, static_cast<char>(random()));
        } else {
            std::string piece = one_of(random, kPieces);
            for (unsigned doublings = random() % 64 == 0 ? 12 : 0; doublings > 0; --doublings) {
                piece += piece;
            }
            text.insert(place, piece);
        }
    }
    return text;
}

template <class Read>
void fuzz_header(Read read) {
    run(300, [&](Random& random) {
        const os::MemoryFile file(damaged_header(random));
        try {
            read(file.path());
            return true;
        } catch (const abi::HeaderError& error) {
            EXPECT_NE(std::strstr(error.what(), file.path().c_str()), nullptr) << error.what();
            return false;
        }
    });
}

TEST(Fuzz, HandlerHeaders) {
    fuzz_header([](const std::string& path) { abi::handlers(path); });
}

TEST(Fuzz, ConstantsAndStructs) {
    fuzz_header([](const std::string& path) {
        abi::constants({path});
        abi::struct_fields(path, "Words");
    });
}

void count_to_three(engines::Code& code, engines::Register count, engines::Register three) {
    const engines::Label again = code.label();
    code.addi(count, count, 1);
    code.mod(count, count, three);
    code.jnz(count, again);
}

template <class Script>
void fuzz_encoding(const Script& script) {
    const engines::Bytes original = script.encode();
    run(1000, [&](Random& random) {
        engines::Bytes bytes = original;
        for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
            const std::array<uint32_t, 6> words{
                0, 1, 16, ~0U, uint32_t(random() % 300), uint32_t(random())};
            const uint32_t word = one_of(random, words);
            std::memcpy(&bytes[random() % (bytes.size() / 4) * 4], &word, 1 + random() % 4);
        }
        bytes.resize(random() % 16 == 0 ? random() % (bytes.size() + 8) : bytes.size());
        try {
            const Script decoded = Script::decode(bytes);
            EXPECT_EQ(Script::decode(decoded.encode()).encode(), decoded.encode());
            // A script may lawfully run for as long as its own limits say.
            if (std::memcmp(bytes.data(), original.data(), 12 * sizeof(uint32_t)) == 0) {
                engines::simulate(bytes);
            }
            return true;
        } catch (const std::invalid_argument& error) {
            EXPECT_GT(std::strlen(error.what()), 10U);
        } catch (const Error& error) {
            EXPECT_GT(std::strlen(error.what()), 10U);
        }
        return false;
    });
}

TEST(Fuzz, StreamEncodings) {
    engines::Stream stream({.max_steps = 200});
    const engines::Register count = stream.new_register();
    stream.submit({.handler = 1, .first = 0U, .count = 2U, .args = {count, 7U}}, true);
    count_to_three(stream, count, stream.constant(3));
    stream.wait(0);
    stream.result(count);
    stream.halt(count);
    fuzz_encoding(stream);
}

TEST(Fuzz, GraphEncodings) {
    engines::Graph graph({.max_runs = 3, .step_limit = 200});
    const engines::Register count = graph.new_register();
    const engines::Node first =
        graph.command({.handler = 1, .first = 0U, .count = 2U, .args = {count}}, {}, count);
    engines::CpuNode cpu = graph.cpu({.after = {first}});
    count_to_three(cpu, count, graph.constant(3));
    cpu.set(graph.again(), 1);
    graph.join({.after = {first, cpu.node()}, .skip_if_zero = count});
    fuzz_encoding(graph);
}

}  // namespace
}  // namespace sunfleck::fuzz
