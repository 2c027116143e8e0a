// In a checked run: writes that stay in L1, and so do not fault, but leave the place that they were
// meant for.
#pragma once

#include "blackhole/chip/observer.hpp"

namespace sunfleck::blackhole {

class Bounds final : public Observer {
public:
    /// On the card, the kernels' code lies between the firmware and `first_data_address`.
    explicit Bounds(uint32_t first_data_address) : code_end_(first_data_address) {}

private:
    void touching(Processor& cpu, uint32_t address, uint32_t bytes, jit::Probed kind,
                  uintptr_t site) override;
    void issuing(Processor& cpu, Request& request) override;
    void check_code(Processor& cpu, uint32_t address, uint32_t bytes, uintptr_t site) const;

    const uint32_t code_end_;
};

}  // namespace sunfleck::blackhole
