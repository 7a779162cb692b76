#include <fnmatch.h>
#include <misfire/detail/glob.h>

namespace misfire::text {

Glob::Glob(std::string_view glob, Case letter_case)
    : flags_{letter_case == Case::ignored ? FNM_CASEFOLD : 0} {
  for (const char c : glob) {
    if (c == '[' || c == '\\') pattern_ += '\\';
    pattern_ += c;
  }
}

bool Glob::matches(const std::string& text) const noexcept {
  // fnmatch would take a null character for the end.
  return pattern_.find('\0') == std::string::npos && fnmatch(pattern_.c_str(), text.c_str(), flags_) == 0;
}

bool is_glob(std::string_view text) noexcept { return text.find_first_of("*?") != std::string_view::npos; }

}  // namespace misfire::text
