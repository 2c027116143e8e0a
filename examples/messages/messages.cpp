// The same walks from a C++ host, with a stream on the card to start three runs of them:
//
//     sunfleck c++ messages.cpp -o messages && ./messages kernels
#include <cstdio>
#include <sunfleck/sunfleck.hpp>

int main(int argc, char** argv) try {
    using namespace sunfleck;
    constexpr uint32_t kMessages = 500, kRuns = 3, kForwardsPerRun = 10;
    const std::filesystem::path kernels = argc > 1 ? argv[1] : "kernels";

    Session session;
    const Tensor tallies = session.empty({120, 4}, DType::kUint32, Layout::kRow, session.grid());
    Program program{.name = "walk",
                    .kernels = message_kernels(kernels / "compute.cpp"),
                    .handlers = abi::handlers(kernels / "messages.h")};
    Run run = session.load(program.dynamic({"walk"}, {.max_live = 4096, .queue_messages = 4096}));

    engines::Stream stream;
    const engines::Register forwards = stream.new_register();
    const engines::Label again = stream.label();
    stream.addi(forwards, forwards, kForwardsPerRun);
    stream.submit({.handler = program.handler("walk"),
                   .first = 0U,
                   .count = 120U,
                   .args = {kMessages, forwards, tallies.address()},
                   .exclusive = true});
    stream.jlt(forwards, stream.constant(kRuns * kForwardsPerRun), again);
    stream.halt(forwards);
    const engines::Event end = run.wait_engine(run.start(run.upload(stream.encode()))).back();
    run.stop();

    uint32_t visits = 0;
    for (const CoreState& state : run.state()) {
        visits += state.talk.dynamic.head;
    }
    const uint32_t expected = kMessages * (kRuns + kForwardsPerRun * kRuns * (kRuns + 1) / 2);
    std::printf("%u visits of %u in %.0f us of card time\n", visits, expected,
                static_cast<double>(end.ticks) / 50);
    return visits == expected ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
