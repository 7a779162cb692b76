// The checker against a graph of all operations, searched by brute force.
#include "checked_gpu.h"

#include <rapidcheck.h>

#include <bitset>

namespace misfire {
namespace {

enum class Verb {
  fill,
  copy,
  load,
  store,
  atomic,
  record,
  wait,
  sync_stream,
  sync_event,
  poll_event,
  sync_context,
  renew
};
constexpr std::size_t kMostSteps = 40;
/// The legacy stream, two blocking ones and two others.
constexpr std::size_t kStreams = 5;
constexpr std::size_t kEvents = 2;

bool is_blocking(std::size_t stream) { return stream == 1 || stream == 2; }

struct Step {
  Verb verb;
  std::size_t stream;
  std::size_t event;
  /// A fill or a copy writes two words from here, and a kernel touches one.
  std::size_t word;
};

void showValue(const Step& step, std::ostream& out) {
  out << "verb " << static_cast<int>(step.verb) << " stream " << step.stream << " event " << step.event
      << " word " << step.word;
}

/// A copy reads the two words that are this far on.
constexpr std::size_t kCopyDistance = 2;

bool has_race(const std::vector<Step>& steps) {
  using Set = std::bitset<kMostSteps>;
  struct Touch {
    std::size_t step;
    std::size_t word;
    Verb kind;
  };
  std::vector<Set> before(steps.size());
  std::array<Set, kStreams> streams;
  std::array<Set, kEvents> events;
  Set of_blocking_streams;
  Set submitted;
  Set known;
  std::vector<Touch> touches;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const auto [verb, stream, event, word] = steps[index];
    if (verb == Verb::sync_stream) known |= streams[stream] | (stream == 0 ? of_blocking_streams : Set{});
    if (verb == Verb::sync_event || verb == Verb::poll_event) known |= events[event];
    if (verb == Verb::sync_context) known |= submitted;
    if (verb == Verb::renew && stream != 0) streams[stream].reset();
    if (verb > Verb::wait || (verb == Verb::wait && events[event].none())) continue;

    before[index] = known | streams[stream] | (verb == Verb::wait ? events[event] : Set{}) |
                    (stream == 0           ? of_blocking_streams
                     : is_blocking(stream) ? streams[0]
                                           : Set{});
    streams[stream] = Set{before[index]}.set(index);
    submitted.set(index);
    if (is_blocking(stream)) of_blocking_streams |= streams[stream];
    if (verb == Verb::record) events[event] = streams[stream];
    for (std::size_t offset = 0; verb <= Verb::copy && offset < 2; ++offset) {
      touches.push_back({index, word + offset, Verb::store});
      if (verb == Verb::copy) touches.push_back({index, word + kCopyDistance + offset, Verb::load});
    }
    if (verb > Verb::copy && verb < Verb::record) touches.push_back({index, word, verb});
  }
  for (const Touch& a : touches) {
    for (const Touch& b : touches) {
      const bool clash = a.word == b.word && (a.kind != b.kind || a.kind == Verb::store);
      if (clash && a.step < b.step && !before[b.step][a.step]) return true;
    }
  }
  return false;
}

std::vector<std::string> findings_of(const std::vector<Step>& steps, std::uint64_t seed) {
  CheckedGpu gpu{{.seed = seed}};
  const Driver& cu = gpu.cu;
  std::array<CUstream, kStreams> streams{};
  std::array<CUevent, kEvents> events{};
  const auto create = [&](std::size_t index) {
    ok(cu.cuStreamCreate(&streams[index], is_blocking(index) ? 0 : CU_STREAM_NON_BLOCKING));
  };
  for (std::size_t index = 1; index < kStreams; ++index) create(index);
  for (CUevent& event : events) ok(cu.cuEventCreate(&event, 0));

  for (const Step& step : steps) {
    CUstream stream = streams[step.stream];
    CUevent event = events[step.event];
    const CUdeviceptr address = gpu.buffer + 4 * step.word;
    switch (step.verb) {
      case Verb::fill: ok(cu.cuMemsetD32Async(address, 1, 2, stream)); break;
      case Verb::copy: ok(cu.cuMemcpyDtoDAsync(address, address + 4 * kCopyDistance, 8, stream)); break;
      case Verb::load: gpu.run(kLoad, address, stream); break;
      case Verb::store: gpu.run(kStore, address, stream); break;
      case Verb::atomic: gpu.run(kAtomic, address, stream); break;
      case Verb::record: ok(cu.cuEventRecord(event, stream)); break;
      case Verb::wait: ok(cu.cuStreamWaitEvent(stream, event, 0)); break;
      case Verb::sync_stream: ok(cu.cuStreamSynchronize(stream)); break;
      case Verb::sync_event: ok(cu.cuEventSynchronize(event)); break;
      case Verb::sync_context: ok(cu.cuCtxSynchronize()); break;
      case Verb::poll_event:
        while (cu.cuEventQuery(event) == CUDA_ERROR_NOT_READY) {
        }
        break;
      case Verb::renew:
        if (step.stream == 0) break;
        ok(cu.cuStreamDestroy(stream));
        create(step.stream);
    }
  }
  return gpu.findings();
}

/// Few accesses among much ordering, so that a verdict often hangs on a single edge.
rc::Gen<std::vector<Step>> any_program() {
  const auto below = [](std::size_t end) {
    return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, end));
  };
  const auto verb = rc::gen::weightedElement<Verb>({{1, Verb::fill},
                                                    {1, Verb::copy},
                                                    {1, Verb::load},
                                                    {1, Verb::store},
                                                    {1, Verb::atomic},
                                                    {7, Verb::record},
                                                    {9, Verb::wait},
                                                    {2, Verb::sync_stream},
                                                    {1, Verb::sync_event},
                                                    {1, Verb::poll_event},
                                                    {1, Verb::sync_context},
                                                    {1, Verb::renew}});
  return rc::gen::resize(kMostSteps, rc::gen::container<std::vector<Step>>(rc::gen::construct<Step>(
                                         verb, below(kStreams), below(kEvents), below(3))));
}

