// Sequences with a GPU's answers, in a compact file.
#pragma once

#include "sequence.h"
#include "transcript.h"

#include <iosfwd>

namespace misfire::sequences {

struct Record {
  std::uint64_t seed;
  /// Kept beside the seed, so that a recording outlives changes to the generator.
  Sequence sequence;
  Answers answers;
};

class RecordingWriter {
 public:
  explicit RecordingWriter(std::ostream& stream);

  /// Throws if the record cannot be written.
  void write(const Record& record);

 private:
  std::ostream& stream_;
  std::vector<const StepKind*> kinds_;
};

/// Throws if the stream does not hold a whole recording.
[[nodiscard]] std::vector<Record> read_recording(std::istream& stream);

}  // namespace misfire::sequences
