#include "ascend/chip/hardware.hpp"

#include <fmt/format.h>

namespace sunfleck::ascend {

std::string describe(Space space, const check::Footprint& at) {
    return fmt::format("{} bytes 0x{:x} to 0x{:x}", facts(space).name, at.offset, at.end() - 1);
}

std::string describe_flag(uint32_t flag) {
    const uint32_t id = flag % kFlagsPerEvent;
    return id == kInsertedId ? fmt::format("{}, inserted", event_of(flag).name)
                             : fmt::format("{} id {}", event_of(flag).name, id);
}

}  // namespace sunfleck::ascend
