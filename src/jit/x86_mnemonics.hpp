// The x86-64 instructions that we know. It has all that a compiler picks for plain C++, and the
// rest of the integer, x87, SSE and AVX2 sets for intrinsics and inline assembly.
//
// A mnemonic that is missing here is still accepted as long as none of its operands is in memory.
#pragma once

#include <string_view>

#include "jit/assembly.hpp"

namespace sunfleck::jit::x86 {

/// Mnemonics that behave alike.
struct Family {
    /// A name may hold one of the marks of kWildcards.
    std::string_view names;
    /// The width of an access in bytes, or one of the rules below.
    unsigned bytes;
    /// What it does to memory in its last operand, the destination. Memory elsewhere is a source.
    Access last;
    Work work = Work::kOther;
};

/// The names may end in b, w, l or q, which gives the width. Without that, a register does.
inline constexpr unsigned kBySuffix = 1000;
/// As wide as the widest vector register; or a half, a quarter or an eighth of that.
inline constexpr unsigned kWhole = 1001;
inline constexpr unsigned kHalf = 1002;
inline constexpr unsigned kQuarter = 1004;
inline constexpr unsigned kEighth = 1008;

/// In a name, `mark` stands for each of these words in turn.
struct Wildcard {
    char mark;
    std::string_view words;
};

inline constexpr Wildcard kWildcards[] = {
    {'?', "o no b c nae ae nb nc e z ne nz be na a nbe s ns p pe np po l nge ge nl le ng g nle"},
    {'#', "eq lt le unord neq nlt nle ord ge gt nge ngt"},
    {'%',
     "madd132 madd213 madd231 msub132 msub213 msub231 nmadd132 nmadd213 nmadd231 nmsub132 "
     "nmsub213 nmsub231"},
};

using enum Access;

// clang-format off
inline constexpr Family kScalarFamilies[] = {
    {"mov movabs movbe movnti", kBySuffix, kWrite, Work::kMove},
    {"movzbw movzbl movzbq movsbw movsbl movsbq movzb", 1, kRead, Work::kMove},
    {"movzwl movzwq movswl movswq movzw", 2, kRead, Work::kMove},
    {"movslq movsxd", 4, kRead, Work::kMove},
    {"lea", kBySuffix, kNone, Work::kAddress},
    {"nop", kBySuffix, kNone, Work::kNothing},
    {"prefetch prefetchw prefetchwt1 prefetcht0 prefetcht1 prefetcht2 prefetchnta clflush "
     "clflushopt clwb cldemote ud1 ud1l ud1q", 0, kNone},
    {"add adc sub sbb and or xor not neg inc dec shl sal shr sar rol ror rcl rcr shld shrd bts btr "
     "btc xadd cmpxchg", kBySuffix, kUpdate},
    {"cmpxchg8b", 8, kUpdate},
    {"cmpxchg16b", 16, kUpdate},
    {"xchg", kBySuffix, kUpdate, Work::kExchange},
    {"cmp test", kBySuffix, kRead, Work::kCompare},
    {"bt", kBySuffix, kRead, Work::kSetFlags},
    {"set?", 1, kWrite, Work::kReadFlags},
    {"mul imul mulx", kBySuffix, kRead, Work::kMultiply},
    {"div idiv", kBySuffix, kRead, Work::kDivide},
    {"cmov? push bsf bsr tzcnt lzcnt popcnt crc32 andn bextr blsi blsmsk blsr bzhi pdep pext rorx "
     "sarx shlx shrx adcx adox", kBySuffix, kRead},
    {"pop", kBySuffix, kWrite},
    {"call callq", 8, kRead, Work::kCall},
    {"jmp jmpq", 8, kRead, Work::kJump},
    {"j? jecxz jrcxz loop loope loopz loopne loopnz xbegin", 0, kNone, Work::kBranch},
    {"ret retq", 0, kNone, Work::kReturn},

    // x87, which compilers use for long double.
    {"filds fiadds fisubs fisubrs fimuls ficoms ficomps fldcw", 2, kRead},
    {"flds fadds fsubs fsubrs fmuls fcoms fcomps fildl fiaddl fisubl fisubrl fimull ficoml ficompl",
     4, kRead},
    {"fldl faddl fsubl fsubrl fmull fcoml fcompl fildq fildll", 8, kRead},
    {"fldt fbld", 10, kRead},
    {"fldenv", 28, kRead},
    {"fists fistps fisttps fnstcw fstcw fnstsw fstsw", 2, kWrite},
    {"fsts fstps fistl fistpl fisttpl", 4, kWrite},
    {"fstl fstpl fistpq fistpll fisttpq fisttpll", 8, kWrite},
    {"fstpt fbstp", 10, kWrite},
    {"fnstenv fstenv", 28, kWrite},
    {"fxsave fxsave64", 512, kWrite},
    {"fxrstor fxrstor64", 512, kRead},
    {"fidivs fidivrs", 2, kRead, Work::kFloatDivide},
    {"fdiv fdivr fdivp fdivrp fdivs fdivrs fidivl fidivrl", 4, kRead, Work::kFloatDivide},
    {"fdivl fdivrl", 8, kRead, Work::kFloatDivide},
    {"fsqrt", 0, kNone, Work::kSquareRoot},

    // The masks of AVX-512.
    {"kmovb", 1, kWrite}, {"kmovw", 2, kWrite}, {"kmovd", 4, kWrite}, {"kmovq", 8, kWrite},
};

/// These step through memory at %rsi and %rdi, whether or not they are written with operands.
inline constexpr Family kStringFamilies[] = {
    {"movs", kBySuffix, kWrite, Work::kMove},
    {"stos", kBySuffix, kWrite},
    {"cmps", kBySuffix, kRead, Work::kCompare},
    {"lods scas xlat", kBySuffix, kRead},
    {"maskmovq", 8, kWrite},
    {"maskmovdqu vmaskmovdqu", 16, kWrite},
};

/// SSE, and with a `v` in front AVX.
inline constexpr Family kVectorFamilies[] = {
    {"movaps movapd movups movupd movdqa movdqu movdqa32 movdqa64 movdqu8 movdqu16 movdqu32 "
     "movdqu64 movntps movntpd movntdq movntdqa movshdup movsldup movhlps movlhps movmskps movmskpd",
     kWhole, kWrite, Work::kMove},
    {"movsh", 2, kWrite, Work::kMove},
    {"movss movd", 4, kWrite, Work::kMove},
    {"movsd movq movlps movlpd movhps movhpd movddup movntq", 8, kWrite, Work::kMove},
    {"pextrb", 1, kWrite},
    {"pextrw", 2, kWrite},
    {"pextrd extractps stmxcsr", 4, kWrite},
    {"pextrq", 8, kWrite},
    {"extractf128 extracti128 extractf32x4 extracti32x4 extractf64x2 extracti64x2", 16, kWrite},
    {"extractf32x8 extracti32x8 extractf64x4 extracti64x4", 32, kWrite},
    {"cvtps2ph", kHalf, kWrite},
    {"maskmovps maskmovpd pmaskmovd pmaskmovq", kWhole, kWrite},

    {"ucomiss comiss cmpss cmp#ss", 4, kRead, Work::kCompare},
    {"ucomisd comisd cmpsd cmp#sd", 8, kRead, Work::kCompare},
    {"cmpps cmppd cmp#ps cmp#pd", kWhole, kRead, Work::kCompare},
    {"mulss", 4, kRead, Work::kMultiply},
    {"mulsd", 8, kRead, Work::kMultiply},
    {"mulps mulpd", kWhole, kRead, Work::kMultiply},
    {"divss", 4, kRead, Work::kFloatDivide},
    {"divsd", 8, kRead, Work::kFloatDivide},
    {"divps divpd", kWhole, kRead, Work::kFloatDivide},
    {"sqrtss rsqrtss rcpss", 4, kRead, Work::kSquareRoot},
    {"sqrtsd", 8, kRead, Work::kSquareRoot},
    {"sqrtps sqrtpd rsqrtps", kWhole, kRead, Work::kSquareRoot},

    {"cvtsi2ss cvtsi2sd cvtusi2ss cvtusi2sd", kBySuffix, kRead},
    {"pinsrb pbroadcastb", 1, kRead},
    {"pinsrw pbroadcastw", 2, kRead},
    {"addss subss minss maxss roundss rndscaless cvtss2sd cvtss2si cvtss2sil cvtss2siq cvttss2si "
     "cvttss2sil cvttss2siq cvttss2usi cvttss2usil cvttss2usiq f%ss pinsrd insertps broadcastss "
     "pbroadcastd ldmxcsr", 4, kRead},
    {"addsd subsd minsd maxsd roundsd rndscalesd cvtsd2ss cvtsd2si cvtsd2sil cvtsd2siq cvttsd2si "
     "cvttsd2sil cvttsd2siq cvttsd2usi cvttsd2usil cvttsd2usiq f%sd pinsrq broadcastsd pbroadcastq "
     "cvtpi2ps cvtpi2pd cvtps2pi cvttps2pi pshufw", 8, kRead},
    {"insertf128 inserti128 insertf32x4 inserti32x4 insertf64x2 inserti64x2 broadcastf128 "
     "broadcasti128 broadcastf32x4 broadcasti32x4 cvtpd2psx cvtpd2dqx cvttpd2dqx", 16, kRead},
    {"insertf32x8 inserti32x8 insertf64x4 inserti64x4 cvtpd2psy cvtpd2dqy cvttpd2dqy", 32, kRead},
    {"cvtps2pd cvtdq2pd cvtudq2pd cvtph2ps pmovzxbw pmovzxwd pmovzxdq pmovsxbw pmovsxwd pmovsxdq",
     kHalf, kRead},
    {"pmovzxbd pmovzxwq pmovsxbd pmovsxwq", kQuarter, kRead},
    {"pmovzxbq pmovsxbq", kEighth, kRead},
    {"addps addpd subps subpd minps minpd maxps maxpd andps andpd andnps andnpd orps orpd xorps "
     "xorpd rcpps roundps roundpd addsubps addsubpd haddps haddpd hsubps hsubpd dpps dppd f%ps f%pd "
     "shufps shufpd unpcklps unpcklpd unpckhps unpckhpd blendps blendpd blendvps blendvpd testps "
     "testpd cvtdq2ps cvtudq2ps cvtps2dq cvttps2dq cvtpd2dq cvttpd2dq cvtpd2ps lddqu "
     "paddb paddw paddd paddq paddsb paddsw paddusb paddusw psubb psubw psubd psubq psubsb psubsw "
     "psubusb psubusw pmullw pmulld pmullq pmulhw pmulhuw pmulhrsw pmuldq pmuludq pmaddwd pmaddubsw "
     "pavgb pavgw psadbw mpsadbw pabsb pabsw pabsd pabsq psignb psignw psignd phaddw phaddd phaddsw "
     "phsubw phsubd phsubsw phminposuw pminub pminuw pminud pminuq pminsb pminsw pminsd pminsq "
     "pmaxub pmaxuw pmaxud pmaxuq pmaxsb pmaxsw pmaxsd pmaxsq pand pandd pandq pandn pandnd pandnq "
     "por pord porq pxor pxord pxorq pternlogd pternlogq ptest pcmpeqb pcmpeqw pcmpeqd pcmpeqq "
     "pcmpgtb pcmpgtw pcmpgtd pcmpgtq pcmpneqb pcmpneqd pcmpestri pcmpestrm pcmpistri pcmpistrm "
     "psllw pslld psllq psrlw psrld psrlq psraw psrad psraq psllvd psllvq psrlvd psrlvq psravd "
     "psllvw psrlvw psravw psravq prold prolq prord prorq prolvd prolvq pcmpub pcmpuw pcmpud pcmpuq "
     "packsswb packssdw packuswb packusdw punpcklbw punpcklwd punpckldq punpcklqdq punpckhbw "
     "punpckhwd punpckhdq punpckhqdq pshufb pshufd pshuflw pshufhw palignr pblendw pblendd pblendvb "
     "permd permq permps permpd permilps permilpd perm2f128 perm2i128 pclmulqdq aesenc aesenclast "
     "aesdec aesdeclast aesimc aeskeygenassist", kWhole, kRead},
};
// clang-format on

}  // namespace sunfleck::jit::x86
