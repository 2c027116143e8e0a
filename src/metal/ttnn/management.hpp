// The card's management processor, as far as a driver needs it to open the card: it has booted,
// says what the card is made of, and acknowledges messages about power and clocks.
#pragma once

#include "metal/ttnn/sparse_memory.hpp"

namespace sunfleck::ttnn {

class Management {
public:
    static constexpr unsigned kX = 8;
    static constexpr unsigned kY = 0;

    Management();

    void read(uint64_t address, std::span<std::byte> bytes) { memory_.read(address, bytes); }
    void write(uint64_t address, std::span<const std::byte> bytes);

private:
    void answer_messages(uint32_t queue);

    SparseMemory memory_;
};

}  // namespace sunfleck::ttnn
