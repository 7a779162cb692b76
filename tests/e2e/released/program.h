// The saved suppressions name this file and `Kernel::add`.
#pragma once

#include "e2e/command/subject/subject.h"

class Kernel {
 public:
  Kernel() {
    subject::ok(cuModuleLoadData(&module_.handle, R"(.version 7.0
.target sm_80
.address_size 64
.visible .entry add(.param .u64 p) {
  .reg .b64 %rd<2>;
  ld.param.u64 %rd1, [p]; red.global.add.u32 [%rd1], 4; ret; })"));
    subject::ok(cuModuleGetFunction(&function_, module_, "add"));
  }

  /// Its mistake is to ignore a failed launch.
  void add(CUdeviceptr sum) const {
    void* arguments[] = {&sum};
    cuLaunchKernel(function_, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  }

 private:
  subject::Owned<CUmodule, cuModuleUnload> module_;
  CUfunction function_ = nullptr;
};
