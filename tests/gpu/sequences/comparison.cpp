#include "comparison.h"

#include "session.h"

#include <misfire/detail/text.h>
#include <misfire/fake_driver.h>
#include <misfire/result_code.h>

#include <algorithm>
#include <ostream>
#include <utility>

namespace misfire::sequences {
namespace {

std::string assertion(const Question& question, const Answer& given) {
  if (given.question == Answer::kCrashed)
    return "SUCCEEDS(" + question.expression + ");  // The driver crashed.";
  const std::int64_t answer = given.value;
  if (question.is_call && answer == 0) return "SUCCEEDS(" + question.expression + ");";
  const std::string_view name = question.is_call ? result_name(static_cast<CUresult>(answer)) : "";
  return "ANSWERS(" + question.expression + ", " +
         (name.empty() ? std::to_string(answer) : std::string{name}) + ");";
}

std::string describe_ending(const Answer& answer) {
  if (answer.question == Answer::kCrashed) return "crashed with signal " + std::to_string(answer.value);
  return answer.question == Answer::kFinished ? "finished"
                                              : "failed to clean up with " + std::to_string(answer.value);
}

/// `question` is null if the fake had come to the end of the sequence.
std::string name_difference(const Question* question, const Answer& gpu, const Answer& fake) {
  if (question == nullptr && gpu.question >= Answer::kCrashed) {
    return "after the last call: the GPU " + describe_ending(gpu) + ", and the fake " + describe_ending(fake);
  }
  if (question == nullptr || (gpu.question != fake.question && gpu.question != Answer::kCrashed)) {
    return "the steps have changed since the answers were recorded";
  }
  const std::string call{info(question->entry).name};
  if (gpu.question == Answer::kCrashed) return call + ": the GPU " + describe_ending(gpu);
  if (!question->is_call) return call + ": what follows from it differs";
  return call + ": the GPU gave " + std::to_string(gpu.value) + ", and the fake " +
         std::to_string(fake.value);
}

std::string write_case(const Record& record, std::span<const Question> questions, const Answer& fake) {
  std::string text = "CONFORMANCE(Sequence, Seed" + std::to_string(record.seed) + ") {\n";
  text += Bench::kAsCase;
  for (std::size_t index = 0; index < questions.size(); ++index) {
    text += questions[index].preparation + "  " + assertion(questions[index], record.answers[index]) + "\n";
  }
  if (fake.question < Answer::kCrashed)
    text += "  // To the last of these, the fake gave " + std::to_string(fake.value) + ".\n";
  return text + "}\n";
}

class Shrinker {
 public:
  Shrinker(Difference& difference, const Oracle& oracle, Deadline deadline)
      : best_{difference}, oracle_{oracle}, deadline_{deadline} {}

  /// Drops runs of steps, from long ones to single ones.
  bool drop_steps() {
    const std::size_t before = steps().size();
    for (std::size_t run = before / 2; run > 0; run /= 2) {
      for (std::size_t end = steps().size(); end >= run; end -= run) {
        Sequence candidate = steps();
        candidate.erase(candidate.begin() + static_cast<std::ptrdiff_t>(end - run),
                        candidate.begin() + static_cast<std::ptrdiff_t>(end));
        attempt(std::move(candidate));
      }
    }
    return steps().size() < before;
  }

  bool simplify_choices() {
    bool has_changed = false;
    for (std::size_t index = 0; index < steps().size(); ++index) {
      for (std::size_t choice = 0; choice < Step{}.choices.size(); ++choice) {
        Sequence candidate = steps();
        if (std::exchange(candidate[index].choices[choice], 0) != 0)
          has_changed |= attempt(std::move(candidate));
      }
    }
    return has_changed;
  }

 private:
  [[nodiscard]] const Sequence& steps() const { return best_.record.sequence; }

  bool attempt(Sequence candidate) {
    if (std::chrono::steady_clock::now() >= deadline_) return false;
    Answers answers = oracle_(candidate);
    auto found = compare_with_fake({best_.record.seed, std::move(candidate), std::move(answers)}).difference;
    if (!found || found->kind != best_.kind) return false;
    best_ = std::move(*found);
    return true;
  }

  Difference& best_;
  const Oracle& oracle_;
  Deadline deadline_;
};

}  // namespace

Comparison compare_with_fake(const Record& record) {
  const FakeDriver fake{{.on_message = [](std::string_view) {}, .work_grace = std::nullopt}};
  const Bench bench{fake.driver()};
  Session session{bench};
  const Answer ending = session.run(record.sequence);
  Answers answers = session.answers();
  answers.push_back(ending);

  const auto [ours, theirs] = std::ranges::mismatch(answers, record.answers);
  const std::span<const Question> all = session.questions();
  const auto index = static_cast<std::size_t>(ours - answers.begin());
  const auto compared = all.first(std::min(index + 1, all.size()));
  Comparison comparison{static_cast<std::size_t>(std::ranges::count_if(compared, &Question::is_call)), {}};
  if (ours == answers.end()) return comparison;
  comparison.difference = {name_difference(index < all.size() ? &all[index] : nullptr, *theirs, *ours),
                           write_case(record, compared, *ours), record};
  return comparison;
}

Difference shrink(Difference difference, const Oracle& oracle, Deadline deadline) {
  Shrinker shrinker{difference, oracle, deadline};
  while (shrinker.drop_steps() || shrinker.simplify_choices()) {
  }
  return difference;
}

void Tally::add(const Record& record) {
  Comparison comparison = compare_with_fake(record);
  ++sequences;
  calls += comparison.calls;
  if (!comparison.difference) return;
  Difference& found = *comparison.difference;
  Kind& kind = kinds[found.kind];
  if (kind.count++ == 0 || found.conformance_case.size() < kind.shortest.conformance_case.size()) {
    kind.shortest = std::move(found);
  }
}

std::ostream& operator<<(std::ostream& stream, const Tally& tally) {
  for (const auto& [name, kind] : tally.kinds) {
    stream << "difference: " << name << " (" << text::counted(kind.count, "sequence") << ")\n"
           << kind.shortest.conformance_case << '\n';
  }
  return stream << text::counted(tally.calls, "call") << " in " << text::counted(tally.sequences, "sequence")
                << " gave " << text::counted(tally.kinds.size(), "kind") << " of difference\n";
}

}  // namespace misfire::sequences
