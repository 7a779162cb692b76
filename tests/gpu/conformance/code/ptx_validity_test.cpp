// Which texts a driver loads. tests/driver_shim/ptx has the messages.
#include "gpu/conformance/sample_module.h"

namespace misfire::conformance {
namespace {

void expect_load(const Driver& cu, const std::string& text, CUresult expected) {
  CUmodule module = nullptr;
  expect_answer(cu.cuModuleLoadData(&module, text.c_str()), expected, text.c_str(), __FILE__, __LINE__);
}

std::string kernel_around(const std::string& body) {
  return ".global .u32 table[4]; .func one(.param .u32 a) { ret; }\n"
         ".entry k(.param .u64 in) { .reg .u32 r<2>; .reg .b64 d; .reg .f32 f; .reg .b16 h; .reg .pred p;\n" +
         body + "\n}";
}

CONFORMANCE(Ptx, WithAMistakeInAStatementIsRefused) {
  const Gpu gpu{cu};
  for (const char* body : {"mov.u32 r2, 1;",
                           "bra nowhere;",
                           "{ inner: ret; } bra inner;",
                           "again: again: ret;",
                           ".reg .u32 d;",
                           "add.u32 r0, r0;",
                           "add.u32 r0, r0, r0, r0;",
                           "add.u32 r0, r0, d;",
                           "add.u32 r0, r0, f;",
                           "add.f32 f, f, 1;",
                           "add.u32 1, r0, r0;",
                           "add.u32 r0, %tid.x, 1;",
                           "add.b32 r0, r0, r0;",
                           "mul.u32 r0, r0, r0;",
                           "div.f32 f, f, f;",
                           "cvt.f32.u32 f, r0;",
                           "ld.globl.u32 r0, [d];",
                           "@r0 ret;",
                           "ld.global.u32 r0, d;",
                           "ld.shared.u32 r0, [table];",
                           "ld.global.v2.u32 {r0}, [d];",
                           "st.param.u64 [in], d;",
                           "call one;",
                           "call one, (d);",
                           "call k, (d);",
                           "mov.u32 r0, %nonesuch;",
                           "shfl.up.b32 r0, r0, 1, 0;",
                           "redux.sync.add.u32 r0, r0, -1;",
                           "mov.u32 r0, %clusterid.x;"}) {
    expect_load(cu, ptx_with(kernel_around(body).c_str()), CUDA_ERROR_INVALID_PTX);
  }
}

CONFORMANCE(Ptx, WithAMistakeInADeclarationIsRefused) {
  const Gpu gpu{cu};
  for (const char* declarations :
       {".const .b8 c[65537];", ".const .b8 c[40000], d[40000];", ".entry k(.param .b8 a[5000]) { ret; }",
        ".entry k() { .shared .b8 s[300000]; st.volatile.shared.u8 [s], 1; }",
        ".global .u32 a; .global .u32 a;", ".global .pred a;", ".global .u32 a = 1.5;",
        ".global .u64 a = b; .global .u32 b;", ".entry k() { call f; } .func f() { ret; }",
        ".func f(.param .u32 a); .func f(.param .u64 a) { ret; }",
        ".entry k() .maxntid 32 .reqntid 32 { ret; }", ".entry k() .explicitcluster { ret; }"}) {
    expect_load(cu, ptx_with(declarations), CUDA_ERROR_INVALID_PTX);
  }
}

CONFORMANCE(Ptx, NeedsAHeaderAsNewAsItsInstructions) {
  const Gpu gpu{cu};
  const auto expect = [&](const std::string& version, const std::string& target, const char* body,
                          CUresult code) {
    expect_load(
        cu, ".version " + version + " .target " + target + " .address_size 64\n" + kernel_around(body), code);
  };
  expect("7.0", "sm_75", "tanh.approx.f32 f, f;", CUDA_SUCCESS);
  expect("6.5", "sm_75", "tanh.approx.f32 f, f;", CUDA_ERROR_INVALID_PTX);
  expect("7.0", "sm_70", "tanh.approx.f32 f, f;", CUDA_ERROR_INVALID_PTX);
  expect("7.0", "sm_70 .target sm_75", "tanh.approx.f32 f, f;", CUDA_SUCCESS);
  expect("8.0", "sm_90a", "wgmma.fence.sync.aligned;", CUDA_SUCCESS);
  expect("8.0", "sm_90", "wgmma.fence.sync.aligned;", CUDA_ERROR_INVALID_PTX);
  expect("3.1", "sm_30", "mad.f32 f, f, f, f; shfl.up.b32 r0|p, r0, 1, 0;", CUDA_SUCCESS);
  expect("7.0", "sm_90", "", CUDA_ERROR_INVALID_PTX);
  expect("8.0", "sm_76", "", CUDA_ERROR_INVALID_PTX);
  expect("8.9", "sm_75", "", CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}

CONFORMANCE(Ptx, LoadsInTheStylesOfManyCompilers) {
  const Gpu gpu{cu};
  for (const char* body :
       {"@p ld.global.b32 { r0 }, [ d + 0 ]; @p st.global.v2.b8 [ d + -4 ], { h, h };",
        ".reg.u32 %a; .reg.pred %b; setp.eq.u32 %b,%a,0; @ ! %b bra $L1; $L1:",
        "{ again: @p bra again; } { again: @p bra again; }",
        "{ .reg .f64 r0; mov.f64 r0, 1e3; } mov.u32 r0, 1;",
        "ld.global.gpu.acquire.b32 f, [d]; atom.add.u32 _, [d], r0; ld.u8 d, [table];",
        "mov .u32 r0, %tid .x; mov.b64 {r0, _}, d; mov.pred p, -1; mov.u64 d, table+0;",
        ".reg .v2 .u32 v; mov.u32 v.y, (1 << 4) + WARP_SZ; st.v2.u32 [d], v; .reg .u32 none<0>;",
        "targets: .branchtargets x, y; brx.idx r0, targets; x: y: .pragma \"nounroll\";",
        "mov.u64 d, one; shape: .callprototype _ (.param .u32 _); call d, (r0), shape;",
        "cvt.f32.f16 f, h; cvt.u32.u16 r0, r1; shl.b64 d, d, r0; call one, (1);",
        "\n# 7 \"kernel.cl\"\nret;"}) {
    expect_load(cu, ptx_with(kernel_around(body).c_str()), CUDA_SUCCESS);
  }
  for (const char* declarations :
       {".extern .func f() .global .u32 lanes = WARP_SZ;", ".visible .attribute(.managed) .global .u32 a;",
        ".extern .shared .align 16 .b8 s[];",
        ".entry k(.param .u64 .ptr.global.align 1 a) .reqntid 128 { ret; }",
        ".func f(); .global .u64 vtable[2] = {0, f}; .func f() { ret; }", ".const .b8 c[65536];",
        ".reg .u32 a;"}) {
    expect_load(cu, ptx_with(declarations), CUDA_SUCCESS);
  }
}

CONFORMANCE(Ptx, CountsAnArraysIndexInElements) {
  const Gpu gpu{cu};
  const std::string text = ptx_with(R"(.global .u32 table[4] = {10, 20, 30, 40};
.visible .entry k(.param .u64 out) {
  .reg .u32 %index, %value;
  .reg .u64 %out, %element;
  .shared .u32 tile[4];
  ld.param.u64 %out, [out];
  mov.u32 %index, %ntid.x;
  ld.global.u32 %value, table[%index];
  st.shared.u32 tile[%index + 1], %value;
  ld.shared.u32 %value, tile[2];
  st.u32 [%out], %value;
  mov.u64 %element, table[3];
  ld.global.u32 %value, [%element];
  st.u32 [%out+4], %value;
})");
  CUdeviceptr out = gpu.buffer;
  void* parameters[] = {&out};
  SUCCEEDS(gpu.launch(function_in(cu, module_from(cu, text.c_str()), "k"), nullptr, parameters));
  ANSWERS(gpu.read(out), 20);
  ANSWERS(gpu.read(out + 4), 40);
}

}  // namespace
}  // namespace misfire::conformance
