#include "blackhole/chip/waits.hpp"

#include <fmt/format.h>

namespace sunfleck::blackhole {

std::string text_of(const device::WaitLabel& label) {
    std::string text = label.text != nullptr ? label.text : "";
    for (const uint32_t number : {label.first, label.second}) {
        const size_t field = text.find("{}");
        if (const size_t group = text.find("{group}"); group < field) {
            text.replace(group, 7, fmt::format("({}, {})", number & 0xFFFF, number >> 16));
        } else if (field != std::string::npos) {
            text.replace(field, 2, fmt::to_string(number));
        }
    }
    return text;
}

}  // namespace sunfleck::blackhole
