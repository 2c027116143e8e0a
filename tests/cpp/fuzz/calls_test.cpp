// Random calls of the kernel API end well or break a named rule; they never crash the card.
#include "fuzz/fuzzer.hpp"
#include "sunfleck/session.hpp"

namespace sunfleck::fuzz {
namespace {

Words random_calls(Random& random) {
    constexpr std::array kOdd{4U, 8U, 17U, 63U, 64U, 1000U, 1U << 16, 1U << 31, ~0U};
    Words words{0};
    for (unsigned calls = random() % 6; calls > 0; --calls) {
        words.push_back(random());
        for (unsigned argument = 0; argument < 3; ++argument) {
            words.push_back(random() % 12 == 0 ? one_of(random, kOdd) : random() % 4);
        }
    }
    words[0] = words.size();
    return words;
}

TEST(Fuzz, KernelCalls) {
#ifdef __x86_64__
    const Settings settings{.check = true};
#else
    const Settings settings{};
#endif
    Session session({.settings = settings, .log = [](const std::string&) {}});
    const Tensor tensor = session.empty({64, 64}, DType::kBfloat16, Layout::kTile);
    run(24, [&](Random& random) {
        const Kernel kernel{.source = SUNFLECK_SOURCE_DIR "/tests/cpp/fuzz/calls_kernel.cpp",
                            .args = [&](uint32_t) { return random_calls(random); }};
        Launch launch{.buffers = {{0, DType::kBfloat16, 2048, 4},
                                  {1, DType::kBfloat16, 2048, 3},
                                  {2, DType::kFloat32, 4096, 2},
                                  {3, DType::kUint32, 64, 2}},
                      .common_args = {tensor.address()}};
        if (random() % 2 == 0) {
            launch.compute = kernel;
        } else {
            launch.reader = kernel;
            launch.cores = {0, 1};
        }
        try {
            session.launch(launch);
            return true;
        } catch (const KernelFailed& error) {
            const std::string text = error.what();
            EXPECT_TRUE(text.starts_with("launch: error [") ||
                        text.find("waits for") != std::string::npos)
                << text;
            for (const char* accident :
                 {"segmentation fault", "[abort]", "[trap]", "[divide-by-zero]", "[exception]"}) {
                EXPECT_EQ(text.find(accident), std::string::npos) << text;
            }
            return false;
        }
    });
}

}  // namespace
}  // namespace sunfleck::fuzz
