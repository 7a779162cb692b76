// A kernel that must give the same results on the fake as on a real GPU.
#pragma once

#include <misfire/driver.h>

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace misfire::differential {

using Words = std::vector<std::uint32_t>;

/// A case whose module is loaded and whose buffers are ready. The output starts as zeros.
struct Stage {
  const Driver& cu;
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr input;
  CUdeviceptr output;
};

struct Case {
  /// Unique in its suite, and on one line.
  std::string name;
  /// The module is this image, such as `embedded::x()`, or else this text.
  std::span<const std::byte> image;
  std::string ptx;
  /// It takes `(const void* input, void* output, unsigned input_words)`, or the first few of those.
  std::string kernel;
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{32, 1, 1};
  unsigned shared_bytes = 0;
  std::function<Words()> input;
  /// A multiple of 4.
  std::size_t output_bytes = 0;

  // The rest is optional.

  /// Takes the place of the launch, for a kernel that needs more than the two buffers. It may throw.
  std::function<void(const Stage&)> launch;
  /// Removes from the output what may differ between runs, for example by sorting it.
  std::function<void(Words&)> settle;
  /// For approximate results, which are recorded in full: whether `actual[index]` is close enough.
  std::function<bool(const Words& expected, const Words& actual, std::size_t index)> is_close;
  /// Says what a word of the output was computed from.
  std::function<std::string(std::size_t index)> origin;
};

/// The same on every platform.
[[nodiscard]] Words random_words(std::size_t count, std::uint32_t seed);

/// Throws `std::runtime_error`, naming the step, unless the result is success.
void require(CUresult result, const char* step);

/// Runs cases in a context of its own. For one thread.
class Runner {
 public:
  explicit Runner(Driver driver);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  /// Gives the output. After it has thrown, the context may be unusable.
  [[nodiscard]] Words run(const Case& which);

  /// The GPU and the driver's version.
  [[nodiscard]] std::string device() const;

 private:
  void load(const Case& which);

  Driver cu_;
  CUcontext context_ = nullptr;
  CUmodule module_ = nullptr;
  const std::byte* image_ = nullptr;
};

}  // namespace misfire::differential
