#include "host/ascend_device.hpp"
#include "matmul/atlas/instance.hpp"
#include "matmul/atlas/operands.hpp"
#include "report/run_naming.hpp"
#include "sunfleck/ascend_matmul.hpp"

namespace sunfleck::ascend {
namespace {

Operands::Matrix place_b(Operands& operands, const Tuning& tuning, ArrayElement element,
                         detail::Call& call) {
    const bool sparse = policy_named(tuning.policy) == Policy::kSparse;
    if (tuning.b_format) {
        if (sparse || !is_any(*tuning.b_format, "zN", "nZ")) {
            products::refuse("b_format is 'zN' or 'nZ', and is not for policy='sparse'");
        }
        return operands.fractal_b(*tuning.b_format == "zN" ? Order::kZn : Order::kNz);
    }
    // The plan refuses the other sparse cases, with a better reason than a value of b.
    return sparse && element == ArrayElement::kInt8 && operands.count() == 1
               ? operands.sparse_b(call.index)
               : operands.matrix(products::kB);
}

}  // namespace

Report matmul(const ConstArrayView& a, const ConstArrayView& b, const ArrayView& out,
              const MatmulOptions& options, const Tuning& tuning, const Settings& settings) {
    products::Request request(a, b, options);
    request.allow_narrow_result(out.element);
    request.set_output(out);
    const int64_t cores = tuning.cores.value_or(chip_for(settings).blocks);
    chip_for(settings, cores);

    Operands operands(request);
    detail::Call call{.m = static_cast<uint32_t>(request.first.m),
                      .n = static_cast<uint32_t>(request.first.n),
                      .k = static_cast<uint32_t>(request.first.k),
                      .count = static_cast<uint32_t>(operands.count()),
                      .cores = static_cast<uint32_t>(cores)};
    const Operands::Matrix left = operands.matrix(products::kA);
    const Operands::Matrix right = place_b(operands, tuning, a.element, call);
    call.a = left;
    call.b = right;
    call.bias = operands.vector(products::kBias, "bias");
    call.scale = operands.vector(products::kScale, "scale");
    call.per_token_scale = operands.vector(products::kTokenScale, "per_token_scale");
    call.group_ends = operands.group_ends();

    const bool grouped = options.group_list.has_value();
    const Plan plan(tuning, {.element = a.element,
                             .result = out.element,
                             .a = left.order,
                             .b = right.order,
                             .k = request.first.k,
                             .batched = !grouped && call.count != 1,
                             .grouped = grouped,
                             .scaled = options.scale || options.per_token_scale,
                             .bias = options.bias.has_value()});
    const LoadedInstance instance(plan.source(), settings);
    call.workspace = operands.workspace(instance->workspace_bytes(call));
    call.c = operands.result();

    Settings chosen = settings;
    chosen.threads = options.threads != 0 ? options.threads : settings.threads;
    const profile::RunNaming naming([] { return "matmul"; });
    Report report = Device(chosen, call.cores)
                        .launch({instance->cube, instance->vector, &call}, operands.allocations());
    if (settings.arithmetic) {
        operands.deliver();
    }
    return report;
}

}  // namespace sunfleck::ascend
