// Any bytes are refused with a cause, or give texts that survive being bundled.
#include <misfire/ptx/image.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>

namespace {

void require(bool holds, const char* what) {
  if (holds) return;
  std::cerr << what << '\n';
  std::abort();
}

void require_parts_of(std::string_view input,
                      const misfire::ptx::Result<std::vector<std::string_view>>& fatbins) {
  if (!fatbins) return require(!fatbins.error().message.empty(), "a link's input is refused with no cause");
  for (const std::string_view fatbin : *fatbins) {
    require(fatbin.data() >= input.data() && fatbin.data() + fatbin.size() <= input.data() + input.size(),
            "a fatbin lies outside its object");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace misfire::ptx;
  constexpr unsigned kArchitecture = 90;
  const std::string_view image{reinterpret_cast<const char*>(data), size};
  require(is_cubin(image) || !is_relocatable_cubin(image), "relocatable, but not a cubin");
  require_parts_of(image, fatbins_in_object(image));
  require_parts_of(image, fatbins_in_archive(image));

  const auto texts = extract_ptx(image, kArchitecture);
  if (!texts) {
    require(!texts.error().message.empty(), "refused with no cause");
    return 0;
  }
  for (const std::string& text : *texts) {
    require(text.size() <= kMaxImageBytes, "a text is over the limit");
    require(!is_cubin(image) || comes_from_cubin(text), "a cubin's text is not marked as one");
    if (text.empty()) return 0;
  }
  if (const auto bundled = bundle(*texts)) {
    require(image_at(bundled->data()).value_or("") == *bundled, "a bundle does not know its size");
    require(extract_ptx(*bundled, kArchitecture).value() == *texts, "a bundle does not give its texts back");
  }
  return 0;
}
