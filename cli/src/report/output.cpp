#include "report/output.h"

#include "base/failure.h"
#include "base/files.h"

#include <misfire/detail/quoting.h>
#include <strings.h>

#include <array>

namespace misfire::cli {
namespace {

using ReportForm = std::string (*)(const Report&);

/// Code hosts know a file by its path from the top of the repository.
std::string sarif_text_for_repository(const Report& report) {
  std::error_code ignored;
  const std::filesystem::path here = std::filesystem::current_path(ignored);
  for (std::filesystem::path folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::filesystem::exists(folder / ".git", ignored)) return sarif_text(report, folder);
  }
  return sarif_text(report, here);
}

ReportForm form_for(const std::string& path) {
  constexpr std::array<std::pair<const char*, ReportForm>, 5> kForms{{{".json", json_text},
                                                                      {".xml", junit_text},
                                                                      {".sarif", sarif_text_for_repository},
                                                                      {".html", html_text},
                                                                      {".htm", html_text}}};
  if (const std::size_t dot = path.rfind('.'); dot != std::string::npos) {
    for (const auto& [extension, form] : kForms) {
      if (strcasecmp(path.c_str() + dot, extension) == 0) return form;
    }
  }
  throw Failure{"the name of the report " + text::shell_word(path) +
                " must end in .json, .xml (JUnit), .sarif or .html"};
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
