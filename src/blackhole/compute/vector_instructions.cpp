// The calls of kernels that drive the vector unit themselves, by its instructions or by sfpi::
// code.
//
// An instruction takes a cycle, and one more if it needs the late result of the one before. The
// code round these calls is not metered, because on the card it is those instructions.
#include "blackhole/compute/dst_lanes.hpp"
#include "blackhole/compute/units.hpp"

namespace sunfleck::blackhole::compute {
namespace {

using math::Opcode;
using math::Sfpu;
using math::SfpuInstruction;
using math::Vector;

constexpr uint32_t kDstRows = 1024;

class Issuer {
public:
    [[gnu::always_inline]] Issuer()
        : cpu_(Processor::enter_ahead()), state_(engine_of(cpu_).vector_state(cpu_)) {}

    Sfpu& unit() { return state_.unit; }
    /// Register 15 is built in.
    void note_set(uint32_t number) {
        state_.owners.note_set(cpu_, number == 15 ? Sfpu::kZero : number);
    }
    void note_use(uint32_t number) {
        state_.owners.note_use(cpu_, number == 15 ? Sfpu::kZero : number);
    }
    void enter_function(const char* name, const char* header) {
        state_.owners.enter(cpu_, name, header);
    }
    Vector& variable(const Vector* pointer) { return const_cast<Vector&>(cpu_.object_at(pointer)); }
    void spend(uint32_t cycles) {
        state_.late_result = nullptr;
        cpu_.spend(cycles);
    }

    void issue(SfpuInstruction instruction) {
        if (VectorThread& own = thread(); own.left_to_record != 0) {
            record(instruction, nullptr);
            if (!own.runs_while_recording) {
                spend(1);
                return;
            }
        }
        if (instruction.opcode() == Opcode::kReplay) {
            replay(instruction.field(14, 5), instruction.field(4, 6), instruction.mode());
        } else {
            run_on_registers(instruction);
        }
    }

    void on_values(SfpuInstruction instruction, Vector* out, const Vector* x, const Vector* y,
                   const Vector* z) {
        Vector result = x != nullptr ? variable(x) : Vector{};
        Vector* const second = y != nullptr ? &variable(y) : &result;
        Vector* const third = z != nullptr ? &variable(z) : &result;
        if (thread().left_to_record != 0 && !thread().runs_while_recording) [[unlikely]] {
            const uint32_t place = record_on_values(instruction, {{result, *second, *third}});
            if (out != nullptr) {
                variable(out).product = RecordedValues::kAwaited | place;
            }
            return;
        }
        const uint32_t multiplied =
            instruction.opcode() == Opcode::kMultiply ? note_product(result, *second) : 0;
        if (instruction.opcode() != Opcode::kAdd || !join(instruction, result, *second)) {
            const bool waits = state_.late_result != nullptr &&
                               ((x != nullptr && &variable(x) == state_.late_result) ||
                                second == state_.late_result || third == state_.late_result);
            run_on_variables(instruction,
                             {&result, second, third, &result, &result, &result, &result, &result});
            spend(waits ? 2 : 1);
        }
        if (out != nullptr) {
            result.product = multiplied;
            variable(out) = result;
            state_.late_result = is_late(instruction) ? &variable(out) : nullptr;
        }
    }

    void run_on_variables(SfpuInstruction instruction,
                          const std::array<Vector*, Sfpu::kWritable>& registers) {
        refuse_while_recording();
        math::LaneFlags all;
        run(instruction, {registers, instruction.opcode() == Opcode::kStore ? unit().flags : all});
    }

    void refuse_while_recording() {
        if (thread().left_to_record != 0) {
            cpu_.fail("not-modelled",
                      "of sfpi:: code, Sunfleck records only loads, stores and arithmetic on "
                      "variables, and does not run it meanwhile");
        }
    }

private:
    VectorThread& thread() { return state_.threads[cpu_.role == Role::kPack ? 1 : 0]; }

    uint32_t record(SfpuInstruction instruction, std::unique_ptr<RecordedValues> values) {
        VectorThread& own = thread();
        const uint32_t place = own.next_to_record++ % own.recorded.size();
        --own.left_to_record;
        own.recorded[place] = instruction.word;
        own.recorded_values[place] = std::move(values);
        return place;
    }

