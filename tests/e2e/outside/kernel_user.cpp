// Runs a kernel of its own on the fake, and loads one of Misfire's.
#include <misfire/fake_driver.h>
#include <misfire/kernels/byte_copy.h>
#include <misfire/runtime.h>

#include <array>

#include "byte-copy.fatbin.h"

int main() {
  using namespace misfire;
  const FakeDriver fake;
  const Context context = Context::create(fake.driver()).value();
  const Stream stream = Stream::default_of(context);
  const Kernel scale = Module::load(context, embedded::byte_copy()).value().kernel("scale").value();
  const auto device = DeviceArray<int>::allocate(context, 2).value();
  std::array values{1, 2};
  value_or_throw(stream.upload(device.span(), values));
  value_or_throw(stream.launch(scale, {.block = {2}}, device.span()));
  value_or_throw(stream.download(values, device.span()));
  return values == std::array{4, 7} && kernels::ByteCopy::load(context) ? 0 : 1;
}
