// The device code that compilers register before main, and the kernels and variables in it.
#pragma once

#include <misfire/detail/mutex.h>

#include <set>
#include <unordered_map>
#include <vector>

#include "request.h"

namespace misfire::cudart {

/// An image becomes a library of the driver when something in it is first needed. Safe to use from any
/// thread.
class Images {
 public:
  struct Image;

  struct Variable {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
  };

  [[nodiscard]] static Images& instance();

  [[nodiscard]] static Image& add(const void* wrapper);
  void add_kernel(Image& image, const void* host_function, const char* name);
  void add_variable(Image& image, const void* host_variable, const char* name);
  void add_managed_variable(Image& image, void** pointer, const char* name);
  /// Gives its library for the caller to unload, or null.
  [[nodiscard]] CUlibrary remove(Image& image);

  /// Forgets all that a driver gave. Gives the images that have to be loaded again at once, since host code
  /// holds the addresses of their managed variables.
  [[nodiscard]] std::vector<Image*> forget_libraries();

  /// Also sets the pointers to its managed variables.
  CUlibrary load(Request& request, Image& image);

  /// Null if no image has this host function.
  [[nodiscard]] CUkernel find_kernel(Request& request, const void* host_function);
  /// Empty likewise.
  [[nodiscard]] std::string kernel_name(const void* host_function);
  /// Null unless `find_kernel` gave this kernel.
  [[nodiscard]] const void* host_function_of(CUkernel kernel);

  /// In the current context.
  [[nodiscard]] Variable variable(Request& request, const void* symbol);

 private:
  struct Symbol {
    Image* image = nullptr;
    const char* name = nullptr;
    CUkernel kernel = nullptr;
  };
  /// A template's instance has one address on the host, and may be in many images.
  using Symbols = std::unordered_multimap<const void*, Symbol>;

  detail::Mutex mutex_;
  Symbols kernels_ MISFIRE_GUARDED_BY(mutex_);
  Symbols variables_ MISFIRE_GUARDED_BY(mutex_);
  std::set<Image*> loaded_ MISFIRE_GUARDED_BY(mutex_);
  std::unordered_map<CUkernel, const void*> host_functions_ MISFIRE_GUARDED_BY(mutex_);
};

/// A program may name a kernel by its host function or by a cudaKernel_t.
[[nodiscard]] CUkernel kernel_named(Request& request, const void* function);

/// That kernel in the current context.
[[nodiscard]] CUfunction function_named(Request& request, const void* function);

}  // namespace misfire::cudart