    /// As the card's compiler does, it joins an addition to the multiplication just before it.
    uint32_t record_on_values(SfpuInstruction instruction, const RecordedValues& values) {
        VectorThread& own = thread();
        const uint32_t last = (own.next_to_record - 1) % own.recorded.size();
        const auto is_last = [&](const Vector& x) {
            return x.product == (RecordedValues::kAwaited | last);
        };
        const bool is_first = is_last(values.operands[0]);
        if (instruction.opcode() == Opcode::kAdd && is_first != is_last(values.operands[1]) &&
            own.recorded_values[last] != nullptr &&
            SfpuInstruction{own.recorded[last]}.opcode() == Opcode::kMultiply) {
            own.recorded[last] = device::instruction(
                Opcode::kMultiplyAdd, 1 << 12 | 2 << 8 | signs_of(instruction, is_first));
            own.recorded_values[last]->operands[2] = values.operands[is_first ? 1 : 0];
            return last;
        }
        spend(1);
        return record(instruction, std::make_unique<RecordedValues>(values));
    }

    void replay_on_values(SfpuInstruction instruction, RecordedValues& values) {
        const auto& all = thread().recorded_values;
        std::array<Vector, 3> operands = values.operands;
        for (Vector& operand : operands) {
            if (const auto& source = all[operand.product % all.size()];
                operand.product >= RecordedValues::kAwaited && source != nullptr) {
                operand = source->result;
            }
        }
        auto& [x, y, z] = operands;
        run_on_variables(instruction, {&x, &y, &z, &x, &x, &x, &x, &x});
        values.result = x;
        spend(is_late(instruction) ? 2 : 1);
    }

    /// Of the SFPMAD that an addition joins, whose first or second operand is the product.
    static uint32_t signs_of(SfpuInstruction addition, bool is_first) {
        return is_first ? addition.mode() : addition.mode() >> 1 | addition.mode() % 2 << 1;
    }

    static bool is_late(SfpuInstruction instruction) {
        constexpr Opcode kLate[] = {Opcode::kMultiplyAdd,       Opcode::kAdd,
                                    Opcode::kMultiply,          Opcode::kAddImmediate,
                                    Opcode::kMultiplyImmediate, Opcode::kLookUp,
                                    Opcode::kLookUp8,           Opcode::kMultiplyIntegers};
        return std::ranges::count(kLate, instruction.opcode()) != 0;
    }

    void run_on_registers(SfpuInstruction instruction) {
        std::array<Vector*, Sfpu::kWritable> registers{};
        for (size_t number = 0; number < registers.size(); ++number) {
            registers[number] = &unit().registers[number];
        }
        run(instruction, {registers, unit().flags});

        const Opcode opcode = instruction.opcode();
        const auto is_awaited = [&](uint32_t number) {
            return &unit().registers[number] == state_.late_result;
        };
        const bool has_three = (opcode >= Opcode::kMultiplyAdd && opcode <= Opcode::kMultiply) ||
                               opcode == Opcode::kMultiplyIntegers;
        if (opcode == Opcode::kConfigure) {
            note_set(instruction.d() < Sfpu::kWritable ? Sfpu::kZero : instruction.d());
        } else if (opcode >= Opcode::kLoad && opcode <= Opcode::kApproximate) {
            note_set(0);
        }
        if (has_three) {
            for (const uint32_t number : {instruction.a(), instruction.b(), instruction.c()}) {
                note_use(number);
            }
        }
        const bool waits = opcode == Opcode::kStore ? is_awaited(instruction.field(20, 4))
                           : has_three
                               ? is_awaited(instruction.a()) || is_awaited(instruction.b()) ||
                                     is_awaited(instruction.c())
                               : opcode > Opcode::kLookUp8 && opcode != Opcode::kVectorNop &&
                                     (is_awaited(instruction.c()) || is_awaited(instruction.d()));
        const bool takes_two =
            opcode == Opcode::kSwap ||
            (opcode == Opcode::kShiftLanes && instruction.mode() >= 2 && instruction.mode() <= 4);
        spend(1 + (waits ? 1 : 0) + (takes_two ? 1 : 0));
        state_.late_result =
            is_late(instruction) ? &unit().registers[instruction.target()] : nullptr;
    }

