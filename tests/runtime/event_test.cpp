#include "fixture.h"

namespace misfire::test {
namespace {

class Events : public Runtime {
 protected:
  static Event recorded(const Stream& on, Timing timing = Timing::on) {
    Event event = must(Event::create(on.context(), timing));
    must(on.record(event));
    must(event.synchronize());
    return event;
  }
};

TEST_F(Events, ComeFromACacheForEachKindOfTiming) {
  for (int round = 0; round < 2; ++round) {
    for (const Timing timing : {Timing::off, Timing::on}) must(Event::create(context, timing));
  }
  EXPECT_TRUE(made("cuEventCreate cuEventCreate"));
  poison(context);
  EXPECT_THAT(Event::create(context), FailsWith(refusal()));
}

TEST_F(Events, DoNotAnswerForTheRecordBeforeAFailedOne) {
  const Event start = recorded(stream);
  Event event = recorded(stream);
  fail_next(Entry::cuEventRecord);
  EXPECT_THAT(stream.record(event), FailsWith(fault_in(Entry::cuEventRecord)));
  bed.forget_calls();
  for (const Status& status : {event.synchronize(), status_of(event.is_complete()), stream.follow(event),
                               status_of(event.elapsed_since(start))}) {
    EXPECT_THAT(status, FailsWith(Error::invalid_argument("the event has not been recorded")));
  }
  EXPECT_TRUE(made(""));
}

TEST_F(Events, TakeTheirRecordAlongWhenMoved) {
  std::vector<Event> events;
  events.push_back(recorded(stream));
  Event moved = must(Event::create(context));
  moved = std::move(events[0]);
  EXPECT_TRUE(must(moved.is_complete()));
  EXPECT_THAT(stream.record(events[0]), FailsWith(ErrorKind::invalid_argument));
}

TEST_F(Events, GiveATimeOnlyIfTimedCompleteAndOfOneContext) {
  const Event end = recorded(stream);
  EXPECT_THAT(end.elapsed_since(recorded(stream, Timing::off)),
              FailsWith(Error::invalid_argument("the event is not timed")));
  EXPECT_THAT(end.elapsed_since(recorded(Stream::default_of(open()))),
              FailsWith(Error::invalid_argument("the event belongs to another context")));
  fail_next(Entry::cuEventElapsedTime, CUDA_ERROR_NOT_READY);
  EXPECT_THAT(end.elapsed_since(end), FailsWith(Error::invalid_argument("the events are not complete")));
}

}  // namespace
}  // namespace misfire::test
