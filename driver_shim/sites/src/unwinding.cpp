#include "unwinding.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

namespace misfire::detail {

RawStack::RawStack() noexcept {
  const auto add = [](_Unwind_Context* context, void* state) {
    auto& stack = *static_cast<RawStack*>(state);
    int is_exact = 0;
    const std::uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
    if (address == 0) return _URC_END_OF_STACK;
    stack.frames_[stack.size_++] = {address + (is_exact != 0 ? 1 : 0), _Unwind_GetCFA(context),
                                    is_exact != 0};
    return stack.is_whole() ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add, this);
}

LoadedCode::LoadedCode(std::uintptr_t return_address) noexcept {
  Dl_info found{};
  link_map* map = nullptr;
  // What follows a call may belong to the next function.
  if (dladdr1(reinterpret_cast<const void*>(return_address - 1), &found, reinterpret_cast<void**>(&map),
              RTLD_DL_LINKMAP) == 0) {
    return;
  }
  object = found.dli_fname;
  base = found.dli_fbase;
  is_in_program = *map->l_name == '\0';
  offset = return_address - reinterpret_cast<std::uintptr_t>(base);
  if (found.dli_sname != nullptr) function = found.dli_sname;
}

}  // namespace misfire::detail
