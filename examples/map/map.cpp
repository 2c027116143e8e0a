// The same map from a C++ host:
//
//     sunfleck c++ map.cpp -o map && ./map kernels
#include <cstdio>
#include <sunfleck/sunfleck.hpp>

int main(int argc, char** argv) try {
    using namespace sunfleck;
    const std::filesystem::path kernels = argc > 1 ? argv[1] : "kernels";
    const Shape shape{320, 192};
    std::vector<float> a(shape[0] * shape[1]);
    std::vector<float> b(a.size());
    for (size_t index = 0; index < a.size(); ++index) {
        a[index] = static_cast<float>(index % 97);
        b[index] = static_cast<float>(index % 31) - 15;
    }

    Session session;
    const Tensor left = session.tensor(a, shape, DType::kBfloat16, Layout::kTile);
    const Tensor right = session.tensor(b, shape, DType::kBfloat16, Layout::kTile);
    const Tensor sum = session.empty(shape, DType::kBfloat16, Layout::kTile);
    const auto buffer = [&](uint32_t index) {
        return Buffer{index, sum.dtype(), sum.page_bytes(), 2};
    };

    Run run = session.load({
        .name = "add",
        .kernels = kernels,
        .buffers = {buffer(0), buffer(1), buffer(16)},
        .compile_args = {{"reader", left.accessor_args()}, {"writer", sum.accessor_args()}},
        .handlers = abi::handlers(kernels / "map.h"),
    });
    const auto tiles = static_cast<uint32_t>(sum.pages());
    const Event event = run.wait(run.submit({
        .handler = "add",
        .group = layout::Group{0, 12},
        .args = {left.address(), right.address(), sum.address(), tiles},
    }));
    run.stop();

    const std::vector<float> result = sum.read();
    size_t wrong = 0;
    for (size_t index = 0; index < result.size(); ++index) {
        wrong += result[index] != a[index] + b[index] ? 1 : 0;
    }
    std::printf("%u tiles on 12 cores: %.1f us of card time, %zu values wrong\n", tiles,
                event.microseconds(), wrong);
    return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
