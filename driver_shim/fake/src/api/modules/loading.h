// Putting programs into contexts, and finding their kernels and variables.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// For the work of the context, or of all if it is null. Other threads run meanwhile.
[[nodiscard]] CUresult wait_to_load(Request& request, CUcontext context);

/// A driver loads lazily, so it is here that a bad image fails.
[[nodiscard]] Found<Library> sound_library(Request& request, CUlibrary handle);

/// Gives the variables their memory and their initial values.
[[nodiscard]] Found<Module> load_module(Request& request, const Context& context,
                                        const ProgramPointer& program, Library* library = nullptr);
/// No queued work may use the module.
void discard_module(System& system, const Module& module);
/// Loads it the first time, which waits for the context's work. A null context stands for the current one.
[[nodiscard]] Found<Module> module_of(Request& request, CUlibrary handle, CUcontext context);
/// Places the variable the first time, which may wait.
[[nodiscard]] OrError<CUdeviceptr> managed_address(Request& request, Library& library, const Symbol& symbol);

[[nodiscard]] std::vector<const Symbol*> kernels_of(const ptx::Program& program);
[[nodiscard]] Found<const Symbol> find_kernel(Request& request, const ptx::Program& program,
                                              const char* name);
/// Either output may be null.
[[nodiscard]] CUresult locate_variable(Request& request, const Module& module, const char* name,
                                       CUdeviceptr* address, std::size_t* bytes);

/// Each makes the object the first time.
[[nodiscard]] Kernel& kernel_of(System& system, Library& library, const Symbol& symbol);
[[nodiscard]] Function& function_of(System& system, Module& module, const Symbol& symbol);
/// May wait, as `module_of` does.
[[nodiscard]] Found<Function> function_of(Request& request, CUkernel handle, CUcontext context);
/// For the calls that also take a CUkernel, which then stands for its function in this context, or by default
/// in the current one. That may wait.
[[nodiscard]] Found<Function> function_or_kernel(Request& request, CUfunction handle,
                                                 CUcontext context = nullptr);

}  // namespace misfire::fake
