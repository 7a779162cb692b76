// A program with the mistake that the saved plan, suppressions and reports are about.
#include "program.h"

int main() try {
  const subject::Context context;
  const Kernel kernel;
  const subject::Buffer sum;
  subject::ok(cuMemsetD32(sum, 0, 1));
  kernel.add(sum);
  std::printf("%u\n", subject::first_word(sum));
} catch (const subject::Stop&) {
  return 1;
}
