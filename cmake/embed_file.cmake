# cmake -DNAMESPACE=name -DNAME=function -DINPUT=file -DOUTPUT=source.cpp -P embed_file.cmake
file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE "${OUTPUT}" "#include <cstddef>
#include <span>
namespace ${NAMESPACE} {
std::span<const std::byte> ${NAME}() {
  alignas(16) static const unsigned char kBytes[] = {${bytes}};
  return std::as_bytes(std::span{kBytes});
}
}
")
