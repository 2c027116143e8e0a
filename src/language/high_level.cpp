#include "language/high_level.hpp"

#include <fmt/format.h>

#include <set>

namespace sunfleck::language {
namespace {

/// Each between two spaces.
constexpr std::string_view kHighLevelNames =
    " Matmul MatmulImpl MatmulType MatmulConfig REGIST_MATMUL_OBJ TCubeTiling CubeFormat matmul "
    "matmul_tiling adv_api BEGIN_TILING_DATA_DEF "
    "optiling ge Hccl Conv3D "
    "Conv3DBackpropInput Conv3DBackpropFilter "
    "SoftMax SimpleSoftMax SoftmaxFlash SoftmaxFlashV2 SoftmaxFlashV3 SoftmaxGrad SoftmaxGradFront "
    "AdjustSoftMaxRes "
    "LogSoftMax Gelu FasterGelu FasterGeluV2 GeGLU ReGlu SwiGLU Swish Silu Sigmoid LayerNorm "
    "LayerNormGrad "
    "LayerNormGradBeta BatchNorm DeepNorm GroupNorm RmsNorm Normalize WelfordUpdate "
    "WelfordFinalize AscendQuant "
    "AscendDequant AscendAntiQuant Quantize Dequantize AntiQuantize Sum Mean ReduceXorSum "
    "ReduceMean ReduceAny ReduceAll "
    "ReduceProd Pattern TopK Sort Concat Extract Arange ArithProgression DropOut "
    "SelectWithBytesMask ConfusionTranspose "
    "TransData Broadcast BroadCast Pad UnPad InitGlobalMemory PhiloxRandom Sin Cos Tan Asin Acos "
    "Atan Sinh Cosh Tanh "
    "Asinh Acosh Atanh SinCos Log Log2 Log10 Power Erf Erfc Lgamma Digamma Floor Round Rint Trunc "
    "Frac Fmod Sign Xor "
    "Hypot Clamp ClampMax ClampMin CumSum Fma Where IsFinite IsInf IsNan ";

/// Names of the basic API and of the operator framework that are not modelled, likewise.
constexpr std::string_view kMissingNames =
    " GetSysWorkSpacePtr GetUserWorkspace SetSysWorkspace SetSysWorkSpace GET_TILING_DATA "
    "GET_TILING_DATA_WITH_STRUCT REGISTER_TILING_DEFAULT TILING_KEY_IS ICPU_RUN_KF GmAlloc GmFree "
    "SetKernelMode TensorTrait MakeTensorTrait MakeLayout SetShapeInfo GetShapeInfo SetUserTag "
    "GetUserTag SetStoreAtomicConfig GetStoreAtomicConfig InitSpmBuffer WriteSpmBuffer "
    "ReadSpmBuffer CubeResGroupHandle KfcWorkspace DataCopyEnhancedParams GetArchVersion "
    "GetProgramCounter REGISTER_NONE_TILING CreateCubeResGroup Crd2Idx AtomicDtype AtomicOp "
    "LoadImageToLocalParams AippParams AippInputFormat "
    "CheckLocalMemoryIAParam VdeqInfo GatherMaskMode defaultGatherMaskMode SyncAllConfig "
    "GET_TILING_DATA_MEMBER GET_TILING_DATA_PTR_WITH_STRUCT COPY_TILING_WITH_ARRAY "
    "COPY_TILING_WITH_STRUCT REGISTER_TILING_FOR_TILINGKEY TILING_KEY_LIST MakeShape MakeStride "
    "MakeCoord GetBaseAddr Async TRACE_START TRACE_STOP LoadData2dTransposeParamsV2 "
    "LoadData3DParamsV1 Dn2NzParams FixpipeParamsC310 FixpipeParamsArch3510 aclmdlRI ";

bool is_in(std::string_view list, std::string_view name) {
    return list.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

bool is_high_level(std::string_view name) {
    // The host's halves are GetSoftMaxMinTmpSize, SoftMaxTilingFunc, SoftMaxTiling and so on.
    const bool is_for_tiling =
        (name.starts_with("Get") && name.find("Tmp") != std::string_view::npos) ||
        name.ends_with("TilingFunc");
    const auto is_of_a_call = [&](std::string_view suffix) {
        return name.ends_with(suffix) &&
               is_in(kHighLevelNames, name.substr(0, name.size() - suffix.size()));
    };
    return is_for_tiling || is_of_a_call("") || is_of_a_call("Tiling") || is_of_a_call("Config") ||
           is_of_a_call("Params");
}

}  // namespace

std::string explain_high_level_names(std::string_view errors) {
    constexpr std::string_view kLetters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    std::set<std::string_view> names;
    for (size_t at = errors.find("error: "); at != std::string_view::npos;
         at = errors.find("error: ", at + 1)) {
        // The first name in quotes, which g++ may write as ‘these’.
        const std::string_view line = errors.substr(at, errors.find('\n', at) - at);
        const size_t quote = std::min(line.find('\''), line.find("‘"));
        const size_t begin =
            quote == std::string_view::npos ? quote : line.find_first_of(kLetters, quote);
        if (begin != std::string_view::npos) {
            const std::string_view name =
                line.substr(begin, line.find_first_not_of(kLetters, begin) - begin);
            if (is_high_level(name) || is_in(kMissingNames, name)) {
                names.insert(name);
            }
        }
    }
    std::string text;
    for (const std::string_view name : names) {
        text += is_in(kMissingNames, name)
                    ? fmt::format(
                          "note: {} is part of AscendC, but Sunfleck does not model it; "
                          "docs/ascendc-api.md lists the calls that it does\n",
                          name)
                    : fmt::format(
                          "note: {} belongs to AscendC's high-level libraries, which Sunfleck does "
                          "not have; "
                          "write it with the basic API\n",
                          name);
    }
    return text;
}

}  // namespace sunfleck::language
