// For each rule of Ascend, a kernel that breaks it, run at every level that the table allows.
// Blackhole's are in tests/python/rule_cases.py.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cstdlib>
#include <map>

#include "ascend/card_test.hpp"
#include "base/assert.hpp"
#include "host/ascend_device.hpp"
#include "report/finding.hpp"

namespace ascend_rules_test {

using namespace AscendC;
using namespace card_test;
using namespace sunfleck::report;
using testing::Contains;
using testing::IsEmpty;
using testing::StartsWith;
using enum TPosition;

/// What the kernels may touch.
struct Memory {
    const Gm<half> written{256, 1};
    const Gm<float> sums{256};
};
using Kernel = void (*)(const Memory&);

[[gnu::noinline]] int recurse(const volatile int* from) {
    const volatile int depth = *from + 1;
    return depth == 0 ? 0 : recurse(&depth) + depth;
}

void copy_in(const LocalTensor<half>& to, const GlobalTensor<half>& from, uint32_t count = 16) {
    DataCopy(to, from, count);
}

void store_sums(const GlobalTensor<float>& to) {
    Fixpipe(to, at<float>(CO1), FixpipeParamsV220(16, 16, 16, 16, false));
}

const std::map<std::string_view, Kernel> kKernels{
    {"race",
     [](const Memory& gm) {
         copy_in(at<half>(A1), gm.written.tensor());
         copy_in(at<half>(A1), gm.written.tensor());
     }},
    {"unwritten-data", [](const Memory& gm) { store_sums(gm.sums.tensor()); }},
    {"stale-data",
     [](const Memory& gm) {
         for (const uint32_t count : {32, 16}) {
             copy_in(at<half>(A1), gm.written.tensor(), count);
             drain();
             GlobalTensor<half> out;
             out.SetGlobalBuffer(reinterpret_cast<half*>(gm.sums.address()));
             DataCopy(out, at<half>(A1), 32);
             drain();
         }
     }},
    {"deadlock", [](const Memory&) { WaitFlag<HardEvent::M_FIX>(0); }},
    {"flag-left-set",
     [](const Memory&) {
         SetFlag<HardEvent::M_FIX>(0);
         SetFlag<HardEvent::M_FIX>(0);
     }},
    {"flag-overflow",
     [](const Memory&) {
         for (int set = 0; set < 16; ++set) {
             CrossCoreSetFlag<0, PIPE_FIX>(4);
         }
         for (int wait = 0; wait < 16; ++wait) {
             CrossCoreWaitFlag(4);
         }
     }},
    {"read-past-the-end",
     [](const Memory& gm) { copy_in(at<half>(A1), gm.written.tensor(), 272); }},
    {"misaligned", [](const Memory& gm) { copy_in(at<half>(A1, 2), gm.written.tensor()); }},
    {"ragged-count", [](const Memory& gm) { copy_in(at<half>(A1), gm.written.tensor(), 17); }},
    {"beyond-buffer",
     [](const Memory& gm) {
         copy_in(LocalMemAllocator<Hardware::L1>().Alloc<half>(16), gm.written.tensor(), 32);
     }},
    {"operand-overlap", [](const Memory&) { Abs(at<half>(VECIN, 32), at<half>(VECIN), 128); }},
    {"no-such-rounding",
     [](const Memory&) { Cast(at<int32_t>(VECIN), at<float>(VECIN), RoundMode::CAST_NONE, 8); }},
    {"data-cache",
     [](const Memory& gm) {
         gm.sums.tensor().SetValue(0, 1);
         drain();
         DataCopy(at<float>(A1), gm.sums.tensor(), 8);
     }},
    {"atomic-left-on", [](const Memory&) { SetAtomicAdd<float>(); }},
    {"mode-left-on", [](const Memory&) { SetSaturationFlag<SaturationMode::FLOAT>(true); }},
    {"second-tpipe", [](const Memory&) { const TPipe pipes[2]; }},
    {"sync-workspace",
     [](const Memory& gm) {
         GlobalTensor<int32_t> workspace;
         workspace.SetGlobalBuffer(reinterpret_cast<int32_t*>(gm.sums.address()));
         std::fill_n(&gm.sums[8 * GetBlockIdx()], 8, 1);
         SyncAll(workspace, at<int32_t>(VECIN));
     }},
    {"bad-event-id",
     [](const Memory&) {
         SetFlag<HardEvent::M_FIX>(8);
         WaitFlag<HardEvent::M_FIX>(0);
     }},
    {"queue-misuse", [](const Memory&) { TQue<A1, 1>().DeQue<half>(); }},
    {"assert", [](const Memory&) { ascendc_assert(GetBlockIdx() == 1); }},
    {"out-of-range", [](const Memory& gm) { store_sums(gm.sums.tensor(16)); }},
    {"not-in-gm",
     [](const Memory&) {
         static half on_host[16];
         GlobalTensor<half> host;
         host.SetGlobalBuffer(on_host);
         copy_in(at<half>(A1), host);
     }},
    {"read-only", [](const Memory& gm) { gm.written.tensor().SetValue(0, half(1.0F)); }},
    {"no-memory", [](const Memory& gm) { copy_in({}, gm.written.tensor()); }},
    {"bad-parameter", [](const Memory&) { PipeBarrier<PIPE_S>(); }},
    {"wrong-type",
     [](const Memory&) {
         Mmad(at<int32_t>(CO1), at<half>(A2), at<half>(B2), MmadParams(16, 16, 16, 0, false, true));
     }},
    {"wrong-memory",
     [](const Memory&) {
         Mmad(at<float>(CO1), at<half>(A1), at<half>(B2), MmadParams(16, 16, 16, 0, false, true));
     }},
    {"wrong-core", [](const Memory& gm) { copy_in(at<half>(VECIN), gm.written.tensor()); }},
    {"not-modelled", [](const Memory&) { SetHF32Mode(true); }},
    {"divide-by-zero",
     [](const Memory&) {
#if defined(__x86_64__)
         // Assembly, so that no sanitizer steps in.
         asm volatile("xor %%ecx, %%ecx; div %%ecx" : : : "rax", "rcx", "rdx", "cc");
#endif
     }},
    {"null-pointer", [](const Memory&) { *reinterpret_cast<volatile int*>(0x2000) = 1; }},
    {"bad-address",
     [](const Memory&) {
         static void* const forbidden =
             mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
         *static_cast<volatile int*>(forbidden) = 1;
     }},
    {"stack-overflow",
     [](const Memory&) {
         const volatile int depth = 0;
         recurse(&depth);
     }},
    {"trap", [](const Memory&) { __builtin_trap(); }},
    {"abort", [](const Memory&) { std::abort(); }},
    {"exception", [](const Memory&) { throw std::runtime_error("thrown"); }},
    {"internal-error", [](const Memory&) { SUNFLECK_ASSERT(GetBlockIdx() == 1); }},
};

struct Outcome {
    std::string failure;
    std::vector<std::string> warnings;
    bool kernel_ended = false;
};

Outcome launch_with(const std::string& rules, Kernel kernel, bool on_vector_cores = false) {
    const Memory memory;
    Outcome outcome;
    const std::function<void()> cube = [&] {
        kernel(memory);
        outcome.kernel_ended = true;
    };
    sunfleck::ascend::detail::KernelEntry entry{
        [](const void* call) { (*static_cast<const std::function<void()>*>(call))(); }, nullptr,
        &cube};
    if (on_vector_cores) {
        std::swap(entry.cube, entry.vector);
    }
    // Not the launch of the public header, in which no memory is read-only.
    const auto bytes = [](const auto& gm) { return reinterpret_cast<std::byte*>(gm.address()); };
    sunfleck::ascend::Device device({.rules = rules}, 1);
    outcome.failure = failure_of([&] {
        outcome.warnings = device
                               .launch(entry, {{bytes(memory.written), 512, "a", true},
                                               {bytes(memory.sums), 1024, "c"}})
                               .warnings;
    });
    return outcome;
}

std::vector<std::string> rules_of_ascend() {
    std::vector<std::string> names;
    for (const RuleRow& row : rule_table::kRows) {
        if (row.ascend.occurs()) {
            names.emplace_back(row.name);
        }
    }
    return names;
}

class AscendRule : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        ASSERT_TRUE(kKernels.contains(name_)) << "no kernel of this file breaks " << name_;
#if !defined(__x86_64__)
        if (name_ == "divide-by-zero") {
            GTEST_SKIP() << "only x86 traps on it";
        }
#endif
    }

    void expect_at(Severity severity, const std::string& rules) const {
        SCOPED_TRACE(rules);
        const Outcome outcome =
            launch_with(rules, kKernels.at(name_),
                        sunfleck::ascend::is_any(name_, "operand-overlap", "no-such-rounding",
                                                 "second-tpipe", "sync-workspace"));
        const std::string heading = std::string(name_of(severity)) + " [" + name_ + "]";
        if (severity == Severity::kError) {
            EXPECT_THAT(outcome.failure, StartsWith(heading));
            return;
        }
        EXPECT_EQ(outcome.failure, "");
        EXPECT_TRUE(outcome.kernel_ended);
        if (severity == Severity::kWarning) {
            EXPECT_THAT(outcome.warnings, Contains(StartsWith(heading)));
        } else {
            EXPECT_THAT(outcome.warnings, IsEmpty());
        }
    }

    const std::string name_ = GetParam();
    const Treatment& treatment_ = Rule::named(name_).row().ascend;
};

