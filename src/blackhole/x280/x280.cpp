#include "blackhole/x280/x280.hpp"

#include <cstring>

#include "base/assert.hpp"

namespace sunfleck::blackhole {

void X280::receive(const Delivery& delivery) {
    SUNFLECK_ASSERT(delivery.kind == Delivery::Kind::kWriteData);
    std::vector<uint32_t> words((delivery.bytes + 3) / 4);
    std::memcpy(words.data(), delivery.data, delivery.bytes);
    mail_.push_back({delivery.time, delivery.sender, delivery.address, std::move(words)});
}

}  // namespace sunfleck::blackhole
