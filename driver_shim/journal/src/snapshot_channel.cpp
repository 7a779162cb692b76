#include <misfire/detail/snapshot_channel.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace misfire::detail {
namespace {

constexpr std::size_t kMostDescriptors = 3;

struct Envelope {
  Envelope(void* bytes, std::size_t size) : content{bytes, size} {}

  iovec content;
  alignas(cmsghdr) char control[CMSG_SPACE(kMostDescriptors * sizeof(int))]{};
  msghdr header{
      .msg_iov = &content, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

}  // namespace

bool send_bytes(int channel, const void* bytes, std::size_t size, std::span<const int> descriptors) {
  Envelope envelope{const_cast<void*>(bytes), size};
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  *rights = {
      .cmsg_len = CMSG_LEN(descriptors.size_bytes()), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  if (!descriptors.empty()) std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
  envelope.header.msg_controllen = descriptors.empty() ? 0 : CMSG_SPACE(descriptors.size_bytes());
  return TEMP_FAILURE_RETRY(sendmsg(channel, &envelope.header, MSG_NOSIGNAL)) == static_cast<ssize_t>(size);
}

bool receive_bytes(int channel, void* bytes, std::size_t size, std::vector<int>& descriptors) {
  Envelope envelope{bytes, size};
  if (TEMP_FAILURE_RETRY(recvmsg(channel, &envelope.header, MSG_CMSG_CLOEXEC)) != static_cast<ssize_t>(size))
    return false;
  descriptors.clear();
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
    descriptors.resize((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(descriptors.data(), CMSG_DATA(rights), descriptors.size() * sizeof(int));
  }
  return true;
}

}  // namespace misfire::detail