    void run(SfpuInstruction instruction, const math::SfpuOperands& operands) {
        switch (instruction.opcode()) {
            case Opcode::kLoad:
            case Opcode::kStore:
                return move_lanes(instruction, operands);
            case Opcode::kSetCounters:
            case Opcode::kAdvanceCounters:
                return move_counter(instruction);
            case Opcode::kSetThreadRegister:
                return set_thread_register(instruction.field(16, 8), instruction.field(0, 16));
            case Opcode::kNop:
                return;
            case Opcode::kStall:  // Whatever it names, this CPU's unit finishes its work.
                engine_of(cpu_).backlog.settle();
                return cpu_.work(0);
            default:
                return judge(instruction, math::execute(unit(), instruction, operands));
        }
    }

    void judge(SfpuInstruction instruction, math::SfpuOutcome outcome) {
        if (outcome == math::SfpuOutcome::kNotModelled) {
            cpu_.fail(
                "not-modelled", "Sunfleck does not model the instruction {:#010x}{}",
                instruction.word,
                instruction.opcode() == Opcode::kLoadMacro ? ", an SFPLOADMACRO" : " in that mode");
        }
        if (outcome != math::SfpuOutcome::kDone) {
            cpu_.fail(
                "lane-flags", "{}",
                outcome == math::SfpuOutcome::kStackFull
                    ? "more than 8 conditions of the vector unit are open; each v_elseif counts"
                    : "SFPPOPC comes without an SFPPUSHC");
        }
    }

    void move_lanes(SfpuInstruction instruction, const math::SfpuOperands& operands) {
        VectorThread& own = thread();
        const uint32_t number = instruction.field(20, 4);
        const LaneAccess access{
            (engine_of(cpu_).dst_offset(cpu_) + own.counter + instruction.field(0, 10)) % kDstRows,
            instruction.a(), operands.flags.enabled()};
        if (instruction.opcode() == Opcode::kStore) {
            store_to_dst(
                cpu_, access,
                number < Sfpu::kWritable ? *operands.registers[number] : unit().registers[number]);
            cpu_.count_operations(device::kVectorLanes);
        } else if (number < Sfpu::kWritable) {
            load_from_dst(cpu_, access, *operands.registers[number]);
        }
        if (instruction.field(13, 3) == VectorOwners::kAddressModeOfStep) {
            state_.owners.note_use(cpu_, VectorOwners::kStep);
        }
        const SfpuInstruction mode{own.address_modes[instruction.field(13, 3)]};
        const bool from_mark = mode.field(10, 1) != 0 && mode.field(12, 1) == 0;
        own.counter =
            mode.field(11, 1) != 0 ? 0 : (from_mark ? own.mark : own.counter) + mode.field(0, 10);
        own.mark = mode.field(10, 3) != 0 ? own.counter : own.mark;
    }

    // The other counters of these two instructions belong to the matrix unit.
    void move_counter(SfpuInstruction instruction) {
        VectorThread& own = thread();
        const uint32_t amount = instruction.field(14, 4);
        const bool from_mark = instruction.field(20, 1) != 0;
        const bool from_counter = instruction.field(21, 1) != 0;
        if (instruction.opcode() == Opcode::kAdvanceCounters) {
            own.counter = from_mark ? own.mark += amount : own.counter + amount;
        } else if (instruction.field(2, 1) != 0 || from_counter) {
            own.counter = own.mark = (from_counter ? own.counter
                                      : from_mark  ? own.mark
                                                   : 0) +
                                     amount;
        }
    }

    void set_thread_register(uint32_t number, uint32_t value) {
        if (number == device::kDstOffsetRegister) {
            engine_of(cpu_).dst_offset(cpu_) = value;
            cpu_.work(0);  // The matrix unit has to finish first.
        } else if (const uint32_t mode = number - device::kFirstAddressModeRegister;
                   mode < thread().address_modes.size()) {
            thread().address_modes[mode] = value;
            if (mode == VectorOwners::kAddressModeOfStep) {
                state_.owners.note_set(cpu_, VectorOwners::kStep);
            }
        } else {
            cpu_.fail("not-modelled", "Sunfleck does not model register {} of SETC16", number);
        }
    }

    void replay(uint32_t first, uint32_t count, uint32_t mode) {
        VectorThread& own = thread();
        count = count == 0 ? 64 : count;
        if (mode % 2 != 0) {
            state_.owners.note_set(cpu_, VectorOwners::kRecording);
            own.next_to_record = first;
            own.left_to_record = count;
            own.runs_while_recording = (mode & 2) != 0;
            return spend(1);
        }
        state_.owners.note_use(cpu_, VectorOwners::kRecording);
        for (uint32_t index = first; index < first + count; ++index) {
            const uint32_t place = index % own.recorded.size();
            if (const auto& values = own.recorded_values[place]) {
                replay_on_values({own.recorded[place]}, *values);
            } else {
                run_on_registers({own.recorded[place]});
            }
        }
    }

