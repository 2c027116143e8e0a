// The wheel's inits leave constants, recorded instructions and a step in the vector unit for their
// functions. This keeps who has left what, to tell when a function uses another's.
#pragma once

#include <array>
#include <cstdint>

namespace sunfleck::blackhole {

class Processor;

class VectorOwners {
public:
    /// An init may leave a table in these registers.
    static constexpr uint32_t kWritable = 8;
    static constexpr uint32_t kFirstConstant = 12;
    /// Stands for the recorded instructions, as a register's number stands for its constant.
    static constexpr uint32_t kRecording = 15;
    /// The same for the one address mode that each init sets to a step of its own.
    static constexpr uint32_t kStep = 16;
    static constexpr uint32_t kAddressModeOfStep = 6;

    /// See device::VectorCalls::enter_function.
    void enter(Processor& cpu, const char* name, const char* header);
    void note_set(const Processor& cpu, uint32_t number);
    void note_use(Processor& cpu, uint32_t number) {
        if (number >= kFirstConstant || number < kWritable) {
            judge_use(cpu, number);
        }
    }

private:
    struct Function {
        /// Null for a kernel's own code.
        const char* name = nullptr;
        const char* header = nullptr;
        const Processor* cpu = nullptr;
        uintptr_t site = 0;
    };

    void judge_use(Processor& cpu, uint32_t number);

    /// For math and for pack: the one that it is in, and a bit for each thing judged there.
    std::array<Function, 2> running_;
    std::array<uint32_t, 2> judged_{};
    /// The first stands for all the writable registers.
    std::array<Function, kStep + 1> owners_;
};

}  // namespace sunfleck::blackhole
