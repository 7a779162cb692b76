#include "fake_gpu.h"

namespace misfire {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Thread t copies the word at from + 8 * t to the one at to + 4 * t.
constexpr const char* kGather = R"(
.entry gather(.param .u64 from, .param .u64 to) {
  .reg .u64 %from, %to;
  .reg .u32 %thread, %word;
  ld.param.u64 %from, [from];
  ld.param.u64 %to, [to];
  mov.u32 %thread, %tid.x;
  mad.wide.u32 %from, %thread, 8, %from;
  mad.wide.u32 %to, %thread, 4, %to;
  ld.global.u32 %word, [%from];
  st.global.u32 [%to], %word;
  ret;
})";

constexpr const char* kCountDown = R"(
.entry count_down(.param .u32 from) {
  .reg .u32 %left;
  .reg .pred %more;
  ld.param.u32 %left, [from];
again:
  sub.u32 %left, %left, 1;
  setp.ne.u32 %more, %left, 0;
  @%more bra again;
  ret;
})";

CUresult gather_three(const FakeGpu& gpu, CUdeviceptr from, CUdeviceptr to) {
  void* parameters[] = {&from, &to};
  ok(gpu.cu.cuLaunchKernel(gpu.kernel(kGather, "gather"), 1, 1, 1, 3, 1, 1, 0, nullptr, parameters, nullptr));
  return gpu.cu.cuCtxSynchronize();
}

FakeOptions reporting_to(std::vector<LaunchReport>& reports) {
  return {.on_launch = [&reports](const LaunchReport& report) { reports.push_back(report); }};
}

TEST(Kernel, ReportsExactlyTheBytesThatItTouched) {
  std::vector<LaunchReport> reports;
  const FakeGpu gpu{reporting_to(reports)};
  const CUdeviceptr from = gpu.allocate(64);
  const CUdeviceptr to = gpu.allocate(64);
  ok(gather_three(gpu, from + 4, to + 8));

  ASSERT_EQ(reports.size(), 1U);
  EXPECT_EQ(reports[0].kernel, "gather");
  EXPECT_EQ(reports[0].fault, CUDA_SUCCESS);
  EXPECT_EQ(reports[0].reads, (std::vector<AddressRange>{{from + 4, 4}, {from + 12, 4}, {from + 20, 4}}));
  EXPECT_EQ(reports[0].writes, (std::vector<AddressRange>{{to + 8, 12}}));
}

TEST(Kernel, AnOverrunNamesTheKernelTheThreadAndTheAllocation) {
  std::vector<LaunchReport> reports;
  const FakeGpu gpu{reporting_to(reports)};
  const CUdeviceptr to = gpu.allocate(8);
  EXPECT_EQ(gather_three(gpu, gpu.allocate(64), to), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(gpu.messages, ElementsAre(AllOf(HasSubstr("kernel gather"), HasSubstr("thread (2, 0, 0)"),
                                              HasSubstr("past the end of the 8-byte allocation"))));
  ASSERT_EQ(reports.size(), 1U);
  EXPECT_EQ(reports[0].illegal_access, (AddressRange{to + 8, 4}));
}

TEST(Kernel, AnAccessToFreedMemorySaysSo) {
  const FakeGpu gpu;
  const CUdeviceptr from = gpu.allocate(48);
  ok(gpu.cu.cuMemFree(from));
  EXPECT_EQ(gather_three(gpu, from, gpu.allocate(64)), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(gpu.messages, ElementsAre(HasSubstr("in freed memory, once the 48-byte allocation")));
}

TEST(Kernel, TimesOutOnlyPastItsBudget) {
  const FakeGpu gpu{{.kernel_budget = 3000}};
  CUfunction count_down = gpu.kernel(kCountDown, "count_down");
  ok(gpu.launch(count_down, 500U));
  ok(gpu.cu.cuCtxSynchronize());
  EXPECT_THAT(gpu.messages, IsEmpty());
  ok(gpu.launch(count_down, 0U));
  EXPECT_EQ(gpu.cu.cuCtxSynchronize(), CUDA_ERROR_LAUNCH_TIMEOUT);
  EXPECT_THAT(gpu.messages, ElementsAre(HasSubstr("kernel count_down")));
}

TEST(Kernel, WhatItPrintsGoesToTheListener) {
  std::string printed;
  const FakeGpu gpu{{.on_kernel_output = [&](std::string_view text) { printed += text; }}};
  ok(gpu.launch(gpu.kernel(R"(
.extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
.global .b8 greeting[3] = {104, 105, 0};
.entry greet() {
  .reg .u64 %text;
  .param .b64 format;
  .param .b64 values;
  .param .b32 count;
  cvta.global.u64 %text, greeting;
  st.param.b64 [format], %text;
  st.param.b64 [values], 0;
  call (count), vprintf, (format, values);
  ret;
})",
                           "greet")));
  EXPECT_EQ(printed, "");
  ok(gpu.cu.cuCtxSynchronize());
  EXPECT_EQ(printed, "hi");
}

}  // namespace
}  // namespace misfire
