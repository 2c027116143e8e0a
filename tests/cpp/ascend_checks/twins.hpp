// A kernel with a fault, and its clean twin.
#pragma once

#include <set>

#include "ascend/card_test.hpp"

namespace twins {

using namespace AscendC;
using namespace card_test;
using enum TPosition;

/// The lines that the faulty kernel's finding must name.
inline std::set<int>& blamed_lines() {
    static std::set<int> lines;
    return lines;
}
#define BLAMED(...) (twins::blamed_lines().insert(__LINE__), __VA_ARGS__)

using Twins = std::function<void(bool faulty)>;
enum class On { kCube, kOneVector, kBothVectors };

/// The text of all of a launch's errors, or else of its warnings.
inline std::string all_findings(const std::function<void()>& cube,
                                const std::function<void()>& vector, uint32_t cores = 1) {
    std::string warnings;
    sunfleck::ascend::settings().threads = 1;
    const std::string errors = failure_of([&] {
        for (const std::string& text : sunfleck::ascend::launch(cores, cube, vector).warnings) {
            warnings += text + "\n";
        }
    });
    return errors + warnings;
}

inline std::string findings_on(On cores, const std::function<void()>& kernel) {
    if (cores == On::kCube) {
        return all_findings(kernel, {});
    }
    return all_findings({}, [&] {
        if (cores == On::kBothVectors || GetSubBlockIdx() == 0) {
            kernel();
        }
    });
}

/// The first finding must have the words, and name the lines.
inline void expect_first(const std::string& findings, std::initializer_list<std::string> words) {
    const std::string first =
        findings.substr(0, std::min(findings.find("\nwarning ["), findings.find("\nerror ["))) +
        "\n";
    expect_words(first, words);
    EXPECT_FALSE(blamed_lines().empty());
    for (const int number : std::exchange(blamed_lines(), {})) {
        expect_words(first, {line(number) + "\n"});
    }
}

inline void expect_twins(On cores, std::initializer_list<std::string> words, const Twins& kernel) {
    EXPECT_EQ(findings_on(cores, [&] { kernel(false); }), "");
    blamed_lines().clear();
    expect_first(findings_on(cores, [&] { kernel(true); }), words);
}

template <HardEvent kEvent>
void fence() {
    SetFlag<kEvent>(0);
    WaitFlag<kEvent>(0);
}

inline LoadData2DParams fractals(uint8_t count) { return {0, count, 1, 0, 0, false, 0}; }

inline FixpipeParamsV220 sums_of(uint16_t rows, uint16_t columns) {
    return {columns, rows, rows, columns, false};
}

}  // namespace twins
