#include "progress.h"

#include <algorithm>

#include "status.h"

namespace misfire::detail {
namespace {

std::shared_ptr<const FollowedWork> followed_by(const Timeline& stream) noexcept {
  const SpinGuard lock{stream.followed_lock};
  return stream.followed;
}

}  // namespace

Checkpoint Progress::checkpoint(const Timeline& stream) noexcept {
  return {clock_.fetch_add(1), followed_by(stream)};
}

void Progress::reach(Timeline& stream, const Checkpoint& checkpoint) noexcept {
  stream.completed.raise_to(checkpoint.moment);
  if (checkpoint.followed) {
    for (const FollowedWork::Part& part : checkpoint.followed->parts) {
      if (const auto leader = part.stream.lock()) leader->completed.raise_to(part.until);
    }
  }
  waits_.fetch_add(1);
}

// Of two threads that do this to one stream at once, one may be forgotten too.
void Progress::follow(Timeline& stream, Timeline& leader, const Checkpoint& checkpoint) const noexcept {
  (void)try_allocating([&] {
    FollowedWork work{std::pmr::vector<FollowedWork::Part>{memory_}};
    // The newest come first, so that the limit drops the oldest.
    add_part(work, {leader.weak_from_this(), checkpoint.moment});
    for (const auto& earlier : {checkpoint.followed, followed_by(stream)}) {
      if (!earlier) continue;
      for (const FollowedWork::Part& part : earlier->parts) add_part(work, part);
    }
    std::shared_ptr<const FollowedWork> shared =
        std::allocate_shared<FollowedWork>(std::pmr::polymorphic_allocator<>{memory_}, std::move(work));
    const SpinGuard lock{stream.followed_lock};
    stream.followed.swap(shared);
  });
}

void Progress::add_part(FollowedWork& work, const FollowedWork::Part& part) const {
  const std::shared_ptr<Timeline> stream = part.stream.lock();
  if (!stream || is_complete(stream.get(), part.until)) return;
  const auto known = std::ranges::find_if(work.parts, [&](const FollowedWork::Part& other) {
    return !other.stream.owner_before(stream) && !stream.owner_before(other.stream);
  });
  if (known != work.parts.end()) {
    known->until = std::max(known->until, part.until);
  } else if (work.parts.size() < kMostFollowed) {
    work.parts.push_back(part);
  }
}

}  // namespace misfire::detail
