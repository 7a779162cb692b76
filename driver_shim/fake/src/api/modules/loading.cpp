#include "api/modules/loading.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// Frees its allocations unless they are kept, so that a load which fails leaves nothing behind.
class Placement {
 public:
  Placement(Memory& memory, std::size_t most) : memory_{memory} { placed_.reserve(most); }
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement() {
    for (const auto& [symbol, address] : placed_) memory_.release(address);
  }

  /// Each variable has an allocation of its own, so that an overrun is seen.
  std::optional<CUdeviceptr> place(const Symbol& symbol, CUcontext context, CUdevice device) {
    const ptx::Variable& variable = *symbol.variable;
    const std::size_t bytes = std::max<std::size_t>(variable.size, 1);
    const auto address = variable.is_managed ? memory_.allocate_shared(bytes, context, device, Home::managed)
                                             : memory_.allocate(bytes, context, device, variable.alignment);
    if (!address) return std::nullopt;
    placed_.emplace_back(&symbol, *address);
    memory_.find(*address)->use = variable.space == ptx::Space::constant ? Use::constant : Use::variable;
    return address;
  }

  void initialise(const ptx::Instance& instance) const {
    for (const auto& [symbol, address] : placed_) {
      Allocation& allocation = *memory_.find(address);
      std::vector<std::byte> value = instance.initial_value(*symbol);
      value.resize(std::min(value.size(), allocation.range.bytes));
      std::copy(value.begin(), value.end(), allocation.storage->clear());
    }
  }

  /// Managed variables go to the library, if there is one, and the rest to the module.
  void hand_over(Module* module, Library* library) {
    for (; !placed_.empty(); placed_.pop_back()) {
      const auto [symbol, address] = placed_.back();
      if (library != nullptr && symbol->variable->is_managed) {
        library->managed.emplace(symbol->index, address);
      } else {
        module->variables.push_back(address);
      }
    }
  }

 private:
  Memory& memory_;
  std::vector<std::pair<const Symbol*, CUdeviceptr>> placed_;
};

CUresult refuse_variable(Request& request, const ptx::Variable& variable) {
  return request.fail(CUDA_ERROR_OUT_OF_MEMORY, "there is no room for the " + std::to_string(variable.size) +
                                                    " bytes of variable " + std::string{variable.name});
}

}  // namespace

CUresult wait_to_load(Request& request, CUcontext context) {
  System& system = request.system;
  return system.options.loading_waits ? system.scheduler.wait_without_ordering(request.lock, context)
                                      : CUDA_SUCCESS;
}

Found<Module> load_module(Request& request, const Context& context, const ProgramPointer& program,
                          Library* library) {
  Placement placement{request.system.memory, program->variables().size()};
  std::vector<std::uint64_t> addresses;
  for (const Symbol& symbol : program->variables()) {
    const bool is_shared = library != nullptr && symbol.variable->is_managed;
    const std::optional<CUdeviceptr> address =
        is_shared && library->managed.contains(symbol.index)
            ? library->managed[symbol.index]
            : placement.place(symbol, is_shared ? nullptr : context.handle, context.device);
    if (!address) return tl::unexpected{refuse_variable(request, *symbol.variable)};
    addresses.push_back(*address);
  }
  auto instance = std::make_shared<ptx::Instance>(program, std::move(addresses));
  placement.initialise(*instance);

  Module& module = *request.system.modules.create();
  module.context = context.handle;
  module.library = library == nullptr ? nullptr : library->handle;
  module.instance = std::move(instance);
  placement.hand_over(&module, library);
  return &module;
}

void discard_module(System& system, const Module& module) {
  for (const auto& [index, function] : module.functions) system.functions.erase(function);
  for (const CUdeviceptr address : module.variables) system.memory.release(address);
  system.modules.erase(module.handle);
}

Found<Library> sound_library(Request& request, CUlibrary handle) {
  Found<Library> library = request.library(handle);
  if (!library || (*library)->program) return library;
  return tl::unexpected{request.fail((*library)->refusal, (*library)->reason)};
}

Found<Module> module_of(Request& request, CUlibrary handle, CUcontext context) {
  System& system = request.system;
  for (bool may_load = system.loads_eagerly;; may_load = true) {
    const auto library = sound_library(request, handle);
    if (!library) return tl::unexpected{library.error()};
    const auto owner = request.context(context);
    if (!owner) return tl::unexpected{owner.error()};
    CUmodule& loaded = (*library)->modules[(*owner)->handle];
    if (Module* known = system.modules.find(loaded)) return known;
    if (may_load) {
      Found<Module> module = load_module(request, **owner, (*library)->program, *library);
      if (module) loaded = (*module)->handle;
      return module;
    }
    // Other threads run during the wait, so all has to be found again.
    if (const CUresult code = wait_to_load(request, (*owner)->handle); code != CUDA_SUCCESS)
      return tl::unexpected{code};
  }
}

