// The two public calls: says what the card cannot do, and runs the plan.
#include <fmt/format.h>

#include <chrono>
#include <vector>

#include "base/format.hpp"
#include "blackhole/chip/core_image.hpp"
#include "blackhole/chip/costs.hpp"
#include "komorebi/busy.hpp"
#include "matmul/blackhole/grid_plan.hpp"
#include "matmul/blackhole/transfers.hpp"
#include "matmul/request.hpp"
#include "sunfleck/blackhole_matmul.hpp"

namespace sunfleck::blackhole {
namespace {

using products::refuse;
using products::Request;

/// Card seconds: enough for any matrices that fit in DRAM.
constexpr double kPatience = 30;

/// The sums are in a 32-bit Dst, which the card does not allow beside float16 buffers.
void check_format(std::string_view what, DType format) {
    if (format != DType::kBfloat16 && format != DType::kBfp8b && format != DType::kBfp4b &&
        format != DType::kFloat32) {
        refuse(fmt::format("{} must be one of bfloat16, bfp8_b, bfp4_b, float32, not '{}'", what,
                           name_of(format)));
    }
}

void check_fidelity(Fidelity fidelity) {
    if (fidelity < Fidelity::kLoFi || fidelity > Fidelity::kHiFi4) {
        refuse("fidelity must be one of LoFi, HiFi2, HiFi3, HiFi4");
    }
}

std::vector<int64_t> extents_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

std::string text_of(const Shape& shape) { return products::shape_text(extents_of(shape)); }

void check_tiles(Session& session, const char* name, const TiledMatrix& matrix) {
    const auto& [tensor, shape] = matrix;
    session.read(tensor, 0, {});  // Throws if it is freed, or another session's.
    check_format(fmt::format("the format of {}", name), tensor.dtype());
    const size_t columns = tensor.shape().back();
    const size_t rows = shape.size() == 2 ? shape[0] : 1;
    if (tensor.layout() != Layout::kTile || rows == 0 || rows > tensor.size() / columns ||
        shape.back() > columns || shape.back() + math::kTileSide <= columns) {
        refuse(fmt::format("{} has shape {}, but its tensor of shape {} is not that in tiles", name,
                           text_of(shape), text_of(tensor.shape())));
    }
}

void check_matrices(Session& session, const grid_matmul::Matrices& matrices) {
    const auto& [a, b, out, add] = matrices;
    const Shape shape = matmul_result(a, b);
    products::check_output_shape(extents_of(out.shape), extents_of(shape));
    if (const Shape row{shape[1]}; add && add->shape != shape && add->shape != row) {
        refuse(fmt::format("add has shape {}, but must be {} or {}", text_of(add->shape),
                           text_of(shape), text_of(row)));
    }
    check_tiles(session, "out", out);
    for (const auto& [name, input] :
         {std::pair{"a", &a}, {"b", &b}, {"add", add ? &*add : nullptr}}) {
        if (input != nullptr) {
            check_tiles(session, name, *input);
            if (input->tensor.address() == out.tensor.address()) {
                refuse(fmt::format("out is the same tensor as {}; give it one of its own", name));
            }
        }
    }
}

/// Refuses what the other machines take, and the card does not.
void check_supported(const ConstArrayView& a, const ConstArrayView& b,
                     const MatmulOptions& options) {
    if (a.element == ArrayElement::kInt8) {
        throw MatmulTypeError(
            "matmul: a is int8, but the Blackhole multiplies bfloat16, float16 and float32; "
            "convert both to one of those");
    }
    for (const auto& [name, is_given] : {std::pair{"scale", options.scale.has_value()},
                                         {"per_token_scale", options.per_token_scale.has_value()},
                                         {"group_list", options.group_list.has_value()}}) {
        if (is_given) {
            throw MatmulTypeError(fmt::format(
                "matmul: the Blackhole takes no {}=; use the host or the Atlas A2 for it", name));
        }
    }
    if (a.rank > 2 || b.rank > 2) {
        products::refuse_shapes(products::shape_of(a), products::shape_of(b),
                                "the Blackhole takes no batches, so give (M, K) and (K, N)");
    }
    if (options.threads != 0) {
        refuse("the Blackhole takes threads from its session; set them in SessionOptions");
    }
}

/// A product of no terms needs no card: it is the bias, or else zeros.
void fill_with_bias(const products::Product& product) {
    std::vector<float> row(product.n);  // A copy, since the output may overlap the bias.
    const products::Matrix rows{reinterpret_cast<uint8_t*>(row.data()), 0, 1};
    if (product.has(products::kBias)) {
        products::copy(product[products::kBias], rows, 1, product.n, sizeof(float));
    }
    products::copy(rows, product[products::kOut], product.m, product.n, sizeof(float));
}

std::map<std::string, double> mean_busy(const Run& run, const grid_matmul::GridPlan& plan) {
    const sunfleck::detail::BusyCycles cycles = sunfleck::detail::busy_cycles(run);
    std::map<std::string, double> microseconds;
    for (unsigned role = 0; role < kRoles; ++role) {
        double sum = 0;
        for (uint32_t core = 0; core < cycles.size(); ++core) {
            sum += plan.works(core) ? static_cast<double>(cycles[core][role]) : 0;
        }
        microseconds[kRoleNames[role]] = sum / plan.working_cores() / costs::kCyclesPerMicrosecond;
    }
    return microseconds;
}

MatmulReport run_plan(Session& session, const grid_matmul::GridPlan& plan, Fidelity fidelity) {
    const std::vector<Command> commands = plan.commands();
    Run run = session.load(plan.program(fidelity), {.deadline = kPatience, .wait = kPatience});
    MatmulReport report;
    try {
        const auto start = std::chrono::steady_clock::now();
        for (const Command& command : commands) {
            report.microseconds += run.wait(run.submit(command), 2 * kPatience).microseconds();
        }
        report.wall_seconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    } catch (...) {
        run.abort();  // So that the session stays usable after Ctrl-C.
        throw;
    }
    run.stop();
    report.busy = mean_busy(run, plan);
    return report;
}

}  // namespace

Shape matmul_result(const TiledMatrix& a, const TiledMatrix& b) {
    if (a.shape.size() != 2 || b.shape.size() != 2) {
        products::refuse_shapes(extents_of(a.shape), extents_of(b.shape), "give (M, K) and (K, N)");
    }
    products::check_sides(extents_of(a.shape), extents_of(b.shape));
    return {a.shape[0], b.shape[1]};
}

MatmulReport matmul(Session& session, const TiledMatrix& a, const TiledMatrix& b,
                    const TiledMatrix& out, const std::optional<TiledMatrix>& add,
                    Fidelity fidelity) {
    const grid_matmul::Matrices matrices{a, b, out, add};
    check_matrices(session, matrices);
    check_fidelity(fidelity);
    return run_plan(session, {session, matrices}, fidelity);
}

MatmulReport matmul(Session& session, const ConstArrayView& a, const ConstArrayView& b,
                    const ArrayView& out, const MatmulOptions& options,
                    const Precision& precision) {
    using grid_matmul::upload;
    Request request(a, b, options);
    request.set_output(out);
    check_supported(a, b, options);
    check_fidelity(precision.fidelity);
    // TF32, which the card makes of float32, holds every float16 whole.
    const DType format = precision.format.value_or(
        a.element == ArrayElement::kBfloat16 ? DType::kBfloat16 : DType::kFloat32);
    check_format("format", format);

    const products::Product& product = request.first;
    const size_t m = product.m, n = product.n, k = product.k;
    if (m == 0 || n == 0) {
        return {};
    }
    if (k == 0) {
        fill_with_bias(product);
        return {};
    }
    const TiledMatrix left = upload(session, product[products::kA], a.element, {m, k}, format);
    const TiledMatrix right = upload(session, product[products::kB], b.element, {k, n}, format);
    std::optional<TiledMatrix> bias;
    if (product.has(products::kBias)) {
        bias =
            upload(session, product[products::kBias], ArrayElement::kFloat32, {n}, DType::kFloat32);
    }
    const TiledMatrix sums{session.empty({m, n}, DType::kFloat32, Layout::kTile), {m, n}};
    MatmulReport report =
        run_plan(session, {session, {left, right, sums, bias}}, precision.fidelity);
    grid_matmul::download(sums, product[products::kOut]);
    return report;
}

}  // namespace sunfleck::blackhole
