#include "launch/snapshot.h"

#include <sys/wait.h>

#include <csignal>

namespace misfire::cli {

Snapshot::Snapshot(const StoppedProcess& process, Descriptor channel, detail::RunLog before)
    : process_{process.id}, channel_{std::move(channel)}, before_{std::move(before)} {
  detail::Arrival arrival;
  request_ = detail::receive_message(channel_.get(), arrival)
                 ? plan_fork(process, arrival)
                 : tl::unexpected<std::string>{"the program ended early"};
}

Snapshot::~Snapshot() {
  kill(-process_, SIGKILL);
  while (waitpid(-process_, nullptr, 0) > 0) {
  }
}

Plan Snapshot::rest_of(Plan plan) const {
  // A sweep's own rules name a call, perhaps a whole stack, and one occurrence.
  for (Rule& rule : plan.rules) {
    std::uint64_t made = 0;
    for (const detail::RunLog::Calls& calls : before_.calls()) {
      if (rule.covers(calls.entry) &&
          (rule.terms().site.empty() || rule.terms().site == before_.site(calls.site).id))
        made += calls.count;
    }
    const std::uint64_t wanted = rule.terms().when.first;
    rule = wanted > made ? rule.when(wanted - made) : rule.probability(0);
  }
  return plan;
}

pid_t Snapshot::fork(const std::filesystem::path& run_folder, std::span<const int> descriptors) const {
  detail::ForkRequest request = request_.value();
  run_folder.string().copy(request.run_folder, sizeof request.run_folder - 1);
  const detail::MutexLock lock{mutex_};
  pid_t process = -1;
  return detail::send_message(channel_.get(), request, descriptors) &&
                 detail::receive_message(channel_.get(), process)
             ? process
             : -1;
}

}  // namespace misfire::cli