TEST_P(AscendRule, IsReportedAtItsDefault) { expect_at(treatment_.severity, ""); }

TEST_P(AscendRule, TakesEveryLevelOrSaysWhyNot) {
    expect_at(Severity::kError, name_ + "=error");
    if (treatment_.can_go_on()) {
        expect_at(Severity::kWarning, name_ + "=warn");
        expect_at(Severity::kOff, name_ + "=off");
    } else {
        EXPECT_THAT([&] { launch_with(name_ + "=warn", kKernels.at(name_)); },
                    testing::ThrowsMessage<std::invalid_argument>(
                        testing::HasSubstr(std::string(treatment_.stops_because))));
    }
}

INSTANTIATE_TEST_SUITE_P(Table, AscendRule, testing::ValuesIn(rules_of_ascend()),
                         [](const testing::TestParamInfo<std::string>& rule) {
                             std::string name = rule.param;
                             std::replace(name.begin(), name.end(), '-', '_');
                             return name;
                         });

TEST(AscendRules, ACrossCoreFlagLeftSetWarnsUnlessItsRuleIsSet) {
    const Kernel kernel = [](const Memory&) { CrossCoreSetFlag<0, PIPE_FIX>(4); };
    EXPECT_THAT(launch_with("", kernel).warnings, Contains(StartsWith("warning [flag-left-set]")));
    EXPECT_THAT(launch_with("flag-left-set=error", kernel).failure, StartsWith("error [flag-left"));
    EXPECT_THAT(launch_with("flag-left-set=off", kernel).warnings, IsEmpty());
}

}  // namespace ascend_rules_test
