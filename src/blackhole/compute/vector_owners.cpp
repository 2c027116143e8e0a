#include "blackhole/compute/vector_owners.hpp"

#include <string_view>

#include "blackhole/tensix/processor.hpp"

namespace sunfleck::blackhole {
namespace {

unsigned driver_of(const Processor& cpu) { return cpu.role == Role::kPack ? 1 : 0; }

/// A header of the wheel's API has one family of functions, but for the one that has all the rest.
bool are_related(std::string_view name, std::string_view header, std::string_view init,
                 std::string_view init_header) {
    const auto stem = [](std::string_view text) { return text.substr(0, text.find('_')); };
    return stem(name) == stem(init) ||
           (header == init_header && !header.ends_with("compute_kernel_api.h"));
}

}  // namespace

void VectorOwners::enter(Processor& cpu, const char* name, const char* header) {
    const char* const lasting_header = cpu.lasting(header);
    const bool is_the_wheels =
        header != nullptr &&
        std::string_view(lasting_header).find("/borrowed/api/") != std::string_view::npos;
    running_[driver_of(cpu)] =
        is_the_wheels ? Function{cpu.lasting(name), lasting_header, &cpu, cpu.site()} : Function{};
    judged_[driver_of(cpu)] = 0;
}

void VectorOwners::note_set(const Processor& cpu, uint32_t number) {
    Function& owner = owners_[number < kWritable ? 0 : number];
    owner = running_[driver_of(cpu)];
    owner.cpu = &cpu;
}

void VectorOwners::judge_use(Processor& cpu, uint32_t number) {
    const Function& user = running_[driver_of(cpu)];
    uint32_t& judged = judged_[driver_of(cpu)];
    if (user.name == nullptr || (std::exchange(judged, judged | 1U << number) >> number & 1) != 0) {
        return;
    }
    const Function& owner = owners_[number < kWritable ? 0 : number];
    const bool is_unset = owner.cpu == nullptr;
    if (is_unset ||
        (owner.name != nullptr && !are_related(user.name, user.header, owner.name, owner.header))) {
        cpu.report(
            "missing-init",
            {.fix = "Call its init before it, and again after any other init of the vector unit.",
             .earlier_cpu = owner.cpu,
             .earlier_site = owner.site,
             .site = user.site},
            "{} uses {} that {} has left in the vector unit", user.name,
            number == kRecording ? "the instructions"
            : number == kStep    ? "a step through Dst"
                                 : "a constant",
            is_unset ? "no init" : owner.name);
    }
}

}  // namespace sunfleck::blackhole
