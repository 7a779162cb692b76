#include "structures.h"

#include <cstring>
#include <type_traits>

namespace misfire {
namespace {

using Fields = std::vector<TraceField>;

/// Copies the bytes, since a program may have put anything in an enumeration.
template <class T>
TraceField field(std::string_view name, const T& value, Parameter::Kind kind = Parameter::Kind::natural) {
  TraceField result{name, std::is_pointer_v<T> ? Parameter::Kind::pointer : kind};
  std::memcpy(&result.bits, &value, sizeof(T));
  return result;
}

#define MISFIRE_FIELD(name) field(#name, structure.name)

/// The driver reads only the place that the memory type picks, so the others may be unset.
void add_side(Fields& fields, TraceField type, TraceField host, TraceField device, TraceField array) {
  device.kind = Parameter::Kind::address;
  fields.push_back(type);
  fields.push_back(type.bits == CU_MEMORYTYPE_HOST    ? host
                   : type.bits == CU_MEMORYTYPE_ARRAY ? array
                                                      : device);
}

template <class Copy>
Fields copy_fields(const Copy& structure) {
  Fields fields;
  add_side(fields, MISFIRE_FIELD(srcMemoryType), MISFIRE_FIELD(srcHost), MISFIRE_FIELD(srcDevice),
           MISFIRE_FIELD(srcArray));
  add_side(fields, MISFIRE_FIELD(dstMemoryType), MISFIRE_FIELD(dstHost), MISFIRE_FIELD(dstDevice),
           MISFIRE_FIELD(dstArray));
  fields.insert(fields.end(), {MISFIRE_FIELD(srcXInBytes), MISFIRE_FIELD(srcY), MISFIRE_FIELD(srcPitch),
                               MISFIRE_FIELD(dstXInBytes), MISFIRE_FIELD(dstY), MISFIRE_FIELD(dstPitch),
                               MISFIRE_FIELD(WidthInBytes), MISFIRE_FIELD(Height)});
  if constexpr (requires { structure.Depth; }) {
    fields.insert(fields.end(), {MISFIRE_FIELD(Depth), MISFIRE_FIELD(srcZ), MISFIRE_FIELD(srcHeight),
                                 MISFIRE_FIELD(dstZ), MISFIRE_FIELD(dstHeight)});
  }
  return fields;
}

template <class Descriptor>
Fields array_fields(const Descriptor& structure) {
  Fields fields{MISFIRE_FIELD(Format), MISFIRE_FIELD(NumChannels), MISFIRE_FIELD(Width),
                MISFIRE_FIELD(Height)};
  if constexpr (requires { structure.Depth; }) {
    fields.insert(fields.end(), {MISFIRE_FIELD(Depth), MISFIRE_FIELD(Flags)});
  }
  return fields;
}

Fields launch_fields(const CUlaunchConfig& structure) {
  return {MISFIRE_FIELD(gridDimX),       MISFIRE_FIELD(gridDimY),  MISFIRE_FIELD(gridDimZ),
          MISFIRE_FIELD(blockDimX),      MISFIRE_FIELD(blockDimY), MISFIRE_FIELD(blockDimZ),
          MISFIRE_FIELD(sharedMemBytes), MISFIRE_FIELD(hStream),   MISFIRE_FIELD(numAttrs)};
}

/// As the Runtime API's dim3, whose header this part does without.
struct Dimensions {
  unsigned x, y, z;
};

Fields dimension_fields(const Dimensions& structure) {
  return {MISFIRE_FIELD(x), MISFIRE_FIELD(y), MISFIRE_FIELD(z)};
}

#undef MISFIRE_FIELD

template <class T>
const T& viewed_as(const void* structure) {
  return *static_cast<const T*>(structure);
}

}  // namespace

std::vector<TraceField> fields_of(std::string_view type, const void* structure) {
  if (structure == nullptr) return {};
  if (type == "const CUDA_MEMCPY2D*") return copy_fields(viewed_as<CUDA_MEMCPY2D>(structure));
  if (type == "const CUDA_MEMCPY3D*") return copy_fields(viewed_as<CUDA_MEMCPY3D>(structure));
  if (type == "const CUDA_MEMCPY3D_PEER*") return copy_fields(viewed_as<CUDA_MEMCPY3D_PEER>(structure));
  if (type == "const CUDA_ARRAY_DESCRIPTOR*")
    return array_fields(viewed_as<CUDA_ARRAY_DESCRIPTOR>(structure));
  if (type == "const CUDA_ARRAY3D_DESCRIPTOR*")
    return array_fields(viewed_as<CUDA_ARRAY3D_DESCRIPTOR>(structure));
  if (type == "dim3") return dimension_fields(viewed_as<Dimensions>(structure));
  if (type == "const CUlaunchConfig*") return launch_fields(viewed_as<CUlaunchConfig>(structure));
  return {};
}

}  // namespace misfire
