// Waits for a word of memory and writes of one, alone and in batches.
#include "api/bind.h"
#include "api/execution/memory_operations.h"
#include "api/memory/copying.h"
#include "base/raw_values.h"

namespace misfire::fake {
namespace {

constexpr std::size_t kMostInBatch = 255;

FoundRegion find_word(Request& request, CUdeviceptr address, std::size_t bytes, Side side) {
  if (address % bytes != 0) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  FoundRegion word = find_region(request, copy_end(address), {bytes}, side);
  if (word && (word->allocation->home == Home::managed || word->allocation->use == Use::pooled))
    return tl::unexpected{
        request.fail(CUDA_ERROR_INVALID_VALUE, "the word is in managed memory, or in a pool's")};
  return word;
}

template <class Word>
OrError<Work> value_write(Request& request, CUdeviceptr address, Word value, unsigned flags) {
  if (flags != 0) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  auto word = find_word(request, address, sizeof value, Side::destination);
  if (!word) return tl::unexpected{word.error()};
  const auto bytes = std::as_bytes(std::span{&value, 1});
  return StagedCopy{std::move(*word), {bytes.begin(), bytes.end()}};
}

template <class Word>
OrError<Work> value_wait(Request& request, CUdeviceptr address, Word value, unsigned flags) {
  if ((flags & ~unsigned{CU_STREAM_WAIT_VALUE_FLUSH}) > CU_STREAM_WAIT_VALUE_NOR)
    return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  if ((flags & CU_STREAM_WAIT_VALUE_FLUSH) != 0)
    return tl::unexpected{request.fail(CUDA_ERROR_NOT_SUPPORTED, "the device cannot flush remote writes")};
  auto word = find_word(request, address, sizeof value, Side::source);
  if (!word) return tl::unexpected{word.error()};
  return ValueWait{std::move(*word), value, static_cast<CUstreamWaitValue_flags>(flags)};
}

OrError<Work> work_for(Request& request, const CUstreamBatchMemOpParams& operation) {
  const auto& wait = operation.waitValue;
  const auto& write = operation.writeValue;
  switch (number_in(operation.operation)) {
    case CU_STREAM_MEM_OP_WAIT_VALUE_32: return value_wait(request, wait.address, wait.value, wait.flags);
    case CU_STREAM_MEM_OP_WAIT_VALUE_64: return value_wait(request, wait.address, wait.value64, wait.flags);
    case CU_STREAM_MEM_OP_WRITE_VALUE_32:
      return value_write(request, write.address, write.value, write.flags);
    case CU_STREAM_MEM_OP_WRITE_VALUE_64:
      return value_write(request, write.address, write.value64, write.flags);
    case CU_STREAM_MEM_OP_BARRIER:
      if (operation.memoryBarrier.flags > CU_STREAM_MEMORY_BARRIER_TYPE_GPU) break;
      return Marker{};
    case CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES:
      return tl::unexpected{request.fail(CUDA_ERROR_NOT_SUPPORTED, "the device cannot flush remote writes")};
    default: break;
  }
  return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
}

CUresult queue_batch(Request& request, CUstream handle, unsigned count, CUstreamBatchMemOpParams* operations,
                     unsigned flags) {
  const auto found = request.stream(handle);
  if (!found) return found.error();
  Stream& stream = **found;
  if (flags != 0 || (count != 0 && operations == nullptr)) return CUDA_ERROR_INVALID_VALUE;
  auto batch = batch_of(request, {operations, count});
  if (!batch) return batch.error();
  if (stream.capture != nullptr) {
    stream.capture->add(request.system.graphs, stream,
                        {CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, std::move(*batch),
                         std::exchange(request.call.deferred_fault, CUDA_SUCCESS)});
    return CUDA_SUCCESS;
  }
  // One by one, so that each is watched for what it is.
  for (const Work& work : std::get<Compound>(*batch).script->sequences.front()) request.enqueue(stream, work);
  return CUDA_SUCCESS;
}

template <class Word>
CUresult wait_for_value(Request& request, CUstream stream, CUdeviceptr address, Word value, unsigned flags) {
  CUstreamBatchMemOpParams operation{};
  operation.waitValue = {
      .operation = sizeof value == 4 ? CU_STREAM_MEM_OP_WAIT_VALUE_32 : CU_STREAM_MEM_OP_WAIT_VALUE_64,
      .address = address,
      .value64 = value,
      .flags = flags};
  return queue_batch(request, stream, 1, &operation, 0);
}

template <class Word>
CUresult write_one_value(Request& request, CUstream stream, CUdeviceptr address, Word value, unsigned flags) {
  CUstreamBatchMemOpParams operation{};
  operation.writeValue = {
      .operation = sizeof value == 4 ? CU_STREAM_MEM_OP_WRITE_VALUE_32 : CU_STREAM_MEM_OP_WRITE_VALUE_64,
      .address = address,
      .value64 = value,
      .flags = flags};
  return queue_batch(request, stream, 1, &operation, 0);
}

template <class... Arguments>
CUresult refuse_first_form(Request& request, Arguments... /*arguments*/) {
  return request.fail(CUDA_ERROR_NOT_SUPPORTED, "a real driver supports only the _v2 form of this call");
}

}  // namespace

OrError<Work> batch_of(Request& request, std::span<const CUstreamBatchMemOpParams> operations) {
  if (operations.size() > kMostInBatch) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  std::vector<Work> parts;
  for (const CUstreamBatchMemOpParams& operation : operations) {
    auto part = work_for(request, operation);
    if (!part) return part;
    parts.push_back(std::move(*part));
  }
  const auto once = [](std::size_t round) { return round == 0 ? std::optional{round} : std::nullopt; };
  return Compound{std::make_shared<const Script>(
      Script{{std::move(parts)}, once, {operations.begin(), operations.end()}})};
}

void bind_value_calls(Bindings& bindings) {
  bindings.bind<wait_for_value<cuuint32_t>, Entry::cuStreamWaitValue32_v2>();
  bindings.bind<wait_for_value<cuuint64_t>, Entry::cuStreamWaitValue64_v2>();
  bindings.bind<write_one_value<cuuint32_t>, Entry::cuStreamWriteValue32_v2>();
  bindings.bind<write_one_value<cuuint64_t>, Entry::cuStreamWriteValue64_v2>();
  bindings.bind<queue_batch, Entry::cuStreamBatchMemOp_v2>();
  bindings
      .bind<refuse_first_form<CUstream, CUdeviceptr, cuuint64_t, unsigned>, Entry::cuStreamWaitValue32_v1,
            Entry::cuStreamWaitValue64_v1, Entry::cuStreamWriteValue32_v1, Entry::cuStreamWriteValue64_v1>();
  bindings.bind<refuse_first_form<CUstream, unsigned, CUstreamBatchMemOpParams*, unsigned>,
                Entry::cuStreamBatchMemOp_v1>();
}

}  // namespace misfire::fake
