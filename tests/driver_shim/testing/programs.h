// Small pieces of Driver API code for the kit to test.
#pragma once

#include <misfire/driver.h>

#include <functional>
#include <utility>

namespace misfire::test {

inline void check(CUresult code) {
  if (code != CUDA_SUCCESS) throw code;  // NOLINT(misc-throw-by-value-catch-by-reference): as such code does
}

/// Makes a driver call on the way out, and ignores its result.
class Finally {
 public:
  explicit Finally(std::function<CUresult()> step) : step_{std::move(step)} {}
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() { step_(); }

 private:
  std::function<CUresult()> step_;
};

[[nodiscard]] inline Finally open_context(const Driver& cu) {
  CUcontext context = nullptr;
  check(cu.cuInit(0));
  check(cu.cuCtxCreate(&context, nullptr, 0, 0));
  return Finally{[&cu, context] { return cu.cuCtxDestroy(context); }};
}

[[nodiscard]] inline Finally allocate(const Driver& cu, CUdeviceptr& address,
                                      CallSite site = CallSite::current()) {
  check(cu.cuMemAlloc(&address, 4, site));
  return Finally{[&cu, address] { return cu.cuMemFree(address); }};
}

/// Fills a word with 7 and reads it back.
inline unsigned fill_and_read(const Driver& cu, bool checks_the_fill = true) {
  const Finally context = open_context(cu);
  CUdeviceptr word = 0;
  const Finally freed = allocate(cu, word);
  const CUresult filled = cu.cuMemsetD32(word, 7, 1);
  if (checks_the_fill) check(filled);
  unsigned value = 0;
  check(cu.cuMemcpyDtoH(&value, word, sizeof value));
  return value;
}

}  // namespace misfire::test
