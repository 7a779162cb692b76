// Loading modules and finding their kernels.
#include "bind.h"
#include "device_facts.h"

#include <misfire/ptx/image.h>

#include <algorithm>
#include <cstdio>

namespace misfire::fake {
namespace {

CUresult refuse_image(Request& request, const ptx::Error& error) {
  const auto code = static_cast<CUresult>(error.code);
  return code == CUDA_ERROR_NOT_SUPPORTED ? request.report(code, error.message)
                                          : request.fail(code, error.message);
}

CUresult load_image(Request& request, Context& current, CUmodule* output, std::string_view image) {
  auto text = ptx::extract_ptx(image, kArchitecture);
  if (!text) return refuse_image(request, text.error());
  auto program = std::make_shared<Program>();
  program->text = std::move(*text);
  auto outline = ptx::outline(program->text);
  if (!outline) return refuse_image(request, outline.error());
  if (outline->architecture > kArchitecture) {
    return request.fail(CUDA_ERROR_INVALID_PTX, "the PTX is for " + std::string{outline->target} +
                                                    ", and the device is sm_" +
                                                    std::to_string(kArchitecture));
  }
  program->outline = std::move(*outline);

  Module& module = *request.system.modules.create();
  module.context = current.handle;
  module.program = std::move(program);
  return answer(output, module.handle);
}

CUresult load_module_data(Request& request, Context& current, CUmodule* output, const void* start) {
  if (output == nullptr || start == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto image = ptx::image_at(start);
  return image ? load_image(request, current, output, *image) : refuse_image(request, image.error());
}

/// The compiler options that return something. The others tune machine code, of which there is none.
class JitOptions {
 public:
  JitOptions(std::span<const CUjit_option> names, void** values) : names_{names}, values_{values} {}

  void write_log(CUjit_option buffer_option, CUjit_option size_option, std::string_view text) const {
    void** buffer = find(buffer_option);
    void** size = find(size_option);
    if (buffer == nullptr || size == nullptr || *buffer == nullptr) return;
    const auto capacity = static_cast<unsigned>(address_of(*size));
    if (capacity == 0) return;
    auto* log = static_cast<char*>(*buffer);
    const std::size_t length = text.copy(log, capacity - 1);
    log[length] = '\0';
    *size = reinterpret_cast<void*>(length);
  }

  void write_wall_time() const {
    if (void** milliseconds = find(CU_JIT_WALL_TIME)) *milliseconds = nullptr;
  }

 private:
  void** find(CUjit_option option) const {
    const auto found = std::find(names_.begin(), names_.end(), option);
    return found == names_.end() ? nullptr : values_ + (found - names_.begin());
  }

  std::span<const CUjit_option> names_;
  void** values_;
};

CUresult load_module_with_options(Request& request, Context& current, CUmodule* output, const void* start,
                                  unsigned count, CUjit_option* names, void** values) {
  if (count != 0 && (names == nullptr || values == nullptr)) return CUDA_ERROR_INVALID_VALUE;
  const CUresult code = load_module_data(request, current, output, start);
  const auto& explanation = request.system.thread().explanation;
  const bool is_explained = explanation && explanation->entry == request.call.entry;
  const JitOptions options{{names, count}, values};
  options.write_log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  options.write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                    is_explained ? explanation->text : "");
  options.write_wall_time();
  return code;
}

/// Stops just past the limit on images, which is enough for the file to be refused.
std::optional<std::string> read_image_file(const char* path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path, "rbe"), std::fclose};
  if (!file) return std::nullopt;
  std::string bytes;
  char block[16 << 10];
  while (bytes.size() <= ptx::kMaxImageBytes && std::feof(file.get()) == 0) {
    bytes.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (std::ferror(file.get()) != 0) return std::nullopt;
  }
  return bytes;
}

CUresult load_module_file(Request& request, Context& current, CUmodule* output, const char* path) {
  if (output == nullptr || path == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const std::optional<std::string> image = read_image_file(path);
  if (!image) return request.fail(CUDA_ERROR_FILE_NOT_FOUND, std::string{path} + " cannot be read");
  return load_image(request, current, output, *image);
}

CUresult unload_module(Request& request, CUmodule handle) {
  System& system = request.system;
  auto module = request.module(handle);
  if (!module) return module.error();
  const CUresult waited = system.scheduler.wait(request.lock, (*module)->context);
  if (waited != CUDA_SUCCESS) return waited;
  module = request.module(handle);
  if (!module) return module.error();
  for (const auto& [name, function] : (*module)->functions) system.functions.erase(function);
  system.modules.erase(handle);
  return CUDA_SUCCESS;
}

CUresult get_function(Request& request, CUfunction* output, CUmodule handle, const char* name) {
  if (output == nullptr || name == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto found = request.module(handle);
  if (!found) return found.error();
  Module& module = **found;
  const std::string_view wanted = name;
  if (const auto known = module.functions.find(wanted); known != module.functions.end()) {
    return answer(output, known->second);
  }
  for (const ptx::Kernel& kernel : module.program->outline.kernels) {
    if (kernel.name != wanted) continue;
    Function& function = *request.system.functions.create();
    function.context = module.context;
    function.module = module.handle;
    function.name = wanted;
    function.kernel = {module.program, &kernel};
    module.functions.emplace(kernel.name, function.handle);
    return answer(output, function.handle);
  }
  return request.fail(CUDA_ERROR_NOT_FOUND, "the module has no kernel named " + std::string{wanted});
}

}  // namespace

void bind_module_calls(Bindings& bindings) {
  bindings.bind<load_module_data, Entry::cuModuleLoadData, Entry::cuModuleLoadFatBinary>();
  bindings.bind<load_module_with_options, Entry::cuModuleLoadDataEx>();
  bindings.bind<load_module_file, Entry::cuModuleLoad>();
  bindings.bind<unload_module, Entry::cuModuleUnload>();
  bindings.bind<get_function, Entry::cuModuleGetFunction>();
}

}  // namespace misfire::fake
