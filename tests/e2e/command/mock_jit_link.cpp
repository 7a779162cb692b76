// Stands for libnvJitLink.so.13, and prints the options of each link.
#include <cstdint>
#include <cstdio>
#include <span>

extern "C" [[gnu::visibility("default")]] int nvJitLinkCreate(void* /*link*/, std::uint32_t count,
                                                              const char** options) {
  for (const char* option : std::span{options, count}) std::printf("%s ", option);
  return 0;
}
