// Copies. One of no bytes succeeds before anything is checked.
#include "bind.h"
#include "channel_format.h"
#include "contexts.h"
#include "copy_description.h"

#include <algorithm>

namespace misfire::cudart {
namespace {

bool is_capturing(const Driver& driver, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver.cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
         status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

void run_linear(Request& request, const Copy& copy, Queue queue) {
  const Driver& driver = request.driver;
  const CUdeviceptr to = address_of(copy.to.place);
  const CUdeviceptr from = address_of(copy.from.place);
  const std::size_t bytes = copy.extent.width;
  const bool to_device = copy.to.type == CU_MEMORYTYPE_DEVICE;
  const bool from_device = copy.from.type == CU_MEMORYTYPE_DEVICE;
  if (to_device && from_device) {
    check(queue ? driver.cuMemcpyDtoDAsync(to, from, bytes, *queue) : driver.cuMemcpyDtoD(to, from, bytes));
  } else if (to_device) {
    check(queue ? driver.cuMemcpyHtoDAsync(to, copy.from.place, bytes, *queue)
                : driver.cuMemcpyHtoD(to, copy.from.place, bytes));
  } else if (from_device) {
    void* host = const_cast<void*>(copy.to.place);
    check(queue ? driver.cuMemcpyDtoHAsync(host, from, bytes, *queue)
                : driver.cuMemcpyDtoH(host, from, bytes));
  } else if (copy.to.type == CU_MEMORYTYPE_HOST && queue && is_capturing(driver, *queue)) {
    // The node has to remember that both ends are the host's.
    const auto description = copy.as<CUDA_MEMCPY3D>();
    check(driver.cuMemcpy3DAsync(&description, *queue));
  } else {
    check(queue ? driver.cuMemcpyAsync(to, from, bytes, *queue) : driver.cuMemcpy(to, from, bytes));
  }
}

void copy_linear(Request& request, void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                 Queue queue) {
  if (bytes != 0) run_linear(request, Copy::linear(request, to, from, bytes, kind), queue);
}

void copy_to_symbol(Request& request, const void* symbol, const void* from, std::size_t bytes,
                    std::size_t offset, cudaMemcpyKind kind, Queue queue) {
  if (bytes != 0) run_linear(request, Copy::to_symbol(request, symbol, from, bytes, offset, kind), queue);
}

void copy_from_symbol(Request& request, void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                      cudaMemcpyKind kind, Queue queue) {
  if (bytes != 0) run_linear(request, Copy::from_symbol(request, to, symbol, bytes, offset, kind), queue);
}

void copy_between_peers(Request& request, void* to, int to_device, const void* from, int from_device,
                        std::size_t bytes, Queue queue) {
  if (bytes == 0) return;
  CUcontext target = primary_context(request, to_device);
  CUcontext source = primary_context(request, from_device);
  check(queue ? request.driver.cuMemcpyPeerAsync(address_of(to), target, address_of(from), source, bytes,
                                                 *queue)
              : request.driver.cuMemcpyPeer(address_of(to), target, address_of(from), source, bytes));
}

/// Gives each end that is no array the type that the kind says.
Copy directed(Copy copy, cudaMemcpyKind kind) {
  const Direction direction{kind};
  for (const auto& [end, type] : {std::pair{&copy.to, direction.to}, std::pair{&copy.from, direction.from}}) {
    if (end->type == CU_MEMORYTYPE_ARRAY) {
      require_on_device(type);
      require(end->place != nullptr, cudaErrorInvalidResourceHandle);
    } else {
      end->type = type;
    }
  }
  return copy;
}

void run_2d(Request& request, const Copy& copy, cudaMemcpyKind kind, Queue queue) {
  if (is_empty(copy.extent)) return;
  for (const CopyEnd& end : {copy.to, copy.from})
    require(end.type == CU_MEMORYTYPE_ARRAY || copy.extent.height == 1 || copy.extent.width <= end.pitch,
            cudaErrorInvalidPitchValue);
  const auto description = directed(copy, kind).as<CUDA_MEMCPY2D>();
  check(queue ? request.driver.cuMemcpy2DAsync(&description, *queue)
              : request.driver.cuMemcpy2DUnaligned(&description));
}

CopyEnd pitched(const void* pointer, std::size_t pitch) { return {.place = pointer, .pitch = pitch}; }

void copy_2d(Request& request, void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
             std::size_t width, std::size_t height, cudaMemcpyKind kind, Queue queue) {
  run_2d(request, {pitched(to, to_pitch), pitched(from, from_pitch), {width, height, 1}}, kind, queue);
}

void copy_2d_to_array(Request& request, cudaArray_t to, std::size_t x, std::size_t y, const void* from,
                      std::size_t pitch, std::size_t width, std::size_t height, cudaMemcpyKind kind,
                      Queue queue) {
  run_2d(request, {CopyEnd::in_array(to, {x, y}), pitched(from, pitch), {width, height, 1}}, kind, queue);
}

void copy_2d_from_array(Request& request, void* to, std::size_t pitch, cudaArray_const_t from, std::size_t x,
                        std::size_t y, std::size_t width, std::size_t height, cudaMemcpyKind kind,
                        Queue queue) {
  run_2d(request, {pitched(to, pitch), CopyEnd::in_array(from, {x, y}), {width, height, 1}}, kind, queue);
}

void copy_2d_between_arrays(Request& request, cudaArray_t to, std::size_t to_x, std::size_t to_y,
                            cudaArray_const_t from, std::size_t from_x, std::size_t from_y, std::size_t width,
                            std::size_t height, cudaMemcpyKind kind) {
  run_2d(request,
         {CopyEnd::in_array(to, {to_x, to_y}), CopyEnd::in_array(from, {from_x, from_y}), {width, height, 1}},
         kind, {});
}

/// An end of a copy that takes an array's rows as one run of bytes.
class Run {
 public:
  Run(Request& request, const CopyEnd& end, std::size_t bytes) : end_{end} {
    if (end.type != CU_MEMORYTYPE_ARRAY) return;
    const CUDA_ARRAY3D_DESCRIPTOR array = descriptor_of(request, end.array());
    row_ = array.Width * ElementFormat{array.Format, array.NumChannels}.bytes();
    const std::size_t rows = std::max<std::size_t>(array.Height, 1);
    require(end.position.x < row_ && end.position.y < rows &&
            bytes <= (rows - end.position.y) * row_ - end.position.x);
  }

  [[nodiscard]] std::size_t left_in_row() const { return row_ == 0 ? SIZE_MAX : row_ - end_.position.x; }
  [[nodiscard]] bool has_whole_rows_of(std::size_t width) const { return row_ == 0 || width == row_; }

  /// Gives the end for the next piece, and moves past that.
  [[nodiscard]] CopyEnd take(const cudaExtent& piece) {
    CopyEnd end = end_;
    const std::size_t reached = end_.position.x + piece.width * piece.height;
    if (row_ == 0) {
      end.pitch = piece.width;
      end_.place = static_cast<const std::byte*>(end_.place) + reached;
    } else {
      end_.position = {reached % row_, end_.position.y + reached / row_};
    }
    return end;
  }

 private:
  CopyEnd end_;
  /// 0 for a pointer.
  std::size_t row_ = 0;
};

void run_across_rows(Request& request, const CopyEnd& to, const CopyEnd& from, std::size_t bytes,
                     cudaMemcpyKind kind, Queue queue) {
  if (bytes == 0) return;
  const Copy whole = directed({to, from}, kind);
  Run target{request, whole.to, bytes};
  Run source{request, whole.from, bytes};
  while (bytes != 0) {
    const std::size_t width = std::min({bytes, target.left_in_row(), source.left_in_row()});
    const cudaExtent piece{
        width, target.has_whole_rows_of(width) && source.has_whole_rows_of(width) ? bytes / width : 1, 1};
    run_2d(request, {target.take(piece), source.take(piece), piece}, kind, queue);
    bytes -= piece.width * piece.height;
  }
}

void copy_to_array(Request& request, cudaArray_t to, std::size_t x, std::size_t y, const void* from,
                   std::size_t bytes, cudaMemcpyKind kind, Queue queue) {
  run_across_rows(request, CopyEnd::in_array(to, {x, y}), {.place = from}, bytes, kind, queue);
}

void copy_from_array(Request& request, void* to, cudaArray_const_t from, std::size_t x, std::size_t y,
                     std::size_t bytes, cudaMemcpyKind kind, Queue queue) {
  run_across_rows(request, {.place = to}, CopyEnd::in_array(from, {x, y}), bytes, kind, queue);
}

void copy_between_arrays(Request& request, cudaArray_t to, std::size_t to_x, std::size_t to_y,
                         cudaArray_const_t from, std::size_t from_x, std::size_t from_y, std::size_t bytes,
                         cudaMemcpyKind kind) {
  run_across_rows(request, CopyEnd::in_array(to, {to_x, to_y}), CopyEnd::in_array(from, {from_x, from_y}),
                  bytes, kind, {});
}

void copy_3d(Request& request, const cudaMemcpy3DParms* parameters, Queue queue) {
  if (is_empty(given(parameters).extent)) return;
  const auto description = Copy::in_3d(request, parameters).as<CUDA_MEMCPY3D>();
  check(queue ? request.driver.cuMemcpy3DAsync(&description, *queue)
              : request.driver.cuMemcpy3D(&description));
}

void copy_3d_between_peers(Request& request, const cudaMemcpy3DPeerParms* parameters, Queue queue) {
  const cudaMemcpy3DPeerParms& wanted = given(parameters);
  if (is_empty(wanted.extent)) return;
  const cudaMemcpy3DParms plain{wanted.srcArray, wanted.srcPos, wanted.srcPtr, wanted.dstArray,
                                wanted.dstPos,   wanted.dstPtr, wanted.extent, cudaMemcpyDeviceToDevice};
  auto description = Copy::in_3d(request, &plain).as<CUDA_MEMCPY3D_PEER>();
  description.srcContext = primary_context(request, wanted.srcDevice);
  description.dstContext = primary_context(request, wanted.dstDevice);
  check(queue ? request.driver.cuMemcpy3DPeerAsync(&description, *queue)
              : request.driver.cuMemcpy3DPeer(&description));
}

}  // namespace

void bind_copy_calls(Bindings& bindings) {
  using enum RuntimeEntry;
  bindings.bind<copy_linear, Memcpy, MemcpyAsync>();
  bindings.bind<copy_to_symbol, MemcpyToSymbol, MemcpyToSymbolAsync>();
  bindings.bind<copy_from_symbol, MemcpyFromSymbol, MemcpyFromSymbolAsync>();
  bindings.bind<copy_between_peers, MemcpyPeer, MemcpyPeerAsync>();
  bindings.bind<copy_2d, Memcpy2D, Memcpy2DAsync>();
  bindings.bind<copy_2d_to_array, Memcpy2DToArray, Memcpy2DToArrayAsync>();
  bindings.bind<copy_2d_from_array, Memcpy2DFromArray, Memcpy2DFromArrayAsync>();
  bindings.bind<copy_2d_between_arrays, Memcpy2DArrayToArray>();
  bindings.bind<copy_to_array, MemcpyToArray, MemcpyToArrayAsync>();
  bindings.bind<copy_from_array, MemcpyFromArray, MemcpyFromArrayAsync>();
  bindings.bind<copy_between_arrays, MemcpyArrayToArray>();
  bindings.bind<copy_3d, Memcpy3D, Memcpy3DAsync>();
  bindings.bind<copy_3d_between_peers, Memcpy3DPeer, Memcpy3DPeerAsync>();
}

}  // namespace misfire::cudart
