// The vector unit's instructions. TT_OP_NAME(fields) is an instruction's word, and TT_NAME(fields)
// and TTI_NAME(fields) issue it.
#pragma once

#include "sunfleck_device/compute_types.h"

/// The vendor's functions then do without SFPLOADMACRO, which is not modelled.
#define DISABLE_SFPLOADMACRO 1

namespace sunfleck::device {

/// The label tells the metering that the host charges for this block.
FORCE_INLINE const VectorCalls& vector_unit() {
    asm volatile(".Lsunfleck_self_timed%=:" :::);
    return kHostCalls.compute.vector;
}

template <Opcode kOpcode, int... kPlaces>
struct Encoding {
    template <class... Fields>
    static constexpr uint32_t word(Fields... fields) {
        static_assert(sizeof...(Fields) == sizeof...(kPlaces),
                      "the instruction has another number of fields");
        return instruction(kOpcode, (0U + ... + (static_cast<uint32_t>(fields) << kPlaces)));
    }
};

// clang-format off
namespace instructions {
using SFPABS = Encoding<Opcode::kAbsolute, 12, 8, 4, 0>;
using SFPAND = Encoding<Opcode::kAnd, 12, 8, 4, 0>;
using SFPARECIP = Encoding<Opcode::kApproximate, 12, 8, 4, 0>;
using SFPCOMPC = Encoding<Opcode::kInvertFlags, 12, 8, 4, 0>;
using SFPDIVP2 = Encoding<Opcode::kScale, 12, 8, 4, 0>;
using SFPENCC = Encoding<Opcode::kEnableFlags, 12, 8, 4, 0>;
using SFPEXEXP = Encoding<Opcode::kExponent, 12, 8, 4, 0>;
using SFPEXMAN = Encoding<Opcode::kMantissa, 12, 8, 4, 0>;
using SFPGT = Encoding<Opcode::kGreater, 12, 8, 4, 0>;
using SFPIADD = Encoding<Opcode::kAddIntegers, 12, 8, 4, 0>;
using SFPLE = Encoding<Opcode::kAtMost, 12, 8, 4, 0>;
using SFPLZ = Encoding<Opcode::kLeadingZeros, 12, 8, 4, 0>;
using SFPMOV = Encoding<Opcode::kMove, 12, 8, 4, 0>;
using SFPNOT = Encoding<Opcode::kNot, 12, 8, 4, 0>;
using SFPOR = Encoding<Opcode::kOr, 12, 8, 4, 0>;
using SFPPOPC = Encoding<Opcode::kPopFlags, 12, 8, 4, 0>;
using SFPPUSHC = Encoding<Opcode::kPushFlags, 12, 8, 4, 0>;
using SFPSETCC = Encoding<Opcode::kSetFlags, 12, 8, 4, 0>;
using SFPSETEXP = Encoding<Opcode::kSetExponent, 12, 8, 4, 0>;
using SFPSETMAN = Encoding<Opcode::kSetMantissa, 12, 8, 4, 0>;
using SFPSETSGN = Encoding<Opcode::kSetSign, 12, 8, 4, 0>;
using SFPSHFT = Encoding<Opcode::kShift, 12, 8, 4, 0>;
using SFPSHFT2 = Encoding<Opcode::kShiftLanes, 12, 8, 4, 0>;
using SFPSWAP = Encoding<Opcode::kSwap, 12, 8, 4, 0>;
using SFPTRANSP = Encoding<Opcode::kTranspose, 12, 8, 4, 0>;
using SFPXOR = Encoding<Opcode::kXor, 12, 8, 4, 0>;
using SFPMAD = Encoding<Opcode::kMultiplyAdd, 16, 12, 8, 4, 0>;
using SFPADD = Encoding<Opcode::kAdd, 16, 12, 8, 4, 0>;
using SFPMUL = Encoding<Opcode::kMultiply, 16, 12, 8, 4, 0>;
using SFPMUL24 = Encoding<Opcode::kMultiplyIntegers, 16, 12, 8, 4, 0>;
using SFPADDI = Encoding<Opcode::kAddImmediate, 8, 4, 0>;
using SFPMULI = Encoding<Opcode::kMultiplyImmediate, 8, 4, 0>;
using SFPCAST = Encoding<Opcode::kCast, 8, 4, 0>;
using SFPCONFIG = Encoding<Opcode::kConfigure, 8, 4, 0>;
using SFPLOAD = Encoding<Opcode::kLoad, 20, 16, 13, 0>;
using SFPSTORE = Encoding<Opcode::kStore, 20, 16, 13, 0>;
using SFPLOADMACRO = Encoding<Opcode::kLoadMacro, 20, 16, 13, 0>;
using SFPLOADI = Encoding<Opcode::kLoadImmediate, 20, 16, 0>;
using SFPLUT = Encoding<Opcode::kLookUp8, 20, 16, 0>;
using SFPLUTFP32 = Encoding<Opcode::kLookUp, 4, 0>;
using SFP_STOCH_RND = Encoding<Opcode::kRound, 21, 16, 12, 8, 4, 0>;
using INCRWC = Encoding<Opcode::kAdvanceCounters, 18, 14, 10, 6>;
using SETRWC = Encoding<Opcode::kSetCounters, 22, 18, 14, 10, 6, 0>;
using REPLAY = Encoding<Opcode::kReplay, 14, 4, 1, 0>;
using STALLWAIT = Encoding<Opcode::kStall, 15, 0>;
using SETC16 = Encoding<Opcode::kSetThreadRegister, 16, 0>;
}  // namespace instructions

}  // namespace sunfleck::device

