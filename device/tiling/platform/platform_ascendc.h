// What a host program may ask about the card: the chip of sunfleck::ascend::settings().
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B };

class PlatformAscendC {
public:
    uint32_t GetCoreNumAic() const;
    uint32_t GetCoreNumAiv() const { return 2 * GetCoreNumAic(); }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const;
    SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
};

class PlatformAscendCManager {
public:
    static PlatformAscendC* GetInstance();
};

}  // namespace platform_ascendc
#pragma GCC visibility pop