OrError<CUdeviceptr> managed_address(Request& request, Library& library, const Symbol& symbol) {
  if (library.managed.contains(symbol.index)) return library.managed[symbol.index];
  if (symbol.variable->relocations.empty()) {
    Placement placement{request.system.memory, 1};
    if (!placement.place(symbol, nullptr, 0))
      return tl::unexpected{refuse_variable(request, *symbol.variable)};
    placement.initialise(*library.unplaced);
    placement.hand_over(nullptr, &library);
  } else {
    // Its initial value holds addresses, which only a context can give.
    const auto module = module_of(request, library.handle, nullptr);
    if (!module) return tl::unexpected{module.error()};
  }
  return library.managed[symbol.index];
}

std::vector<const Symbol*> kernels_of(const ptx::Program& program) {
  std::vector<const Symbol*> kernels;
  for (const Symbol& symbol : program.functions()) {
    if (!symbol.function->is_kernel) continue;
    // A weak kernel may be in several units.
    const Symbol* chosen = program.find(symbol.function->name);
    if (chosen != nullptr && chosen->function == symbol.function) kernels.push_back(&symbol);
  }
  return kernels;
}

Found<const Symbol> find_kernel(Request& request, const ptx::Program& program, const char* name) {
  if (name == nullptr) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  const Symbol* symbol = program.find(name);
  if (symbol != nullptr && symbol->function != nullptr && symbol->function->is_kernel) return symbol;
  return tl::unexpected{
      request.fail(CUDA_ERROR_NOT_FOUND, std::string{"the module has no kernel named "} + name)};
}

CUresult locate_variable(Request& request, const Module& module, const char* name, CUdeviceptr* address,
                         std::size_t* bytes) {
  if (name == nullptr || (address == nullptr && bytes == nullptr)) return CUDA_ERROR_INVALID_VALUE;
  const Symbol* symbol = module.instance->program().find(name);
  if (symbol != nullptr && symbol->variable == nullptr) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, std::string{name} + " is a function, not a variable");
  }
  if (symbol == nullptr ||
      (symbol->variable->space != ptx::Space::global && symbol->variable->space != ptx::Space::constant)) {
    return request.fail(CUDA_ERROR_NOT_FOUND, std::string{"the module has no variable named "} + name);
  }
  if (address != nullptr) *address = module.instance->address_of(*symbol);
  if (bytes != nullptr) *bytes = symbol->variable->size;
  return CUDA_SUCCESS;
}

Kernel& kernel_of(System& system, Library& library, const Symbol& symbol) {
  CUkernel& handle = library.kernels[symbol.index];
  if (Kernel* known = system.kernels.find(handle)) return *known;
  Kernel& kernel = *system.kernels.create();
  kernel.library = library.handle;
  kernel.symbol = symbol;
  kernel.name = symbol.function->name;
  handle = kernel.handle;
  return kernel;
}

Function& function_of(System& system, Module& module, const Symbol& symbol) {
  CUfunction& handle = module.functions[symbol.index];
  if (Function* known = system.functions.find(handle)) return *known;
  Function& function = *system.functions.create();
  function.context = module.context;
  function.device = system.contexts.find(module.context)->device;
  function.module = module.handle;
  function.instance = module.instance;
  function.symbol = symbol;
  function.name = symbol.function->name;
  if (Library* library = system.libraries.find(module.library)) {
    function.kernel = kernel_of(system, *library, symbol).shared_from_this();
  }
  function.is_loaded = system.loads_eagerly;
  handle = function.handle;
  return function;
}

Found<Function> function_of(Request& request, CUkernel handle, CUcontext context) {
  const auto kernel = request.kernel(handle);
  if (!kernel) return tl::unexpected{kernel.error()};
  // The kernel lasts as long as its library, without which there is no module.
  const auto module = module_of(request, (*kernel)->library, context);
  if (!module) return tl::unexpected{module.error()};
  Function& function = function_of(request.system, **module, (*kernel)->symbol);
  function.is_loaded = true;
  return &function;
}

Found<Function> function_or_kernel(Request& request, CUfunction handle, CUcontext context) {
  auto* as_kernel = reinterpret_cast<CUkernel>(handle);
  return request.system.kernels.was_issued(as_kernel) ? function_of(request, as_kernel, context)
                                                      : request.function(handle);
}

}  // namespace misfire::fake
