// What a host program may ask about the card: the chip of sunfleck::ascend::settings().
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
namespace platform_ascendc {

class PlatformAscendC {
public:
    uint32_t GetCoreNumAic() const;
    uint32_t GetCoreNumAiv() const { return 2 * GetCoreNumAic(); }
};

class PlatformAscendCManager {
public:
    static PlatformAscendC* GetInstance();
};

}  // namespace platform_ascendc
#pragma GCC visibility pop
