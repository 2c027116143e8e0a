#include "metal/ttnn/pcie.hpp"

namespace sunfleck::ttnn {
namespace {

constexpr uint32_t kBlackholeIdentity = 0xb140'1e52;
constexpr std::array<uint64_t, 3> kBars{0x1'0000'0000, 0x1'2000'0000, 0x8'0000'0000};

// The first BAR starts with the small windows, and the last holds the large ones. Each window has
// three words that say where it points.
constexpr unsigned kSmallWindows = 202;
constexpr unsigned kSmallWindowBits = 21;
constexpr unsigned kLargeWindowBits = 32;
constexpr uint64_t kWindowWords = kBars[0] + 0x1FC0'0000;

// The NoC's registers of the PCIe tile itself.
constexpr uint64_t kOwnCoordinates = kBars[0] + 0x1FD0'4044;
constexpr uint64_t kNocOptions = kBars[0] + 0x1FD0'4100;
constexpr uint32_t kTranslatesCoordinates = 1 << 14;

}  // namespace

Pcie::Pcie() {
    registers_.set(kOwnCoordinates, 2);
    registers_.set(kNocOptions, kTranslatesCoordinates);
}

uint32_t Pcie::configuration(uint32_t device, uint32_t offset) {
    constexpr uint32_t kFirstBar = 0x10;
    constexpr uint32_t kIs64Bit = 4;
    if (device != 0) {
        return UINT32_MAX;
    }
    if (const uint32_t bar = (offset - kFirstBar) / 8; bar < kBars.size()) {
        return offset % 8 == 0 ? static_cast<uint32_t>(kBars[bar]) | kIs64Bit : kBars[bar] >> 32;
    }
    return offset == 0 ? kBlackholeIdentity : 0;
}

std::optional<TileAddress> Pcie::through_window(uint64_t address) {
    const bool is_large = address >= kBars[2];
    const unsigned bits = is_large ? kLargeWindowBits : kSmallWindowBits;
    const uint64_t number = (address - kBars[is_large ? 2 : 0]) >> bits;
    if (number >= kSmallWindows) {
        return std::nullopt;
    }
    const auto words = registers_.get<unsigned __int128>(
        kWindowWords + 12 * (number + (is_large ? kSmallWindows : 0)));
    // The high bits of the address come first, then four coordinates, the NoC and the multicast.
    const auto field = [&](unsigned index) {
        return static_cast<unsigned>(words >> (64 - bits + 6 * index)) & 63;
    };
    const bool is_multicast = (field(4) & 4) != 0;
    return TileAddress{field(is_multicast ? 2 : 0), field(is_multicast ? 3 : 1), field(0), field(1),
                       static_cast<uint64_t>(words) << bits | address % (uint64_t{1} << bits)};
}

}  // namespace sunfleck::ttnn
