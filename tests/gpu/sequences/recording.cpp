// After a line of text, each record is a seed, a count of steps, the steps, and answers up to the one that
// ends them. Numbers take seven bits to a byte. A kind of step is numbered, and named on a line, where it
// first appears.
#include "recording.h"

#include <algorithm>
#include <istream>
#include <ostream>
#include <stdexcept>

namespace misfire::sequences {
namespace {

constexpr std::string_view kFirstLine = "misfire sequences 1";

void write_byte(std::ostream& stream, std::uint64_t byte) { stream.put(static_cast<char>(byte)); }

void write_number(std::ostream& stream, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) write_byte(stream, number | 0x80);
  write_byte(stream, number);
}

std::uint8_t read_byte(std::istream& stream) {
  const int byte = stream.get();
  if (!stream) throw std::runtime_error{"the recording is cut short"};
  return static_cast<std::uint8_t>(byte);
}

std::uint64_t read_number(std::istream& stream) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = read_byte(stream);
    number |= (byte & 0x7f) << shift;
    if (byte < 0x80) return number;
  }
  throw std::runtime_error{"the recording has a number that is too long"};
}

Step read_step(std::istream& stream, std::vector<const StepKind*>& kinds) {
  const std::uint64_t number = read_number(stream);
  if (std::string name; number == kinds.size() && std::getline(stream, name))
    kinds.push_back(find_step_kind(name));
  if (number >= kinds.size() || kinds[number] == nullptr) {
    throw std::runtime_error{"the recording has an unknown kind of step"};
  }
  Step step{kinds[number], {}};
  for (std::uint8_t& choice : step.choices) choice = read_byte(stream);
  return step;
}

}  // namespace

RecordingWriter::RecordingWriter(std::ostream& stream) : stream_{stream} { stream_ << kFirstLine << '\n'; }

void RecordingWriter::write(const Record& record) {
  write_number(stream_, record.seed);
  write_number(stream_, record.sequence.size());
  for (const Step& step : record.sequence) {
    const auto known = std::ranges::find(kinds_, step.kind);
    write_number(stream_, static_cast<std::uint64_t>(known - kinds_.begin()));
    if (known == kinds_.end()) {
      stream_ << step.kind->name << '\n';
      kinds_.push_back(step.kind);
    }
    for (const std::uint8_t choice : step.choices) write_byte(stream_, choice);
  }
  for (const Answer& answer : record.answers) {
    write_byte(stream_, answer.question);
    write_number(stream_, static_cast<std::uint64_t>(answer.value));
  }
  if (!stream_.flush()) throw std::runtime_error{"cannot write the recording"};
}

std::vector<Record> read_recording(std::istream& stream) {
  if (std::string line; !std::getline(stream, line) || line != kFirstLine) {
    throw std::runtime_error{"this is not a recording of sequences"};
  }
  std::vector<const StepKind*> kinds;
  std::vector<Record> records;
  while (stream.peek() != std::istream::traits_type::eof()) {
    Record& record = records.emplace_back(Record{read_number(stream), {}, {}});
    const std::uint64_t steps = read_number(stream);
    if (steps > kMaxSteps) throw std::runtime_error{"the recording has a sequence that is too long"};
    while (record.sequence.size() < steps) record.sequence.push_back(read_step(stream, kinds));
    while (record.answers.empty() || record.answers.back().question < Answer::kCrashed) {
      record.answers.push_back({read_byte(stream), static_cast<std::int64_t>(read_number(stream))});
    }
  }
  return records;
}

}  // namespace misfire::sequences
