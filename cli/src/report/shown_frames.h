// Which frames of a stack a report shows, and in what words. The results are printable.
#pragma once

#include "report/report.h"

#include <set>

namespace misfire::cli {

/// The places of one frame, innermost first, with one for each function that was inlined. Those of Misfire
/// and of the system are left out if there are others. A place with no line has the frame's name for its
/// file.
[[nodiscard]] std::vector<SourcePlace> own_places(const Report& report, const std::string& frame);

/// Such as "reserve (buffer.h:7) in send (upload.cpp:41)", or "send (libcodec.so.1+0x2f10)", or just the
/// name.
[[nodiscard]] std::string place_text(const Report& report, const std::string& frame);

/// It points into the report.
class ShownFrames {
 public:
  /// A call and its stack, from a step or a run.
  struct Stack {
    template <class StepOrRun>
    Stack(const StepOrRun& at) : call{at.call}, frames{at.callers} {
      frames.insert(frames.begin(), at.site);
    }

    std::string call;
    std::vector<std::string> frames;
  };

  explicit ShownFrames(const Report& report);

  /// The innermost three that are the program's own, and each that tells the site from another of the
  /// sweep's.
  [[nodiscard]] std::vector<std::string> lines(const Stack& stack) const;
  /// The innermost, and the outermost that is needed to tell the site from the others.
  [[nodiscard]] std::string one_line(const Stack& stack) const;
  /// The name of that outermost one.
  [[nodiscard]] const std::string& telling_frame(const Stack& stack) const;
  /// The frame of that step in which the mistake lies. A helper's caller is to blame for an error that it
  /// alone has swallowed.
  [[nodiscard]] std::string blamed_frame(const Finding& finding, const Finding::Step& step) const;

  [[nodiscard]] const Report& report() const noexcept { return report_; }

 private:
  /// The indexes, above 0, at which the stack parts from another for the same call.
  [[nodiscard]] std::set<std::size_t> partings(const Stack& stack) const;
  [[nodiscard]] bool is_own(const std::string& frame) const;

  /// A tree of the report's stacks, from each call outwards.
  struct Node {
    std::map<std::string, Node> callers;
  };

  const Report& report_;
  Node calls_;
};

}  // namespace misfire::cli
