// Where a launch's buffers lie in each core's L1.
#pragma once

#include "host/image_builder.hpp"

namespace sunfleck::detail {

class BufferPlan {
public:
    /// Throws ProgramError or std::invalid_argument, with `name` in front.
    BufferPlan(std::string name, const Launch& launch, Device& device);

    /// The lowest address that is free on all those cores. Throws L1BudgetError.
    uint32_t take(const std::vector<uint32_t>& cores, uint64_t bytes);

    const std::vector<blackhole::BufferLayout>& on(uint32_t core) const { return by_core_[core]; }
    /// The same without their places.
    const std::vector<Buffer>& declared_on(uint32_t core) const { return declared_[core]; }
    /// Null if the core has no such buffer.
    const blackhole::BufferLayout* find(uint32_t index, uint32_t core) const;

    /// Throws unless it is alive, on the launch's card. `use` is for the message.
    void require_of_this_session(const Tensor& tensor, const std::string& use) const;

private:
    void add(const PlacedBuffer& placed, const std::vector<uint32_t>& cores);
    uint32_t address_over(const Buffer& buffer, const Tensor& tensor, uint32_t last_core) const;
    const blackhole::BufferLayout& below(const Buffer& buffer, uint32_t other, uint32_t core) const;

    const std::string name_;
    Device& device_;
    std::vector<uint64_t> taken_bytes_;
    std::vector<std::vector<blackhole::BufferLayout>> by_core_;
    std::vector<std::vector<Buffer>> declared_;
};

/// Throws std::invalid_argument unless they are different cores of the launch. `whose` starts the
/// message.
void require_among(const std::string& whose, const std::vector<uint32_t>& cores,
                   const Launch& launch);

}  // namespace sunfleck::detail
