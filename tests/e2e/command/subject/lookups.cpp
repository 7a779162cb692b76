// Programs that find the driver's functions at run time.
#include "subject.h"

#include <dlfcn.h>

#include <fstream>

namespace subject {
namespace {

void* symbol(const std::string& name) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name.c_str()); }

void* looked_up(const std::string& name, int version, cuuint64_t flags = 0) {
  void* function = nullptr;
  ok(cuGetProcAddress(name.c_str(), &function, version, flags, nullptr));
  return function;
}

/// Prints each row of the table that the driver disagrees with, and how many it has read.
SUBJECT(entry_points) {
  std::ifstream table{arguments.at(0)};
  std::string name;
  std::string stream;
  std::string wanted;
  std::getline(table, name);
  int rows = 0;
  for (int version = 0; table >> name >> stream >> version >> wanted; ++rows) {
    const cuuint64_t flags = stream == "legacy" ? CU_GET_PROC_ADDRESS_LEGACY_STREAM
                                                : CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    if (symbol(wanted) == nullptr || looked_up(name, version, flags) != symbol(wanted))
      std::printf("%s at %d\n", wanted.c_str(), version);
  }
  std::printf("%d rows\n", rows);
}

/// Finds nvJitLink as NVIDIA's Python bindings do.
SUBJECT(links_at_run_time) {
  ok(cuInit(0));
  void* library = dlopen(arguments.at(0).c_str(), RTLD_NOW | (arguments.at(1) == "global" ? RTLD_GLOBAL : 0));
  void* create = dlsym(RTLD_DEFAULT, "nvJitLinkCreate");
  if (create == nullptr) create = dlsym(library, "nvJitLinkCreate");
  const char* option = arguments.at(2).c_str();
  std::printf("%d", reinterpret_cast<int (*)(void*, unsigned, const char**)>(create)(nullptr, 1, &option));
}

SUBJECT(has_symbols) {
  int version = 0;
  ok(cuDriverGetVersion(&version));
  std::printf("%d", version);
  for (const std::string& name : arguments) std::printf(" %s", symbol(name) != nullptr ? "yes" : "no");
}

SUBJECT(init_three_ways) {
  using Init = CUresult (*)(unsigned);
  for (const Init init : {Init{cuInit}, reinterpret_cast<Init>(symbol("cuInit")),
                          reinterpret_cast<Init>(looked_up("cuInit", 12000))}) {
    std::printf("%d ", init(0));
  }
}

SUBJECT(from_the_future) {
  for (void* function : {symbol("cuFromTheFuture"), looked_up("cuFromTheFuture", 99000)})
    std::printf("%d ", reinterpret_cast<int (*)()>(function)());
}

SUBJECT(like_the_runtime_api) {
  const void* table = nullptr;
  const CUuuid id{};
  cuGetExportTable(&table, &id);
  ok(cuGetExportTable(&table, &id));
}

}  // namespace
}  // namespace subject
