// The way in: what each export of libcudart.so does.
#include <misfire/detail/cudart.h>
#include <misfire/detail/entry_facts.h>
#include <misfire/detail/result_words.h>

#include <array>
#include <utility>

#include "contexts.h"
#include "images.h"

namespace misfire::cudart {
namespace {

using detail::CudartCaller;
using detail::LaunchShape;

const Host* process_host = nullptr;

/// The <<<>>> whose arguments are being evaluated, which may hold others. It is a ring, since an argument
/// that throws leaves one behind.
struct PendingLaunches {
  struct Launch {
    LaunchShape shape;
    CallSite site;
  };

  Launch& top() noexcept { return launches[count % launches.size()]; }

  std::array<Launch, 16> launches;
  std::size_t count = 0;
  /// Of the one that was popped, for the call that follows at once.
  CallSite due;
};

thread_local PendingLaunches pending;

Images::Image& image_of(void** handle) { return *reinterpret_cast<Images::Image*>(handle); }

int enter(CudartCaller caller, std::uint16_t number, void* const* arguments) noexcept {
  const Entry entry{number};
  CallSite site = std::exchange(pending.due, {});
  if (site.stack == nullptr) site.address = caller.return_address;
  const LastError earlier = this_thread().last_error;
  const Driver* table = nullptr;
  Call call{entry, arguments, site};
  const CUresult result = outcome_of([&] {
    table = &process_host->table();
    Request request{call, caller.release, *table, *process_host};
    const CUresult code = table->invoke(request);
    call.site = request.site;
    return code;
  });
  LastError& last = this_thread().last_error;
  // A driver may have run a host function on this thread meanwhile, whose errors are not the thread's.
  if (!detail::facts_of(entry).describes_error) last = earlier;
  last.note(call, result, table != nullptr ? &table->hooks() : nullptr);
  return result;
}

/// For what the program cannot check, and so no rule fails by a runtime name. Its driver calls are made as
/// for `entry`.
template <class Work>
CUresult unseen(CudartCaller caller, RuntimeEntry entry, Work work) noexcept {
  return outcome_of([&] {
    Request request{{detail::entry_of(entry), nullptr, {.address = caller.return_address}},
                    caller.release,
                    process_host->table(),
                    *process_host};
    check(start_driver(request));
    work(request);
    return CUDA_SUCCESS;
  });
}

const char* error_words(CudartCaller caller, int number, bool wants_name) noexcept {
  // Even this starts the driver, which matters to a program that forks afterwards.
  (void)unseen(caller, RuntimeEntry::PeekAtLastError, [](Request&) {});
  const auto code = static_cast<CUresult>(number);
  this_thread().last_error.note_description(code);
  const char* text = result_text(detail::Api::runtime, code);
  if (text == nullptr) return "unrecognized error code";
  return wants_name ? result_name(detail::Api::runtime, code).data() : text;
}

bool load_image(CudartCaller caller, void** image) noexcept {
  return CUDA_SUCCESS == unseen(caller, RuntimeEntry::GetSymbolAddress, [&](Request& request) {
           ensure_context(request);
           Images::instance().load(request, image_of(image));
         });
}

void remove_image(CudartCaller caller, void** image) noexcept {
  CUlibrary library = Images::instance().remove(image_of(image));
  if (library == nullptr || !has_started_driver()) return;
  (void)unseen(caller, RuntimeEntry::LibraryUnload,
               [&](Request& request) { check(request.driver.cuLibraryUnload(library)); });
}

/// Only this call is made from the line of the <<<>>>. The launch itself comes from code that the compiler
/// wrote.
void push_launch(CudartCaller caller, const LaunchShape& shape) noexcept {
  CallSite site{.address = caller.return_address};
  (void)outcome_of([&] { return process_host->capture_site(site), CUDA_SUCCESS; });
  ++pending.count;
  pending.top() = {shape, site};
}

bool pop_launch(LaunchShape& shape) noexcept {
  if (pending.count == 0) {
    this_thread().last_error = {};
    this_thread().last_error.code = static_cast<CUresult>(cudaErrorMissingConfiguration);
    return false;
  }
  shape = pending.top().shape;
  pending.due = pending.top().site;
  --pending.count;
  return true;
}

}  // namespace

void forget_driver() noexcept {
  forget_contexts();
  for (Images::Image* image : Images::instance().forget_libraries())
    load_image({12, nullptr}, reinterpret_cast<void**>(image));
}

const detail::CudartLinkage& linkage(const Host& host) noexcept {
  // A registration has no way to fail, so one that finds no memory ends the process.
  static constexpr detail::CudartLinkage kLinkage{
      .call = enter,
      .error_words = error_words,
      .add_image =
          [](const void* wrapper) noexcept { return reinterpret_cast<void**>(&Images::add(wrapper)); },
      .add_kernel =
          [](void** image, const void* function, const char* name) noexcept {
            Images::instance().add_kernel(image_of(image), function, name);
          },
      .add_variable =
          [](void** image, const void* variable, const char* name) noexcept {
            Images::instance().add_variable(image_of(image), variable, name);
          },
      .add_managed_variable =
          [](void** image, void** pointer, const char* name) noexcept {
            Images::instance().add_managed_variable(image_of(image), pointer, name);
          },
      .load_image = load_image,
      .remove_image = remove_image,
      .push_launch = push_launch,
      .pop_launch = pop_launch};
  [[maybe_unused]] static const Host* const first = process_host = &host;
  return kLinkage;
}

}  // namespace misfire::cudart