#define TT_INSN(word) ::sunfleck::device::vector_unit().issue(word)
#define TTI_INSN TT_INSN
#define SUNFLECK_WORD(NAME) ::sunfleck::device::instructions::NAME::word

#define TT_OP_NOP ::sunfleck::device::instruction(::sunfleck::device::Opcode::kNop, 0)
#define TT_OP_SFPNOP ::sunfleck::device::instruction(::sunfleck::device::Opcode::kVectorNop, 0)
#define TTI_NOP TT_INSN(TT_OP_NOP)
#define TTI_SFPNOP TT_INSN(TT_OP_SFPNOP)
#define TT_SFPNOP TTI_SFPNOP

#define TT_OP_SFPABS SUNFLECK_WORD(SFPABS)
#define TT_SFPABS(...) TT_INSN(TT_OP_SFPABS(__VA_ARGS__))
#define TTI_SFPABS TT_SFPABS
#define TT_OP_SFPAND SUNFLECK_WORD(SFPAND)
#define TT_SFPAND(...) TT_INSN(TT_OP_SFPAND(__VA_ARGS__))
#define TTI_SFPAND TT_SFPAND
#define TT_OP_SFPARECIP SUNFLECK_WORD(SFPARECIP)
#define TT_SFPARECIP(...) TT_INSN(TT_OP_SFPARECIP(__VA_ARGS__))
#define TTI_SFPARECIP TT_SFPARECIP
#define TT_OP_SFPCOMPC SUNFLECK_WORD(SFPCOMPC)
#define TT_SFPCOMPC(...) TT_INSN(TT_OP_SFPCOMPC(__VA_ARGS__))
#define TTI_SFPCOMPC TT_SFPCOMPC
#define TT_OP_SFPDIVP2 SUNFLECK_WORD(SFPDIVP2)
#define TT_SFPDIVP2(...) TT_INSN(TT_OP_SFPDIVP2(__VA_ARGS__))
#define TTI_SFPDIVP2 TT_SFPDIVP2
#define TT_OP_SFPENCC SUNFLECK_WORD(SFPENCC)
#define TT_SFPENCC(...) TT_INSN(TT_OP_SFPENCC(__VA_ARGS__))
#define TTI_SFPENCC TT_SFPENCC
#define TT_OP_SFPEXEXP SUNFLECK_WORD(SFPEXEXP)
#define TT_SFPEXEXP(...) TT_INSN(TT_OP_SFPEXEXP(__VA_ARGS__))
#define TTI_SFPEXEXP TT_SFPEXEXP
#define TT_OP_SFPEXMAN SUNFLECK_WORD(SFPEXMAN)
#define TT_SFPEXMAN(...) TT_INSN(TT_OP_SFPEXMAN(__VA_ARGS__))
#define TTI_SFPEXMAN TT_SFPEXMAN
#define TT_OP_SFPGT SUNFLECK_WORD(SFPGT)
#define TT_SFPGT(...) TT_INSN(TT_OP_SFPGT(__VA_ARGS__))
#define TTI_SFPGT TT_SFPGT
#define TT_OP_SFPIADD SUNFLECK_WORD(SFPIADD)
#define TT_SFPIADD(...) TT_INSN(TT_OP_SFPIADD(__VA_ARGS__))
#define TTI_SFPIADD TT_SFPIADD
#define TT_OP_SFPLE SUNFLECK_WORD(SFPLE)
#define TT_SFPLE(...) TT_INSN(TT_OP_SFPLE(__VA_ARGS__))
#define TTI_SFPLE TT_SFPLE
#define TT_OP_SFPLZ SUNFLECK_WORD(SFPLZ)
#define TT_SFPLZ(...) TT_INSN(TT_OP_SFPLZ(__VA_ARGS__))
#define TTI_SFPLZ TT_SFPLZ
#define TT_OP_SFPMOV SUNFLECK_WORD(SFPMOV)
#define TT_SFPMOV(...) TT_INSN(TT_OP_SFPMOV(__VA_ARGS__))
#define TTI_SFPMOV TT_SFPMOV
#define TT_OP_SFPNOT SUNFLECK_WORD(SFPNOT)
#define TT_SFPNOT(...) TT_INSN(TT_OP_SFPNOT(__VA_ARGS__))
#define TTI_SFPNOT TT_SFPNOT
#define TT_OP_SFPOR SUNFLECK_WORD(SFPOR)
#define TT_SFPOR(...) TT_INSN(TT_OP_SFPOR(__VA_ARGS__))
#define TTI_SFPOR TT_SFPOR
#define TT_OP_SFPPOPC SUNFLECK_WORD(SFPPOPC)
#define TT_SFPPOPC(...) TT_INSN(TT_OP_SFPPOPC(__VA_ARGS__))
#define TTI_SFPPOPC TT_SFPPOPC
#define TT_OP_SFPPUSHC SUNFLECK_WORD(SFPPUSHC)
#define TT_SFPPUSHC(...) TT_INSN(TT_OP_SFPPUSHC(__VA_ARGS__))
#define TTI_SFPPUSHC TT_SFPPUSHC
#define TT_OP_SFPSETCC SUNFLECK_WORD(SFPSETCC)
#define TT_SFPSETCC(...) TT_INSN(TT_OP_SFPSETCC(__VA_ARGS__))
#define TTI_SFPSETCC TT_SFPSETCC
#define TT_OP_SFPSETEXP SUNFLECK_WORD(SFPSETEXP)
#define TT_SFPSETEXP(...) TT_INSN(TT_OP_SFPSETEXP(__VA_ARGS__))
#define TTI_SFPSETEXP TT_SFPSETEXP
#define TT_OP_SFPSETMAN SUNFLECK_WORD(SFPSETMAN)
#define TT_SFPSETMAN(...) TT_INSN(TT_OP_SFPSETMAN(__VA_ARGS__))
#define TTI_SFPSETMAN TT_SFPSETMAN
#define TT_OP_SFPSETSGN SUNFLECK_WORD(SFPSETSGN)
#define TT_SFPSETSGN(...) TT_INSN(TT_OP_SFPSETSGN(__VA_ARGS__))
#define TTI_SFPSETSGN TT_SFPSETSGN
#define TT_OP_SFPSHFT SUNFLECK_WORD(SFPSHFT)
#define TT_SFPSHFT(...) TT_INSN(TT_OP_SFPSHFT(__VA_ARGS__))
#define TTI_SFPSHFT TT_SFPSHFT
#define TT_OP_SFPSHFT2 SUNFLECK_WORD(SFPSHFT2)
#define TT_SFPSHFT2(...) TT_INSN(TT_OP_SFPSHFT2(__VA_ARGS__))
#define TTI_SFPSHFT2 TT_SFPSHFT2
#define TT_OP_SFPSWAP SUNFLECK_WORD(SFPSWAP)
#define TT_SFPSWAP(...) TT_INSN(TT_OP_SFPSWAP(__VA_ARGS__))
#define TTI_SFPSWAP TT_SFPSWAP
#define TT_OP_SFPTRANSP SUNFLECK_WORD(SFPTRANSP)
#define TT_SFPTRANSP(...) TT_INSN(TT_OP_SFPTRANSP(__VA_ARGS__))
#define TTI_SFPTRANSP TT_SFPTRANSP
#define TT_OP_SFPXOR SUNFLECK_WORD(SFPXOR)
#define TT_SFPXOR(...) TT_INSN(TT_OP_SFPXOR(__VA_ARGS__))
#define TTI_SFPXOR TT_SFPXOR
#define TT_OP_SFPMAD SUNFLECK_WORD(SFPMAD)
#define TT_SFPMAD(...) TT_INSN(TT_OP_SFPMAD(__VA_ARGS__))
#define TTI_SFPMAD TT_SFPMAD
#define TT_OP_SFPADD SUNFLECK_WORD(SFPADD)
#define TT_SFPADD(...) TT_INSN(TT_OP_SFPADD(__VA_ARGS__))
#define TTI_SFPADD TT_SFPADD
#define TT_OP_SFPMUL SUNFLECK_WORD(SFPMUL)
#define TT_SFPMUL(...) TT_INSN(TT_OP_SFPMUL(__VA_ARGS__))
#define TTI_SFPMUL TT_SFPMUL
#define TT_OP_SFPMUL24 SUNFLECK_WORD(SFPMUL24)
#define TT_SFPMUL24(...) TT_INSN(TT_OP_SFPMUL24(__VA_ARGS__))
#define TTI_SFPMUL24 TT_SFPMUL24
#define TT_OP_SFPADDI SUNFLECK_WORD(SFPADDI)
#define TT_SFPADDI(...) TT_INSN(TT_OP_SFPADDI(__VA_ARGS__))
#define TTI_SFPADDI TT_SFPADDI
#define TT_OP_SFPMULI SUNFLECK_WORD(SFPMULI)
#define TT_SFPMULI(...) TT_INSN(TT_OP_SFPMULI(__VA_ARGS__))
#define TTI_SFPMULI TT_SFPMULI
#define TT_OP_SFPCAST SUNFLECK_WORD(SFPCAST)
#define TT_SFPCAST(...) TT_INSN(TT_OP_SFPCAST(__VA_ARGS__))
#define TTI_SFPCAST TT_SFPCAST
#define TT_OP_SFPCONFIG SUNFLECK_WORD(SFPCONFIG)
#define TT_SFPCONFIG(...) TT_INSN(TT_OP_SFPCONFIG(__VA_ARGS__))
#define TTI_SFPCONFIG TT_SFPCONFIG
#define TT_OP_SFPLOAD SUNFLECK_WORD(SFPLOAD)
#define TT_SFPLOAD(...) TT_INSN(TT_OP_SFPLOAD(__VA_ARGS__))
#define TTI_SFPLOAD TT_SFPLOAD
#define TT_OP_SFPSTORE SUNFLECK_WORD(SFPSTORE)
#define TT_SFPSTORE(...) TT_INSN(TT_OP_SFPSTORE(__VA_ARGS__))
#define TTI_SFPSTORE TT_SFPSTORE
#define TT_OP_SFPLOADMACRO SUNFLECK_WORD(SFPLOADMACRO)
#define TT_SFPLOADMACRO(...) TT_INSN(TT_OP_SFPLOADMACRO(__VA_ARGS__))
#define TTI_SFPLOADMACRO TT_SFPLOADMACRO
#define TT_OP_SFPLOADI SUNFLECK_WORD(SFPLOADI)
#define TT_SFPLOADI(...) TT_INSN(TT_OP_SFPLOADI(__VA_ARGS__))
#define TTI_SFPLOADI TT_SFPLOADI
#define TT_OP_SFPLUT SUNFLECK_WORD(SFPLUT)
#define TT_SFPLUT(...) TT_INSN(TT_OP_SFPLUT(__VA_ARGS__))
#define TTI_SFPLUT TT_SFPLUT
#define TT_OP_SFPLUTFP32 SUNFLECK_WORD(SFPLUTFP32)
#define TT_SFPLUTFP32(...) TT_INSN(TT_OP_SFPLUTFP32(__VA_ARGS__))
#define TTI_SFPLUTFP32 TT_SFPLUTFP32
#define TT_OP_SFP_STOCH_RND SUNFLECK_WORD(SFP_STOCH_RND)
#define TT_SFP_STOCH_RND(...) TT_INSN(TT_OP_SFP_STOCH_RND(__VA_ARGS__))
#define TTI_SFP_STOCH_RND TT_SFP_STOCH_RND
#define TT_OP_INCRWC SUNFLECK_WORD(INCRWC)
#define TT_INCRWC(...) TT_INSN(TT_OP_INCRWC(__VA_ARGS__))
#define TTI_INCRWC TT_INCRWC
#define TT_OP_SETRWC SUNFLECK_WORD(SETRWC)
#define TT_SETRWC(...) TT_INSN(TT_OP_SETRWC(__VA_ARGS__))
#define TTI_SETRWC TT_SETRWC
#define TT_OP_REPLAY SUNFLECK_WORD(REPLAY)
#define TT_REPLAY(...) TT_INSN(TT_OP_REPLAY(__VA_ARGS__))
#define TTI_REPLAY TT_REPLAY
#define TT_OP_STALLWAIT SUNFLECK_WORD(STALLWAIT)
#define TT_STALLWAIT(...) TT_INSN(TT_OP_STALLWAIT(__VA_ARGS__))
#define TTI_STALLWAIT TT_STALLWAIT
#define TT_OP_SETC16 SUNFLECK_WORD(SETC16)
#define TT_SETC16(...) TT_INSN(TT_OP_SETC16(__VA_ARGS__))
#define TTI_SETC16 TT_SETC16
// clang-format on

#include "ckernel_instr_params.h"
