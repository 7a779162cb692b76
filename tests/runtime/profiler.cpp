// Listens to NVTX as a statically linked profiler does.
#include "profiler.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace misfire::test {
namespace {

std::vector<std::string> ranges;

int push_range(const char* name) {
  ranges.emplace_back(name);
  return static_cast<int>(ranges.size()) - 1;
}

int pop_range() {
  ranges.pop_back();
  return static_cast<int>(ranges.size());
}

int attach_profiler(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size) == 0) return 0;
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push_range);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop_range);
  return 1;
}

}  // namespace

const std::vector<std::string>& open_ranges() { return ranges; }

}  // namespace misfire::test

extern "C" {
NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr = misfire::test::attach_profiler;
}
