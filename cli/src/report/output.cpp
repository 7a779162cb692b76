#include "report/output.h"

#include "base/failure.h"
#include "base/files.h"

#include <misfire/detail/quoting.h>
#include <strings.h>

#include <array>

namespace misfire::cli {
namespace {

using ReportForm = std::string (*)(const Report&);

ReportForm form_for(const std::string& path) {
  constexpr std::array<std::pair<const char*, ReportForm>, 4> kForms{
      {{".json", json_text}, {".xml", junit_text}, {".html", html_text}, {".htm", html_text}}};
  if (const std::size_t dot = path.rfind('.'); dot != std::string::npos) {
    for (const auto& [extension, form] : kForms) {
      if (strcasecmp(path.c_str() + dot, extension) == 0) return form;
    }
  }
  throw Failure{"the name of the report " + text::shell_word(path) +
                " must end in .json, .xml (JUnit) or .html"};
}

}  // namespace

void check_report_paths(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    form_for(path);
    check_writable(path);
  }
}

void write_reports(const Report& report, const std::vector<std::string>& paths) {
  std::string causes;
  for (const std::string& path : paths) {
    try {
      write_file(path, form_for(path)(report));
    } catch (const Failure& failure) {
      causes += (causes.empty() ? "" : "; ") + std::string{failure.what()};
    }
  }
  if (!causes.empty()) throw Failure{causes};
}

}  // namespace misfire::cli
