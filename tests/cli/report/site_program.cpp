// Prints the offset of a return address and the line of its call, for a plain call and for an inlined one,
// and then the line at which that was inlined.
#include <dlfcn.h>

#include <cstdio>

namespace codec {

__attribute__((noinline)) void call_driver(int line) {
  const char* address = static_cast<const char*>(__builtin_return_address(0));
  Dl_info object{};
  dladdr(address, &object);
  std::printf("%#tx %d\n", address - static_cast<const char*>(object.dli_fbase), line);
}

__attribute__((always_inline)) inline void reserve(int line) {
  call_driver(__LINE__);
  std::printf("%d\n", line);
}

template <class Sample>
__attribute__((noinline)) Sample send(Sample sample) {
  call_driver(__LINE__);
  reserve(__LINE__);
  return sample;
}

}  // namespace codec

int main(int count, char**) { return codec::send(count - 1); }
