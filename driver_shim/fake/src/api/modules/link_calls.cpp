// The linker. Its output is a bundle of its inputs' PTX, not a cubin.
#include "api/bind.h"
#include "api/modules/images.h"
#include "base/device_facts.h"

#include <misfire/ptx/image.h>

#include <ar.h>
#include <elf.h>

#include <algorithm>

namespace misfire::fake {
namespace {

CUresult create_link(Request& request, Context& /*current*/, unsigned count, CUjit_option* names,
                     void** values, CUlinkState* output) {
  const auto options = JitOptions::read(count, names, values);
  if (output == nullptr || !options) return CUDA_ERROR_INVALID_VALUE;
  Link& link = *request.system.links.create();
  link.options = *options;
  return conclude(request, *options, answer(output, link.handle));
}

CUresult define_names(Request& request, Link& link, const ptx::Outline& outline) {
  std::string_view repeated;
  const auto define = [&](const auto& symbol) {
    if (symbol.linkage == ptx::Linkage::visible && !link.defined.emplace(symbol.name).second)
      repeated = symbol.name;
  };
  std::ranges::for_each(outline.functions, define);
  std::ranges::for_each(outline.variables, define);
  if (repeated.empty()) return CUDA_SUCCESS;
  link.failure = CUDA_ERROR_INVALID_SOURCE;
  return request.fail(link.failure, "two inputs define " + std::string{repeated});
}

CUresult add_link_text(Request& request, Link& link, std::string text) {
  const auto outline = ptx::outline(text);
  if (!outline) return refuse_image(request, outline.error());
  CUresult code = check_unit(request, text, *outline);
  if (code == CUDA_SUCCESS) code = define_names(request, link, *outline);
  if (code == CUDA_SUCCESS) link.texts.push_back(std::move(text));
  return code;
}

CUresult add_link_texts(Request& request, Link& link, std::string_view image) {
  auto texts = ptx::extract_ptx(image, kArchitecture);
  // An input with nothing for this device adds nothing.
  if (!texts && texts.error().code == ptx::Error::Code::no_code_for_device && !ptx::is_cubin(image))
    return CUDA_SUCCESS;
  if (!texts) return refuse_image(request, texts.error());
  for (std::string& text : *texts) {
    if (const CUresult code = add_link_text(request, link, std::move(text)); code != CUDA_SUCCESS)
      return code;
  }
  return CUDA_SUCCESS;
}

/// Unlike a host's linker, the driver's takes every member of an archive, needed or not.
CUresult add_link_fatbins(Request& request, Link& link,
                          const ptx::Result<std::vector<std::string_view>>& fatbins) {
  if (!fatbins) return refuse_image(request, fatbins.error());
  if (fatbins->empty())
    return request.fail(CUDA_ERROR_INVALID_IMAGE,
                        "the input has no relocatable device code; compile it with -rdc=true");
  for (const std::string_view fatbin : *fatbins) {
    if (const CUresult code = add_link_texts(request, link, fatbin); code != CUDA_SUCCESS) return code;
  }
  return CUDA_SUCCESS;
}

CUresult add_link_input(Request& request, Link& link, CUjitInputType type, std::string_view image) {
  if (image.empty() || !link.image.empty() || type >= CU_JIT_NUM_INPUT_TYPES) return CUDA_ERROR_INVALID_VALUE;
  if (type == CU_JIT_INPUT_NVVM) return request.unmodelled("linking NVVM");
  if (type == CU_JIT_INPUT_OBJECT && !image.starts_with(ELFMAG))
    return request.fail(CUDA_ERROR_UNKNOWN, "the input is not a host object");
  if (type == CU_JIT_INPUT_LIBRARY && !image.starts_with(ARMAG))
    return request.fail(CUDA_ERROR_UNKNOWN, "the input is not an archive");
  if (type == CU_JIT_INPUT_OBJECT) return add_link_fatbins(request, link, ptx::fatbins_in_object(image));
  if (type == CU_JIT_INPUT_LIBRARY) return add_link_fatbins(request, link, ptx::fatbins_in_archive(image));
  if (type == CU_JIT_INPUT_CUBIN && !ptx::is_cubin(image)) {
    return link.failure = request.fail(CUDA_ERROR_INVALID_IMAGE, "the input is not a cubin");
  }
  if (ptx::is_cubin(image) && !ptx::is_relocatable_cubin(image)) {
    return link.failure = request.fail(CUDA_ERROR_NO_BINARY_FOR_GPU,
                                       "the cubin is not relocatable; compile it with -rdc=true");
  }
  return add_link_texts(request, link, image);
}

CUresult add_link_data(Request& request, CUlinkState handle, CUjitInputType type, const void* data,
                       std::size_t bytes, const char* /*name*/, unsigned count, CUjit_option* names,
                       void** values) {
  const auto link = request.link(handle);
  if (!link) return link.error();
  const auto options = JitOptions::read(count, names, values);
  if (data == nullptr || !options) return CUDA_ERROR_INVALID_VALUE;
  const CUresult code = add_link_input(request, **link, type, {static_cast<const char*>(data), bytes});
  return conclude(request, (*link)->options, conclude(request, *options, code));
}

CUresult add_link_file(Request& request, CUlinkState handle, CUjitInputType type, const char* path,
                       unsigned count, CUjit_option* names, void** values) {
  const OrError<std::string> image = read_image(request, path);
  if (!image) return image.error();
  return add_link_data(request, handle, type, image->data(), image->size(), path, count, names, values);
}

CUresult bundle_inputs(Request& request, Link& link) {
  if (link.failure != CUDA_SUCCESS) return request.fail(link.failure, "one of the link's inputs was refused");
  auto image = ptx::bundle(link.texts);
  if (!image) return refuse_image(request, image.error());
  if (const auto program = ptx::Program::link(link.texts, true); !program) {
    const ptx::Error& error = program.error();
    if (error.code == ptx::Error::Code::not_supported) return refuse_image(request, error);
    return request.fail(CUDA_ERROR_INVALID_SOURCE, error.message);
  }
  link.image = std::move(*image);
  return CUDA_SUCCESS;
}

CUresult complete_link(Request& request, CUlinkState handle, void** image, std::size_t* bytes) {
  const auto found = request.link(handle);
  if (!found) return found.error();
  Link& link = **found;
  if (image == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (!link.image.empty()) return request.fail(CUDA_ERROR_INVALID_HANDLE, "the link is already complete");
  const CUresult code = conclude(request, link.options, bundle_inputs(request, link));
  if (code != CUDA_SUCCESS) return code;
  if (bytes != nullptr) *bytes = link.image.size();
  return answer(image, link.image.data());
}

CUresult destroy_link(Request& request, CUlinkState handle) {
  const auto link = request.link(handle);
  if (!link) return link.error();
  request.system.links.erase(handle);
  return CUDA_SUCCESS;
}

}  // namespace

void bind_link_calls(Bindings& bindings) {
  bindings.bind<create_link, Entry::cuLinkCreate_v1, Entry::cuLinkCreate>();
  bindings.bind<add_link_data, Entry::cuLinkAddData_v1, Entry::cuLinkAddData>();
  bindings.bind<add_link_file, Entry::cuLinkAddFile_v1, Entry::cuLinkAddFile>();
  bindings.bind<complete_link, Entry::cuLinkComplete>();
  bindings.bind<destroy_link, Entry::cuLinkDestroy>();
}

}  // namespace misfire::fake
