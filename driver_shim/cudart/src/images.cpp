#include "images.h"

#include <pthread.h>

#include <memory>
#include <vector>

namespace misfire::cudart {

using detail::MutexLock;

/// The compiler's code owns it, from `add` to `remove`. Only `library` changes once it is in use, under the
/// lock.
struct Images::Image {
  struct Managed {
    void** pointer;
    const char* name;
  };

  const void* wrapper = nullptr;
  CUlibrary library = nullptr;
  std::vector<Managed> managed;
  /// Its keys among the kernels and the variables.
  std::vector<const void*> symbols;
};

Images& Images::instance() {
  // Never destroyed, since images are removed by exit handlers.
  static auto* const images = [] {
    static std::optional<MutexLock> across_fork;
    const auto release = [] { across_fork.reset(); };
    pthread_atfork([] { across_fork.emplace(instance().mutex_); }, release, release);
    return new Images;
  }();
  return *images;
}

Images::Image& Images::add(const void* wrapper) { return *new Image{wrapper}; }

void Images::add_kernel(Image& image, const void* host_function, const char* name) {
  const MutexLock lock{mutex_};
  image.symbols.push_back(host_function);
  kernels_.emplace(host_function, Symbol{&image, name});
}

void Images::add_variable(Image& image, const void* host_variable, const char* name) {
  const MutexLock lock{mutex_};
  image.symbols.push_back(host_variable);
  variables_.emplace(host_variable, Symbol{&image, name});
}

void Images::add_managed_variable(Image& image, void** pointer, const char* name) {
  const MutexLock lock{mutex_};
  image.managed.push_back({pointer, name});
}

CUlibrary Images::remove(Image& image) {
  const std::unique_ptr<Image> owner{&image};
  const MutexLock lock{mutex_};
  for (Symbols* symbols : {&kernels_, &variables_}) {
    for (const void* key : image.symbols) {
      for (auto [symbol, end] = symbols->equal_range(key); symbol != end;) {
        if (symbol->second.image == &image) host_functions_.erase(symbol->second.kernel);
        symbol = symbol->second.image == &image ? symbols->erase(symbol) : std::next(symbol);
      }
    }
  }
  loaded_.erase(&image);
  return image.library;
}

std::vector<Images::Image*> Images::forget_libraries() {
  const MutexLock lock{mutex_};
  std::vector<Image*> with_managed;
  for (Image* image : loaded_) {
    image->library = nullptr;
    for (const Image::Managed& variable : image->managed) variables_.erase(*variable.pointer);
    if (!image->managed.empty()) with_managed.push_back(image);
  }
  for (const auto& [kernel, host_function] : host_functions_) {
    for (auto [symbol, end] = kernels_.equal_range(host_function); symbol != end; ++symbol)
      symbol->second.kernel = nullptr;
  }
  host_functions_.clear();
  loaded_ = {with_managed.begin(), with_managed.end()};
  return with_managed;
}

CUlibrary Images::load(Request& request, Image& image) {
  MutexLock lock{mutex_};
  if (image.library != nullptr) return image.library;
  lock.unlock();

  CUlibrary library = nullptr;
  check(request.driver.cuLibraryLoadData(&library, image.wrapper, nullptr, nullptr, 0, nullptr, nullptr, 0));
  // It stays only if it is the first to be whole, since other threads may be loading too.
  const auto unload = [&](CUlibrary spare) { (void)request.driver.cuLibraryUnload(spare); };
  std::unique_ptr<CUlib_st, decltype(unload)> owner{library, unload};
  std::vector<void*> addresses;
  for (const Image::Managed& variable : image.managed)
    check(request.driver.cuLibraryGetManaged(as_address(&addresses.emplace_back()), nullptr, library,
                                             variable.name));

  lock.lock();
  if (image.library == nullptr) {
    image.library = owner.release();
    loaded_.insert(&image);
    for (std::size_t index = 0; index < addresses.size(); ++index) {
      // Host code names such a variable by its address there.
      *image.managed[index].pointer = addresses[index];
      image.symbols.push_back(addresses[index]);
      variables_.emplace(addresses[index], Symbol{&image, image.managed[index].name});
    }
  }
  library = image.library;
  lock.unlock();
  return library;
}

CUkernel Images::find_kernel(Request& request, const void* host_function) {
  MutexLock lock{mutex_};
  const auto found = kernels_.find(host_function);
  if (found == kernels_.end()) return nullptr;
  Symbol& symbol = found->second;
  if (symbol.kernel != nullptr) return symbol.kernel;
  lock.unlock();
  CUkernel kernel = nullptr;
  check(request.driver.cuLibraryGetKernel(&kernel, load(request, *symbol.image), symbol.name));
  lock.lock();
  host_functions_[kernel] = host_function;
  return symbol.kernel = kernel;
}

std::string Images::kernel_name(const void* host_function) {
  const MutexLock lock{mutex_};
  const auto found = kernels_.find(host_function);
  return found == kernels_.end() ? "" : found->second.name;
}

const void* Images::host_function_of(CUkernel kernel) {
  const MutexLock lock{mutex_};
  const auto found = host_functions_.find(kernel);
  return found == host_functions_.end() ? nullptr : found->second;
}

Images::Variable Images::variable(Request& request, const void* symbol) {
  MutexLock lock{mutex_};
  const auto found = variables_.find(symbol);
  require(found != variables_.end(), cudaErrorInvalidSymbol);
  const Symbol known = found->second;
  lock.unlock();
  CUlibrary library = load(request, *known.image);
  Variable variable;
  CUresult code = request.driver.cuLibraryGetGlobal(&variable.address, &variable.bytes, library, known.name);
  if (code == CUDA_ERROR_NOT_FOUND)
    code = request.driver.cuLibraryGetManaged(&variable.address, &variable.bytes, library, known.name);
  require(code != CUDA_ERROR_NOT_FOUND, cudaErrorInvalidSymbol);
  check(code);
  return variable;
}

CUkernel kernel_named(Request& request, const void* function) {
  require(function != nullptr, cudaErrorInvalidDeviceFunction);
  CUkernel kernel = Images::instance().find_kernel(request, function);
  return kernel != nullptr ? kernel : static_cast<CUkernel>(const_cast<void*>(function));
}

CUfunction function_named(Request& request, const void* function) {
  CUfunction loaded = nullptr;
  check(request.driver.cuKernelGetFunction(&loaded, kernel_named(request, function)));
  return loaded;
}

}  // namespace misfire::cudart
