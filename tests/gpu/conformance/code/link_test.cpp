#include "gpu/conformance/sample_module.h"

#include <cstdio>
#include <cstring>

namespace misfire::conformance {
namespace {

std::string calling_unit() {
  return ptx_with(R"(
.extern .func (.param .u32 result) twice(.param .u32 value);
.extern .global .u32 base;
.visible .entry caller(.param .u64 out) {
  .reg .u32 %value;
  .reg .u64 %out;
  ld.global.u32 %value, [base];
  {
    .param .u32 argument;
    .param .u32 returned;
    st.param.u32 [argument], %value;
    call (returned), twice, (argument);
    ld.param.u32 %value, [returned];
  }
  ld.param.u64 %out, [out];
  st.u32 [%out], %value;
  ret;
})");
}

std::string called_unit() {
  return ptx_with(R"(
.visible .global .u32 base = 21;
.visible .func (.param .u32 result) twice(.param .u32 value) {
  .reg .u32 %value;
  ld.param.u32 %value, [value];
  add.u32 %value, %value, %value;
  st.param.u32 [result], %value;
  ret;
})");
}

struct Linker {
  explicit Linker(const Driver& driver) : cu{driver} {
    SUCCEEDS(cu.cuLinkCreate(2, options, values, &state));
  }
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;
  ~Linker() { SUCCEEDS(cu.cuLinkDestroy(state)); }

  [[nodiscard]] CUresult add(std::string input, CUjitInputType type = CU_JIT_INPUT_PTX) const {
    return cu.cuLinkAddData(state, type, input.data(), input.size(), "input", 0, nullptr, nullptr);
  }
  [[nodiscard]] CUresult complete() { return cu.cuLinkComplete(state, &image, &bytes); }

