// The parts that this machine's findings are written from.
#pragma once

#include <string>

#include "ascend/chip/hardware.hpp"
#include "report/finding.hpp"

namespace sunfleck::ascend {

/// An instruction, as a finding names it.
struct Label {
    const char* name = "";
    Site site;
};

/// Thrown inside the machine to stop a core. It never passes through a kernel's frames.
struct Stop {
    check::Finding finding;
};

[[gnu::format(printf, 1, 2)]] std::string text(const char* format, ...);

/// "L1 bytes 0x0 to 0xffff"
std::string describe(Space space, const check::Footprint& at);
/// "MTE2_MTE1 id 3"
std::string describe_flag(uint32_t flag);

/// "<actor> <action> (<instruction>) at <line>"
check::Site site_of(const std::string& actor, const std::string& action, const Label& label);

/// Refuses an instruction as it is issued.
[[noreturn, gnu::cold, gnu::format(printf, 3, 4)]] void refuse(const Label& label, const char* rule,
                                                               const char* format, ...);

}  // namespace sunfleck::ascend