    uint32_t note_product(const Vector& x, const Vector& y) {
        const uint32_t number = ++state_.products_made;
        state_.products[number % state_.products.size()] = {number, x, y};
        return number;
    }

    /// Makes `x` the sum, from the factors of the later product among `x` and `y`, if there is one.
    bool join(SfpuInstruction addition, Vector& x, Vector& y) {
        const uint32_t number = std::max(x.product, y.product);
        VectorState::Product& product = state_.products[number % state_.products.size()];
        if (number == 0 || product.number != number) {
            return false;
        }
        product.number = 0;
        const bool is_first = number == x.product;
        run_on_variables(
            {device::instruction(Opcode::kMultiplyAdd,
                                 1 << 16 | 2 << 12 | 3 << 8 | signs_of(addition, is_first))},
            {&x, &product.x, &product.y, is_first ? &y : &x, &x, &x, &x, &x});
        return true;
    }

    Processor& cpu_;
    VectorState& state_;
};

/// The instructions that load it, unless the unit has it already.
uint32_t cycles_for_constant(uint32_t bits) {
    const bool is_built_in = bits == 0 || (bits & 0x7FFF'FFFF) == 0x3F80'0000;
    return is_built_in ? 0 : bits << 16 == 0 || bits + 0x8000 < 0x1'8000 ? 1 : 2;
}

}  // namespace

device::VectorCalls vector_calls() {
    return {.issue =
                [](uint32_t word) {
                    // Kernels clear the unit's options on all three CPUs, and math's turn does it
                    // all.
                    if (word != device::instruction(Opcode::kConfigure, 0xF1) ||
                        Processor::enter_ahead().role != Role::kUnpack) {
                        Issuer().issue({word});
                    }
                },
            .on_values = [](uint32_t word, Vector* out, const Vector* x, const Vector* y,
                            const Vector* z) { Issuer().on_values({word}, out, x, y, z); },
            .on_eight =
                [](uint32_t word, Vector* first) {
                    Issuer issuer;
                    std::array<Vector*, Sfpu::kWritable> registers{};
                    for (size_t number = 0; number < registers.size(); ++number) {
                        (registers[number] = &issuer.variable(first + number))->product = 0;
                    }
                    issuer.run_on_variables({word}, registers);
                    issuer.spend(2);
                },
            .constant =
                [](Vector* out, uint32_t bits) {
                    Issuer issuer;
                    std::ranges::fill(issuer.variable(out).lanes, bits);
                    issuer.variable(out).product = 0;
                    if (cycles_for_constant(bits) != 0) {
                        issuer.refuse_while_recording();
                    }
                    issuer.spend(cycles_for_constant(bits));
                },
            .assign =
                [](Vector* out, const Vector* from) {
                    Issuer issuer;
                    Vector& target = issuer.variable(out);
                    math::copy_lanes(issuer.variable(from), issuer.unit().flags.enabled(), target);
                    target.product = issuer.unit().depth == 0 ? issuer.variable(from).product : 0;
                },
            .read_register =
                [](Vector* out, uint32_t number) {
                    Issuer issuer;
                    issuer.note_use(number % 16);
                    issuer.variable(out) = issuer.unit().registers[number % 16];
                },
            .write_register =
                [](uint32_t number, const Vector* from) {
                    Issuer issuer;
                    (issuer.unit().registers[number % 16] = issuer.variable(from)).product = 0;
                    issuer.note_set(number % 16);
                    issuer.spend(number < Sfpu::kWritable ? 0 : 1);
                },
            .compare =
                [](device::Ordering ordering, const Vector* x, const Vector* y) {
                    Issuer issuer;
                    issuer.spend(1);
                    return math::compare(ordering, issuer.variable(x), issuer.variable(y));
                },
            .keep_lanes =
                [](uint32_t lanes) {
                    math::LaneFlags& flags = Issuer().unit().flags;
                    flags = {flags.enabled() & lanes, true};
                },
            .seed = [](uint32_t value) { Issuer().unit().seed(value); },
            .enter_function = [](const char* name,
                                 const char* header) { Issuer().enter_function(name, header); }};
}

}  // namespace sunfleck::blackhole::compute
