#include "launch/shortfalls.h"

#include <fmt/format.h>
#include <misfire/detail/demangle.h>

#include <algorithm>

namespace misfire::cli {
namespace {

std::string list_of_kernels(const std::set<std::string>& symbols) {
  std::set<std::string> names;
  for (const std::string& symbol : symbols) names.insert(text::short_kernel_name(symbol));
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

void Shortfalls::add(const detail::Journals& journals) {
  const auto gather = [&](detail::Remark kind, std::set<std::string>& texts) {
    texts.insert(journals.remarks(kind).begin(), journals.remarks(kind).end());
  };
  gather(detail::Remark::refusal, refusals_);
  gather(detail::Remark::skipped_kernel, skipped_kernels_);
  gather(detail::Remark::refused_kernel, refused_kernels_);
  gather(detail::Remark::refused_library, obstacles_);
  gather(detail::Remark::host_exhausted, obstacles_);
  is_cut_short_ |= journals.is_cut_short;
}

void Shortfalls::write_to(SweepReport& report) const {
  for (const std::string& refusal : refusals_) {
    if (std::ranges::find(report.notes, refusal) == report.notes.end()) report.notes.push_back(refusal);
  }
  if (!skipped_kernels_.empty()) {
    report.notes.push_back(fmt::format("outputs were not compared, since kernels were skipped: {}",
                                       list_of_kernels(skipped_kernels_)));
  }
  if (!refused_kernels_.empty()) {
    report.unjudged.push_back(
        fmt::format("the fake refused to run these kernels: {}; use --driver real, or --skip-kernels to go "
                    "on without them",
                    list_of_kernels(refused_kernels_)));
  }
  report.unjudged.insert(report.unjudged.end(), obstacles_.begin(), obstacles_.end());
  if (is_cut_short_) {
    report.unjudged.emplace_back(
        "not all calls were recorded: a disk is full, such as that of TMPDIR, or they passed the limit of 1 "
        "GiB");
  }
}

}  // namespace misfire::cli
