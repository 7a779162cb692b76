// Allocates and frees a buffer through the runtime, on whichever libcuda.so.1 it finds.
#include <misfire/runtime.h>

#include <utility>

int main() {
  const misfire::Status status =
      misfire::open_driver()
          .and_then([](const misfire::Driver& driver) { return misfire::Context::create(driver); })
          .and_then(
              [](const misfire::Context& context) { return misfire::DeviceBuffer::allocate(context, 1024); })
          .and_then([](misfire::DeviceBuffer buffer) { return std::move(buffer).free(); });
  return status ? 0 : 1;
}
