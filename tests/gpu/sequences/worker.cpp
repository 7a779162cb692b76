#include "worker.h"

#include "session.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <system_error>
#include <utility>

namespace misfire::sequences {
namespace {

/// A child that is silent for this long is killed, and counts as crashed.
constexpr timeval kPatience{.tv_sec = 30, .tv_usec = 0};

/// A step's pointer to its kind is good in both processes, since the child is a fork.
struct Order {
  std::size_t count;
  std::array<Step, kMaxSteps> steps;
};

template <class Message>
void send_message(int socket, const Message& message) {
  // The next receive notices if the other end is gone.
  send(socket, &message, sizeof message, MSG_NOSIGNAL);
}

template <class Message>
bool receive_message(int socket, Message& message) {
  return recv(socket, &message, sizeof message, MSG_WAITALL) == sizeof message;
}

[[noreturn]] void serve_orders(int socket, const std::function<Driver()>& load) {
  try {
    const Bench bench{load()};
    const auto reply = [socket](Answer answer) { send_message(socket, answer); };
    reply({Answer::kFinished});
    for (Order order{}; receive_message(socket, order);) {
      reply(Session{bench, reply}.run({order.steps.data(), order.steps.data() + order.count}));
    }
  } catch (const std::exception& error) {
    std::cerr << "sequences: " << error.what() << '\n';
  }
  _exit(0);
}

}  // namespace

Answers Worker::ask(const Sequence& sequence) {
  if (child_ < 0) start();
  Order order{sequence.size(), {}};
  for (std::size_t index = 0; index < sequence.size(); ++index) order.steps.at(index) = sequence[index];
  send_message(socket_, order);

  Answers answers;
  for (Answer answer; receive_message(socket_, answer);) {
    answers.push_back(answer);
    if (answer.question == Answer::kCleanUpFailed) stop();
    if (answer.question > Answer::kCrashed) return answers;
  }
  answers.push_back({Answer::kCrashed, stop()});
  return answers;
}

void Worker::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot make a socket pair"};
  }
  std::fflush(nullptr);
  child_ = fork();
  if (child_ == 0) {
    close(ends[0]);
    serve_orders(ends[1], load_);
  }
  close(ends[1]);
  socket_ = ends[0];
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &kPatience, sizeof kPatience);
  if (Answer ready; receive_message(socket_, ready)) return;
  stop();
  throw std::runtime_error{"the driver did not start"};
}

int Worker::stop() noexcept {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
  if (child_ < 0) return 0;
  int status = 0;
  kill(child_, SIGKILL);
  waitpid(std::exchange(child_, -1), &status, 0);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

}  // namespace misfire::sequences
