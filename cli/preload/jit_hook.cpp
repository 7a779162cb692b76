// What a program on the fake has preloaded for the sake of nvJitLink, which turns PTX into machine code at
// run time. With line information a cubin keeps its PTX, so this adds that option to every link. NVIDIA's
// Python bindings look for the function among the loaded libraries first, and so find this one.
#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>

extern "C" [[gnu::visibility("default")]] int nvJitLinkCreate(void* link, std::uint32_t count,
                                                              const char** options);

namespace misfire::cli {
namespace {

constexpr int kJitLinkInternalError = 6;

/// The one that the caller would have found: a global one, or else that of a library that was loaded
/// privately.
decltype(&nvJitLinkCreate) real_jit_link_create() {
  void* found = dlsym(RTLD_NEXT, "nvJitLinkCreate");
  for (const char* name : {"libnvJitLink.so.13", "libnvJitLink.so.12"}) {
    if (void* library = found == nullptr ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : nullptr)
      found = dlsym(library, "nvJitLinkCreate");
  }
  return reinterpret_cast<decltype(&nvJitLinkCreate)>(found);
}

bool keeps_ptx(const char* option) {
  return option != nullptr && (std::strcmp(option, "-lineinfo") == 0 || std::strcmp(option, "-g") == 0);
}

}  // namespace
}  // namespace misfire::cli

int nvJitLinkCreate(void* link, std::uint32_t count, const char** options) {
  using namespace misfire::cli;
  const auto create = real_jit_link_create();
  if (create == nullptr) return kJitLinkInternalError;
  if (options == nullptr || std::ranges::any_of(std::span{options, count}, keeps_ptx))
    return create(link, count, options);

  auto* more = static_cast<const char**>(std::calloc(std::size_t{count} + 1, sizeof(char*)));
  if (more == nullptr) return kJitLinkInternalError;
  *std::copy_n(options, count, more) = "-lineinfo";
  const int result = create(link, count + 1, more);
  std::free(static_cast<void*>(more));
  return result;
}
