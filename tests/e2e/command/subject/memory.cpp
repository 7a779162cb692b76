// Programs that take more memory than the host has, or share some between processes.
#include "subject.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

namespace subject {
namespace {

/// Correct on a GPU. Its host is made small, so that it need not take the memory of the real one.
SUBJECT(fills_the_device) {
  constexpr std::size_t kPiece = std::size_t{1} << 20;
  constexpr rlimit kSmallHost{64 * kPiece, 64 * kPiece};
  setrlimit(RLIMIT_RSS, &kSmallHost);
  const Context context;
  std::size_t bytes = 0;
  Owned<CUdeviceptr, cuMemFree> all;
  ok(cuMemGetInfo(&bytes, nullptr));
  ok(cuMemAlloc(&all.handle, bytes));
  const std::vector<char> piece(kPiece, 1);
  for (std::size_t done = 0; done + kPiece <= bytes; done += kPiece) {
    if (cuMemcpyHtoD(all + done, piece.data(), kPiece) == CUDA_SUCCESS) continue;
    if (arguments.at(0) == "aborts") std::abort();
    return;
  }
}

struct Handles {
  CUipcMemHandle memory;
  CUipcEventHandle event;
};

using SharedEvent = Owned<CUevent, cuEventDestroy>;

template <class Message>
void pass_on(int socket, const Message& message) {
  if (send(socket, &message, sizeof message, MSG_NOSIGNAL) != sizeof message) throw Stop{CUDA_ERROR_UNKNOWN};
}

template <class Message>
Message take_from(int socket) {
  Message message{};
  if (recv(socket, &message, sizeof message, MSG_WAITALL) != sizeof message) throw Stop{CUDA_ERROR_UNKNOWN};
  return message;
}

void copy_for_parent(int socket, bool ends_at_once) {
  const Context context;
  const auto handles = take_from<Handles>(socket);
  Owned<CUdeviceptr, cuIpcCloseMemHandle> buffer;
  SharedEvent event;
  ok(cuIpcOpenMemHandle(&buffer.handle, handles.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  ok(cuIpcOpenEventHandle(&event.handle, handles.event));
  ok(cuStreamWaitEvent(nullptr, event, 0));
  ok(cuMemcpyDtoDAsync(buffer + 4, buffer, 4, nullptr));
  ok(cuEventRecord(event, nullptr));
  pass_on(socket, true);
  if (ends_at_once) _exit(0);
  ok(cuCtxSynchronize());
}

/// Two processes take turns at one buffer, by one event.
SUBJECT(shares_with_a_child) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) throw Stop{CUDA_ERROR_UNKNOWN};
  const bool is_child = fork() == 0;
  close(ends[is_child ? 0 : 1]);
  if (is_child) return copy_for_parent(ends[1], arguments.at(0) == "ends_at_once");
  const Context context;
  const Buffer buffer;
  SharedEvent event;
  Handles handles{};
  ok(cuEventCreate(&event.handle, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
  ok(cuIpcGetMemHandle(&handles.memory, buffer));
  ok(cuIpcGetEventHandle(&handles.event, event));
  ok(cuMemsetD32Async(buffer, 7, 1, nullptr));
  ok(cuEventRecord(event, nullptr));
  ok(cuEventSynchronize(event));
  pass_on(ends[0], handles);
  take_from<bool>(ends[0]);
  ok(cuEventSynchronize(event));
  std::printf("%x\n", first_word(buffer + 4));
  int status = 0;
  if (wait(&status) < 0 || status != 0) throw Stop{CUDA_ERROR_UNKNOWN};
}

}  // namespace
}  // namespace subject