  const Driver& cu;
  char log[512] = {};
  CUjit_option options[2] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[2] = {log, reinterpret_cast<void*>(sizeof log)};
  CUlinkState state = nullptr;
  void* image = nullptr;
  std::size_t bytes = 0;
};

unsigned run_caller(const Gpu& gpu, const void* image) {
  CUdeviceptr out = gpu.buffer;
  void* parameters[] = {&out};
  SUCCEEDS(gpu.launch(function_in(gpu.cu, module_from(gpu.cu, image), "caller"), nullptr, parameters));
  return gpu.read(out);
}

CONFORMANCE(Links, JoinUnitsIntoAnImageThatOutlivesThem) {
  const Gpu gpu{cu};
  std::string copy;
  {
    Linker linker{cu};
    const ImageFile file{called_unit()};
    SUCCEEDS(linker.add(calling_unit()));
    SUCCEEDS(cu.cuLinkAddFile(linker.state, CU_JIT_INPUT_PTX, file.path.c_str(), 0, nullptr, nullptr));
    SUCCEEDS(linker.complete());
    copy.assign(static_cast<const char*>(linker.image), linker.bytes);
    ANSWERS(linker.complete(), CUDA_ERROR_INVALID_HANDLE);
    ANSWERS(linker.add(kKernels), CUDA_ERROR_INVALID_VALUE);
  }
  ANSWERS(run_caller(gpu, copy.data()), 42);
}

CONFORMANCE(Links, WorkUnderTheirOldNames) {
  const Gpu gpu{cu};
  std::string text = calling_unit();
  const ImageFile file{called_unit()};
  CUlinkState state = nullptr;
  void* image = nullptr;
  SUCCEEDS(cu.cuLinkCreate_v1(0, nullptr, nullptr, &state));
  SUCCEEDS(cu.cuLinkAddData_v1(state, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, nullptr, 0, nullptr,
                               nullptr));
  SUCCEEDS(cu.cuLinkAddFile_v1(state, CU_JIT_INPUT_PTX, file.path.c_str(), 0, nullptr, nullptr));
  SUCCEEDS(cu.cuLinkComplete(state, &image, nullptr));
  ANSWERS(run_caller(gpu, image), 42);
  SUCCEEDS(cu.cuLinkDestroy(state));
}

CONFORMANCE(Links, NameAMissingOrRepeatedSymbol) {
  const Gpu gpu{cu};
  Linker missing{cu};
  SUCCEEDS(missing.add(ptx_with(".extern .func absent(); .visible .entry k() { call absent; ret; }")));
  ANSWERS(missing.complete(), CUDA_ERROR_INVALID_SOURCE);
  HOLDS(std::strstr(missing.log, "absent") != nullptr);

  Linker repeated{cu};
  SUCCEEDS(repeated.add(ptx_with(".visible .func again() { ret; }")));
  ANSWERS(repeated.add(ptx_with(".visible .func again() { ret; }")), CUDA_ERROR_INVALID_SOURCE);
  HOLDS(std::strstr(repeated.log, "again") != nullptr);
  ANSWERS(repeated.complete(), CUDA_ERROR_INVALID_SOURCE);
}

CONFORMANCE(Links, GoOnAfterBadPtx) {
  const Gpu gpu{cu};
  Linker linker{cu};
  ANSWERS(linker.add(""), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(linker.add("junk"), CUDA_ERROR_INVALID_IMAGE);
  ANSWERS(linker.add(ptx_with(".entry k() { bogus; }")), CUDA_ERROR_INVALID_PTX);
  ANSWERS(cu.cuLinkAddFile(linker.state, CU_JIT_INPUT_PTX, "no-such-file.ptx", 0, nullptr, nullptr),
          CUDA_ERROR_FILE_NOT_FOUND);
  SUCCEEDS(linker.add(bytes_of(embedded::zstd_fatbin()), CU_JIT_INPUT_FATBINARY));
  SUCCEEDS(linker.complete());
  ANSWERS(run_scale(gpu, function_in(cu, module_from(cu, linker.image))), 36);
  ANSWERS(cu.cuLinkDestroy(nullptr), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(Links, TakeOnlyRelocatableCubins) {
  const Gpu gpu{cu};
  Linker linker{cu};
  SUCCEEDS(linker.add(bytes_of(embedded::relocatable_cubin()), CU_JIT_INPUT_CUBIN));
  SUCCEEDS(linker.complete());
  ANSWERS(gpu.read(global_in(cu, module_from(cu, linker.image), "counter")), 7);

  Linker refusing{cu};
  ANSWERS(refusing.add(bytes_of(embedded::cubin()), CU_JIT_INPUT_CUBIN), CUDA_ERROR_NO_BINARY_FOR_GPU);
  ANSWERS(refusing.complete(), CUDA_ERROR_NO_BINARY_FOR_GPU);
  ANSWERS(Linker{cu}.add(called_unit(), CU_JIT_INPUT_CUBIN), CUDA_ERROR_INVALID_IMAGE);
}

std::string archive_of(std::initializer_list<std::string> members) {
  std::string archive = "!<arch>\n";
  for (const std::string& member : members) {
    char header[64];
    std::snprintf(header, sizeof header, "%-16s%-12d%-6d%-6d%-8d%-10u`\n", "member.o/", 0, 0, 0, 644,
                  static_cast<unsigned>(member.size()));
    archive.append(header).append(member).append(member.size() % 2, '\n');
  }
  return archive;
}

CONFORMANCE(Links, TakeHostObjectsAndArchivesOfThem) {
  const Gpu gpu{cu};
  const std::string object = bytes_of(embedded::host_object());
  for (const auto& [input, type] : {std::pair{object, CU_JIT_INPUT_OBJECT},
                                    {archive_of({object}), CU_JIT_INPUT_LIBRARY},
                                    {bytes_of(embedded::host_archive()), CU_JIT_INPUT_LIBRARY}}) {
    Linker linker{cu};
    SUCCEEDS(cu.cuMemsetD32(gpu.buffer, 0, 1));
    SUCCEEDS(linker.add(calling_unit()));
    SUCCEEDS(linker.add(input, type));
    SUCCEEDS(linker.complete());
    ANSWERS(run_caller(gpu, linker.image), 42);
  }
  ANSWERS(Linker{cu}.add(archive_of({object, object}), CU_JIT_INPUT_LIBRARY), CUDA_ERROR_INVALID_SOURCE);
  ANSWERS(Linker{cu}.add(archive_of({"a note.", object}), CU_JIT_INPUT_LIBRARY), CUDA_ERROR_INVALID_IMAGE);
  ANSWERS(Linker{cu}.add(archive_of({}), CU_JIT_INPUT_LIBRARY), CUDA_ERROR_INVALID_IMAGE);
  ANSWERS(Linker{cu}.add(called_unit(), CU_JIT_INPUT_LIBRARY), CUDA_ERROR_UNKNOWN);
  ANSWERS(Linker{cu}.add(called_unit(), CU_JIT_INPUT_OBJECT), CUDA_ERROR_UNKNOWN);
}

CONFORMANCE(Links, NeedNoDefinitionForWhatNoKernelReaches) {
  const Gpu gpu{cu};
  Linker linker{cu};
  SUCCEEDS(linker.add(ptx_with(
      ".extern .func absent(); .visible .func unused() { call absent; ret; } .visible .entry k() { ret; }")));
  SUCCEEDS(linker.add(bytes_of(embedded::foreign_fatbin()), CU_JIT_INPUT_FATBINARY));
  SUCCEEDS(linker.complete());
  SUCCEEDS(gpu.launch(function_in(cu, module_from(cu, linker.image), "k"), nullptr));
}

CONFORMANCE(Links, NeedAContextButNoInput) {
  CUlinkState state = nullptr;
  SUCCEEDS(cu.cuInit(0));
  ANSWERS(cu.cuLinkCreate(0, nullptr, nullptr, &state), CUDA_ERROR_INVALID_CONTEXT);
  const Gpu gpu{cu};
  Linker linker{cu};
  SUCCEEDS(linker.complete());
  HOLDS(module_from(cu, linker.image) != nullptr);
}

}  // namespace
}  // namespace misfire::conformance