TEST(RaceChecker, ReportsARaceExactlyWhenBruteForceFindsOne) {
  std::array<int, 2> verdicts{};
  EXPECT_TRUE(rc::check([&] {
    // A race is rare enough that the usual hundred cases would be few.
    for (int program = 0; program < 10; ++program) {
      const std::vector<Step> steps = *any_program();
      const bool expected = has_race(steps);
      ++verdicts[expected ? 1 : 0];
      for (const std::uint64_t seed : {std::uint64_t{0}, *rc::gen::arbitrary<std::uint64_t>() | 1}) {
        const std::vector<std::string> findings = findings_of(steps, seed);
        RC_ASSERT(!findings.empty() == expected);
        for (const std::string& finding : findings) RC_ASSERT(finding.starts_with("race"));
      }
    }
  }));
  EXPECT_GT(verdicts[0], 100);
  EXPECT_GT(verdicts[1], 100);
}

TEST(RaceChecker, KeepsWhatTheHostKnowsWhenAStreamTakesTurnsWithAnother) {
  for (const auto& [first, last] : {std::pair{1U, 0U}, std::pair{0U, 1U}}) {
    EXPECT_THAT(findings_of({{Verb::record, first, 0, 0},
                             {Verb::fill, 3, 0, 0},
                             {Verb::sync_stream, 3, 0, 0},
                             {Verb::fill, last, 0, 0}},
                            0),
                testing::IsEmpty());
  }
}

TEST(Seeds, GiveEveryOrderOfUnorderedStreamsAndTheSameOneEachTime) {
  const auto last_writer = [](std::uint64_t seed) {
    const CheckedGpu gpu{{.seed = seed}};
    for (unsigned writer = 1; writer <= 3; ++writer)
      ok(gpu.cu.cuMemsetD32Async(gpu.buffer, writer, 1, gpu.stream()));
    ok(gpu.cu.cuCtxSynchronize());
    return gpu.read(gpu.buffer);
  };
  std::set<unsigned> seen;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    seen.insert(last_writer(seed));
    EXPECT_EQ(last_writer(seed), last_writer(seed));
  }
  EXPECT_THAT(seen, testing::ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace misfire
