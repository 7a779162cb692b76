// How libcudart.so reaches the code that serves it. Both come from one build.
//
// The libraries are preloaded into every process of a run, so they hold nothing but their exports. The code
// is in the drop-in, which they load when they are first called.
#pragma once

#include <vector_types.h>

#include <cstddef>
#include <cstdint>

namespace misfire::detail {

/// What stands between <<< and >>>.
struct LaunchShape {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  void* stream = nullptr;
};

/// Who makes a call.
struct CudartCaller {
  int release;  ///< of the library: 12 or 13
  const void* return_address;
};

/// None of these throws. An image is known by the handle that `add_image` gives.
struct CudartLinkage {
  /// The entry is a `RuntimeEntry`, and the result a cudaError_t.
  int (*call)(CudartCaller caller, std::uint16_t entry, void* const* arguments);
  const char* (*error_words)(CudartCaller caller, int code, bool wants_name);

  void** (*add_image)(const void* wrapper);
  void (*add_kernel)(void** image, const void* host_function, const char* name);
  void (*add_variable)(void** image, const void* host_variable, const char* name);
  /// Host code reaches the variable through `pointer`, which is set when the image is loaded.
  void (*add_managed_variable)(void** image, void** pointer, const char* name);
  bool (*load_image)(CudartCaller caller, void** image);
  void (*remove_image)(CudartCaller caller, void** image);

  void (*push_launch)(CudartCaller caller, const LaunchShape& shape);
  /// False if there is none.
  bool (*pop_launch)(LaunchShape& shape);
};

/// The drop-in exports a function of this name, which takes nothing and gives a pointer to its linkage.
inline constexpr const char* kCudartLinkageSymbol = "cuMisfireCudart";

}  // namespace misfire::detail
