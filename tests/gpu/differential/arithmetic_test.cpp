#include "forms.h"
#include "suite.h"

#include <misfire/fake_driver.h>

#include <gmock/gmock.h>

namespace misfire::differential {
namespace {

// clang-format off
constexpr Forms kIntegerForms[] = {
    {"<add,sub,mul.lo,mul.hi,div,rem,min,max>.<u,s><16,32,64> =T, $T, $T"},
    {"<mad.lo,mad.hi,sad>.<u,s><16,32,64> =T, $T, $T, $T"},
    {"<abs,neg>.s<16,32,64> =T, $T"},
    {"mul.wide.<u,s>16 =b32, $T, $T"},
    {"mul.wide.<u,s>32 =b64, $T, $T"},
    {"mad.wide.<u,s>16 =b32, $T, $T, $b32"},
    {"mad.wide.<u,s>32 =b64, $T, $T, $b64"},
    {"<add.sat,sub.sat,min.relu,max.relu>.s32 =T, $T, $T"},
    {"<mad,mad24>.hi.sat.s32 =T, $T, $T, $T"},
    {"mul24.<lo,hi>.<u,s>32 =T, $T, $T"},
    {"mad24.<lo,hi>.<u,s>32 =T, $T, $T, $T"},
    {"<add,min,max>.<u,s>16x2 =T, $T, $T"},
    {"<min,max>.relu.s16x2 =T, $T, $T"},
    {"<dp4a,dp2a.lo,dp2a.hi>.<u,s>32.<u,s>32 =T, $T, $T, $T"},
    {"add.cc.<u32,s64> =T, $T, $T; addc.cc.u32 =u32, $u32, $u32; addc.u32 =u32, 0, 0"},
    {"sub.cc.<s32,u64> =T, $T, $T; subc.cc.u32 =u32, $u32, $u32; subc.u32 =u32, 0, 0"},
    {"<add,sub>.cc.u64 =T, $T, $T; <addc,subc>.cc.u64 =T, $T, $T; <addc,subc>.u64 =T, 0, 0"},
    {"mad.<lo,hi>.cc.<u,s>32 =T, $T, $T, $T; madc.<lo,hi>.cc.u32 =T, $T, $T, $T; addc.u32 =T, 0, 0"},
    {"mad.<lo,hi>.cc.<u,s>64 =T, $T, $T, $T; madc.hi.<u,s>64 =T, $T, $T, $T"}};

constexpr Forms kBitForms[] = {
    {"<and,or,xor>.<pred,b16,b32,b64> =T, $T, $T"},
    {"not.<pred,b16,b32,b64> =T, $T"},
    {"cnot.b<16,32,64> =T, $T"},
    {"lop3.b32 =T, $T, $T, $T, <0x1a,0x96,0xe8,0x01>"},
    {"lop3.<or,and>.b32 =T|=pred, $T, $T, $T, 0x80, $pred"},
    {"<shl.b,shr.b,shr.u,shr.s><16,32,64> =T, $T, $count"},
    {"shf.<l,r>.<clamp,wrap>.b32 =T, $T, $T, $count"},
    {"<popc,clz>.b<32,64> =u32, $T"},
    {"bfind<,.shiftamt>.<u,s><32,64> =u32, $T"},
    {"brev.b<32,64> =T, $T"},
    {"fns.b32 =T, $T, <0,13,31>, <0,1,3,-1,-4>"},
    {"bfe.<u,s><32,64> =T, $T, $count, $count"},
    {"bfi.b<32,64> =T, $T, $T, $count, $count"},
    {"bmsk.<clamp,wrap>.b32 =T, $count, $count"},
    {"szext.<clamp,wrap>.<u,s>32 =T, $T, $count"},
    {"prmt.b32<,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16> =T, $T, $T, $T"}};

constexpr Forms kVideoForms[] = {
    {"<vadd,vsub,vabsdiff,vmin,vmax>.<u32.u32.u32,s32.s32.s32,s32.u32.s32,u32.s32.u32><,.sat> =T, $T, $T"},
    {"<vadd,vsub,vabsdiff,vmin,vmax>.<u32.s32.s32,s32.u32.u32>.sat =T, $T.h1, $T.b2"},
    {"<vabsdiff,vmin,vmax>.<u32.u32.u32,s32.s32.s32>.<min,max> =T, $T, $T, $T"},
    {"<vadd,vabsdiff,vmin,vmax>.s32.s32.s32.add =T, $T.b1, $T.h1, $T"},
    {"vsub.<u,s>32.s32.u32 =T.<b0,b1,b3>, $T, $T, $T"},
    {"vsub.<u,s>32.s32.u32 =T.<b2,h0>, $T.h0, $T.b3, $T"},
    {"<vshl,vshr>.<u,s>32.<u,s>32.u32<,.sat>.<clamp,wrap> =T, $T, $count"},
    {"<vshl,vshr>.u32.u32.u32.<clamp,wrap>.add =T, $T, $count, $T"},
    {"vset.<u32.u32,s32.s32>.<eq,lt,ge> =T, $T, $T.h1"},
    {"vset.s32.u32.ne.add =T, $T.b0, $T.b1, $T"},
    {"vmad.<u32.u32.u32,s32.s32.s32><,.po><,.sat><,.shr7> =T, $T.h0, $T.b1, $T"},
    {"vmad.u32.<u,s>32.<u,s>32<,.sat><,.shr15> =T, $T, $T, $T"},
    {"v<add,sub,avrg,absdiff,min,max><2,4>.<u32.u32.u32,s32.s32.s32,u32.s32.u32><,.sat,.add> =T, $T, $T, $T"},
    {"vset<2,4>.<u32.u32,s32.s32>.<eq,ne,lt,le,gt,ge> =T, $T, $T, $T"},
    {"vadd2.s32.u32.s32<.sat,.add> =T.h1, $T.h02, $T.h13, $T"},
    {"vmax4.u32.s32.u32<.sat,.add> =T.b20, $T.b0527, $T.b3146, $T"}};

constexpr Forms kComparisonForms[] = {
    {"setp.<eq,ne,lt,le,gt,ge>.<u,s><16,32,64> =pred, $T, $T"},
    {"setp.<lo,ls,hi,hs>.u32 =pred, $T, $T"},
    {"setp.<eq,ne>.b<16,32,64> =pred, $T, $T"},
    {"setp.<eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan>.<f32,ftz.f32,f64,f16> =pred, $T, $T"},
    {"setp.<lt,neu>.<ftz.f16,bf16> =pred, $T, $T"},
    {"setp.<le,gtu>.<f16x2,ftz.f16x2,bf16x2,f32> =pred|=pred, $T, $T"},
    {"setp.lt.<and,or,xor>.<s32,f32,f16x2> =pred|=pred, $T, $T, <,!>$pred"},
    {"setp.ge.<and,or,xor>.u64 =pred, $T, $T, $pred"},
    {"set.<lt,eq>.<u32,s32,f32,f16,bf16>.<s32,u64,f32,f64> =F, $T, $T"},
    {"set.gtu.<u16,s32,f16>.f16 =F, $T, $T"},
    {"set.le<,.ftz>.<u32,f16x2>.f16x2 =F, $T, $T"},
    {"set.neu.<u32,bf16x2>.bf16x2 =F, $T, $T"},
    {"set.lt.<and,xor>.ftz.<u32,f32>.f32 =F, $T, $T, $pred"},
    {"selp.<b16,s16,u32,f32,s64,f64> =T, $T, $T, $pred"},
    {"slct.<b16,u32,f64>.<s32,f32> =F, $F, $F, $T"},
    {"slct.ftz.u32.f32 =F, $F, $F, $T"},
    {"testp.<finite,infinite,number,notanumber,normal,subnormal>.<f32,f64> =pred, $T"}};

constexpr Forms kFloatForms[] = {
    {"<add,sub,mul><,.rn,.rz,.rm,.rp><.f32,.ftz.f32,.sat.f32,.f64> =T, $T, $T"},
    {"fma.<rn,rz,rm,rp><.f32,.ftz.f32,.sat.f32,.ftz.sat.f32,.f64> =T, $T, $T, $T"},
    {"mad.<rn,rz>.<f32,f64> =T, $T, $T, $T"},
    {"div.<rn,rz,rm,rp>.<f32,ftz.f32,f64> =T, $T, $T"},
    {"<rcp,sqrt>.<rn,rz,rm,rp>.<f32,ftz.f32,f64> =T, $T"},
    {"<abs,neg>.<f32,ftz.f32,f64> =T, $T"},
    {"<min,max><,.ftz><,.NaN><,.xorsign.abs>.f32 =T, $T, $T"},
    {"<min,max,copysign>.f64 =T, $T, $T"},
    {"copysign.f32 =T, $T, $T"}};

constexpr Forms kHalfForms[] = {
    {"<add,sub,mul><,.rn,.ftz,.sat>.f16<,x2> =T, $T, $T"},
    {"<add,sub,mul>.bf16<,x2> =T, $T, $T"},
    {"fma.rn<,.ftz><,.sat,.relu>.f16<,x2> =T, $T, $T, $T"},
    {"fma.rn<,.relu>.bf16<,x2> =T, $T, $T, $T"},
    {"<abs,neg>.<f16,ftz.f16,bf16><,x2> =T, $T"},
    {"<min,max><,.NaN><,.xorsign.abs>.<f16,ftz.f16x2,bf16,bf16x2> =T, $T, $T"}};

constexpr Forms kApproximateForms[] = {
    {"div.<approx,full><,.ftz>.f32 =T, $T, $T", {2}},
    {"rcp.approx<,.ftz>.f32 =T, $T", {1}},
    {"<sqrt,rsqrt,ex2>.approx<,.ftz>.f32 =T, $T", {2}},
    {"<sin,cos>.approx<,.ftz>.f32 =T, $angle", {1, 6.8e-7F}},
    {"lg2.approx<,.ftz>.f32 =T, $T", {4, 2.4e-7F}},
    {"tanh.approx.f32 =T, $T", {1 << 12}},
    {"rsqrt.approx.f64 =T, $T", {2}},
    {"<rcp,rsqrt>.approx.ftz.f64 =T, $T", {std::uint64_t{2} << 32}},
    {"tanh.approx.<f16,bf16><,x2> =T, $T", {1}},
    {"ex2.approx.<f16,ftz.bf16><,x2> =T, $T", {1}}};

constexpr Forms kIntegerConversionForms[] = {
    {"cvt.<u,s><8,16,32,64>.<u,s><8,16,32,64> =F, $T"},
    {"cvt.sat.<u8,s8,u16,s16>.<u32,s32,s64> =F, $T"},
    {"cvt.sat.<u32,s32>.<u64,s64> =F, $T"},
    {"cvt.sat.<u32.s8,u32.s32,s32.u32,u64.s32,u64.s64,s64.u64> =F, $T"},
    {"cvt.<s8,u8,s16,u16>.s32 =b32, $T"},
    {"cvt.<s32,s64>.<s8,u8,s16> =F, $b32"},
    {"cvt.pack.sat.<u,s>16.s32 =b32, $T, $T"},
    {"cvt.pack.sat.<u,s><8,4,2>.s32.b32 =T, $T, $T, $T"},
    {"cvt.<rn,rz,rm,rp>.<f16,bf16,f32,f64>.<s16,u32,s32,u64,s64> =F, $T"},
    {"cvt.rn.<f16,f32,f64>.<u8,s8,u16> =F, $T"},
    {"cvt.rn.sat.f32.s32 =F, $T"}};

constexpr Forms kFloatConversionForms[] = {
    {"cvt.<rni,rzi,rmi,rpi>.<u32,s32,u64,s64>.<f16,f32,f64> =F, $T"},
    {"cvt.<rni,rzi>.<u8,s8,u16,s16>.<f16,f32,f64> =F, $T"},
    {"cvt.<rni,rzi>.<u16,s16,u32,s32,u64,s64>.bf16 =F, $T"},
    {"cvt.<rmi,rpi><.ftz,.sat>.<s32,s64>.f32 =F, $T"},
    {"cvt.<rni,rzi,rmi,rpi>.<f16.f16,bf16.bf16,f32.f32,ftz.f32.f32,sat.f32.f32,f64.f64> =F, $T"},
    {"cvt.<rn,rz,rm,rp>.<f16.f32,ftz.f16.f32,bf16.f32,f16.f64,bf16.f64,f32.f64,ftz.f32.f64> =F, $T"},
    {"cvt.<f32.f16,f32.bf16,f64.f16,f64.bf16,f64.f32,ftz.f64.f32,ftz.f32.f16,ftz.f32.bf16> =F, $T"},
    {"cvt.<f32.f32,ftz.f32.f32,sat.f32.f32,f64.f64,sat.f64.f64,sat.f16.f16,sat.f64.f32> =F, $T"},
    {"cvt.<rn,rp>.ftz.<bf16.f32,sat.f16.f32> =F, $T"},
    {"cvt.rn.<sat.f16.f32,sat.f32.f64,f16.bf16,bf16.f16> =F, $T"},
    {"cvt.<rn,rz><.relu,.satfinite>.<f16,bf16>.f32 =F, $T"},
    {"cvt.<rn,rz><,.relu,.satfinite>.<f16,bf16>x2.f32 =F, $T, $T"},
    {"cvt.<rna,rna.satfinite,rn,rz,rn.relu>.tf32.f32 =F, $T"},
    {"cvt.rn.satfinite<,.relu>.<e4m3,e5m2>x2.f32 =F, $T, $T"},
    {"cvt.rn.satfinite<,.relu>.<e4m3,e5m2>x2.f16x2 =F, $T"},
    {"cvt.rn<,.relu>.f16x2.<e4m3,e5m2>x2 =F, $T"}};

/// Literals, registers that are wider than the type, and GCC's order of modifiers.
constexpr Forms kSpellingForms[] = {
    {"set.u32.<eq,ne,lt,ge>.<u16,s32,u64,f32,f64> =F, $T, $T"},
    {"cvt.<u32.u8,s32.s8,u32.u16,s32.s16,u16.u8,s16.s8,u16.u32,u8.u32,u32.u32> =b32, $b32"},
    {"cvt.<u64.u8,s64.s16,u64.u32,s64.s32,u32.u64,s32.s64,s8.u32,u16.s8> =b64, $b64"},
    {"cvt.rn.f32.<u8,s8,u16,s16> =F, $b32"},
    {"cvt.<rzi,rni.sat>.<u8,s8,u16,s16>.f32 =b32, $T"},
    {"<add,mul,div.rn,min>.f32 =T, $T, <0f40490FDB,1.5,0d3FD0000000000000>"},
    {"<sub,mul>.f64 =T, <0dC00921FB54442D18,0.1>, $T"},
    {"selp.<f32,f64> =T, 1.0, $T, $pred"},
    {"slct.f32.s32 =F, 1.0, $F, $T"},
    {"setp.gtu.<f32,f64> =pred, $T, 0.5"},
    {"<add,min,mul.hi>.<s16,u32,s64> =T, $T, -7"},
    {"setp.lt.<s16,u16,s64> =pred, $T, -1"}};

/// An H200 gives results for most of these that the ISA does not describe.
constexpr Forms kRefusedForms[] = {
    {"vadd.u32.u32.u32.<min,max> =T, $T, $T, $T"},
    {"vmin.u32.s32.u32.min =T, $T, $T, $T"},
    {"vsub.s32.s32.u32.sat =T.b2, $T, $T, $T"},
    {"vsub.s32.s32.u32 =T.h1, $T, $T, $T"},
    {"vmad.s32.s32.s32 =T, -$T, $T, $T"}};
// clang-format on

DIFFERENTIAL_SUITE(Integers, cases_of(kIntegerForms))
DIFFERENTIAL_SUITE(Bits, cases_of(kBitForms))
DIFFERENTIAL_SUITE(Video, cases_of(kVideoForms))
DIFFERENTIAL_SUITE(Comparisons, cases_of(kComparisonForms))
DIFFERENTIAL_SUITE(Floats, cases_of(kFloatForms))
DIFFERENTIAL_SUITE(Halves, cases_of(kHalfForms))
DIFFERENTIAL_SUITE(Approximations, cases_of(kApproximateForms))
DIFFERENTIAL_SUITE(IntegerConversions, cases_of(kIntegerConversionForms))
DIFFERENTIAL_SUITE(FloatConversions, cases_of(kFloatConversionForms))
DIFFERENTIAL_SUITE(Spellings, cases_of(kSpellingForms))

TEST(VideoOnFake, RefusesTheFormsThatItCannotMatch) {
  for (const Case& which : cases_of(kRefusedForms)) {
    Runner runner{FakeDriver{}.driver()};
    EXPECT_THAT([&] { return runner.run(which); },
                ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("NOT_SUPPORTED")))
        << which.name;
  }
}

}  // namespace
}  // namespace misfire::differential
