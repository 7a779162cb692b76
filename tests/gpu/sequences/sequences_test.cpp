#include "comparison.h"
#include "session.h"
#include "worker.h"

#include <gmock/gmock.h>
#include <misfire/fake_driver.h>
#include <misfire/injector.h>
#include <misfire/layer.h>

#include <csignal>
#include <fstream>
#include <sstream>

namespace misfire::sequences {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Driver quiet_fake(std::uint64_t seed = 0) {
  return FakeDriver{{.on_message = [](std::string_view) {}, .seed = seed}}.driver();
}

Answers answers_of(const Driver& driver, const Sequence& sequence) {
  const Bench bench{driver};
  Session session{bench};
  const Answer ending = session.run(sequence);
  Answers answers = session.answers();
  answers.push_back(ending);
  return answers;
}

Record record_of(std::uint64_t seed, const Oracle& oracle) {
  return {seed, generate(seed), oracle(generate(seed))};
}

/// The first difference from the fake, shrunk.
Difference find_difference(const Oracle& oracle) {
  for (std::uint64_t seed = 1; seed < 200; ++seed) {
    if (auto found = compare_with_fake(record_of(seed, oracle)).difference)
      return shrink(*found, oracle, Deadline::max());
  }
  throw std::runtime_error{"no sequence showed a difference"};
}

Sequence plain_steps(std::initializer_list<std::string_view> names) {
  Sequence sequence;
  for (const std::string_view name : names) sequence.push_back({find_step_kind(name), {}});
  return sequence;
}

TEST(Sequences, TheFakeGivesTheAnswersThatWereRecordedOnAGpu) {
  std::ifstream sample{MISFIRE_SAMPLE, std::ios::binary};
  Tally tally;
  for (const Record& record : read_recording(sample)) tally.add(record);
  EXPECT_TRUE(tally.kinds.empty()) << tally;
  EXPECT_GE(tally.calls, 8000);
}

TEST(Sequences, GiveTheSameAnswersOnAUsedBenchAndInOtherOrdersOfTheirWork) {
  Worker worker{[] { return quiet_fake(7); }};
  Tally tally;
  for (std::uint64_t seed = 1; seed <= 40; ++seed)
    tally.add({seed, generate(seed), worker.ask(generate(seed))});
  EXPECT_TRUE(tally.kinds.empty()) << tally;
  EXPECT_GT(tally.calls, 800);
}

TEST(Sequences, FindAndShrinkAPlantedError) {
  const Difference found = find_difference([](const Sequence& sequence) {
    const Injector injector{quiet_fake(),
                            Plan{{Rule{Entry::cuEventRecord}.error(CUDA_ERROR_UNKNOWN).when(2)}}};
    return answers_of(injector.driver(), sequence);
  });
  EXPECT_THAT(found.kind, testing::StartsWith("cuEventRecord: the GPU gave 999, and the fake "));
  EXPECT_LE(found.record.sequence.size(), 3);
  EXPECT_THAT(found.conformance_case,
              HasSubstr("  CUevent event1{};\n  SUCCEEDS(cu.cuEventCreate(&event1, 0));\n"));
  EXPECT_THAT(found.conformance_case,
              testing::ContainsRegex("ANSWERS.cu.cuEventRecord.*, CUDA_ERROR_UNKNOWN.;"));
}

TEST(Sequences, FindAKernelThatWritesNothing) {
  const Difference found = find_difference([](const Sequence& sequence) {
    const FakeDriver fake{{.on_message = [](std::string_view) {}}};
    fake.register_kernel("store", [](const KernelLaunch&) {});
    return answers_of(fake.driver(), sequence);
  });
  EXPECT_THAT(found.kind, HasSubstr("what follows from it differs"));
  EXPECT_LE(found.record.sequence.size(), 4);
}

TEST(Sequences, DoNotShrinkAfterTheDeadline) {
  const Record record{1, plain_steps({"create_stream", "create_event"}), {{Answer::kCrashed, SIGSEGV}}};
  const Oracle never = [](const Sequence&) -> Answers { throw std::logic_error{"the oracle was asked"}; };
  EXPECT_EQ(shrink(compare_with_fake(record).difference.value(), never, Deadline{}).record.sequence.size(),
            2);
}

TEST(Sequences, NameTheCallInWhichADriverCrashesAndGoOn) {
  Worker worker{[] {
    return intercept(quiet_fake(), [](Call& call, const Driver& next) {
      if (call.entry == Entry::cuEventCreate) std::raise(SIGKILL);
      return next.invoke(call);
    });
  }};
  Tally tally;
  for (const Sequence& sequence :
       {plain_steps({"create_stream", "create_event"}), plain_steps({"create_stream"})}) {
    tally.add({1, sequence, worker.ask(sequence)});
  }
  EXPECT_THAT(tally.kinds,
              testing::ElementsAre(testing::Key("cuEventCreate: the GPU crashed with signal 9")));
  EXPECT_EQ(tally.calls, 3);
}

TEST(Sequences, RecordingsAreReadBackAndDamagedOnesRefused) {
  const Record record =
      record_of(300, [](const Sequence& sequence) { return answers_of(quiet_fake(), sequence); });
  std::ostringstream written;
  RecordingWriter{written}.write(record);
  const auto read = [](const std::string& bytes) {
    std::istringstream stream{bytes};
    return read_recording(stream);
  };
  const std::string whole = written.str();
  const Record copy = read(whole).at(0);
  EXPECT_EQ(copy.seed, 300);
  EXPECT_TRUE(copy.answers == record.answers);
  EXPECT_FALSE(compare_with_fake(copy).difference.has_value());

  std::string renamed = whole;
  renamed[whole.find(record.sequence[0].kind->name)] = '?';
  EXPECT_THAT([&] { read(renamed); }, ThrowsMessage<std::runtime_error>(HasSubstr("unknown kind of step")));
  EXPECT_THAT([&] { read(whole.substr(0, whole.size() - 1)); },
              ThrowsMessage<std::runtime_error>(HasSubstr("cut short")));
  EXPECT_THAT([&] { read(""); }, ThrowsMessage<std::runtime_error>(HasSubstr("not a recording")));
}

}  // namespace
}  // namespace misfire::sequences
