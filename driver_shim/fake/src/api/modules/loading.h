// What the calls for modules, libraries and the linker share.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// Writes the logs of a call that ends with this code, and returns the code.
[[nodiscard]] inline CUresult conclude(Request& request, const JitOptions& options, CUresult code) {
  options.write_logs(request.explanation());
  return code;
}

[[nodiscard]] CUresult refuse_image(Request& request, const ptx::Error& error);

[[nodiscard]] OrError<std::string> read_image(Request& request, const char* path);

/// The PTX texts of an image that is whole, known only by its start, or in a file.
[[nodiscard]] OrError<std::vector<std::string>> texts_of(Request& request, std::string_view image);
[[nodiscard]] OrError<std::vector<std::string>> texts_at(Request& request, const void* start);
[[nodiscard]] OrError<std::vector<std::string>> texts_in_file(Request& request, const char* path);

[[nodiscard]] CUresult check_target(Request& request, const ptx::Outline& outline);
[[nodiscard]] OrError<ProgramPointer> link_program(Request& request, OrError<std::vector<std::string>> texts);

/// Gives the variables their memory and their initial values.
[[nodiscard]] Found<Module> load_module(Request& request, const Context& context,
                                        const ProgramPointer& program, Library* library = nullptr);
/// No queued work may use the module.
void discard_module(System& system, const Module& module);
/// Loads it the first time.
[[nodiscard]] Found<Module> module_of(Request& request, Library& library, const Context& context);
/// Places the variable the first time.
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
[[nodiscard]] Found<Function> function_of(Request& request, const Kernel& kernel, const Context& context);
/// For the calls that also take a CUkernel, which then stands for its function in this context, or by default
/// in the current one.
[[nodiscard]] Found<Function> function_or_kernel(Request& request, CUfunction handle,
                                                 CUcontext context = nullptr);

}  // namespace misfire::fake
