#include "targets/formats/packing.h"

#include "reference_ops/core/error.h"

namespace opdiff {

int64_t packed_size(const TypeInfo& type, int64_t elements) {
  return (elements * type.bits + 7) / 8;
}

Tensor unpack(const TypeInfo& type, const Shape& shape, std::string bytes) {
  if (type.bits >= 8) return Tensor::from_bytes(type.type, shape, std::move(bytes));
  const int64_t needed = packed_size(type, element_count(shape));
  OPDIFF_REQUIRE(std::ssize(bytes) == needed, "{}{} needs {} bytes, but has {}", type.name,
                 to_text(shape), needed, bytes.size());
  Tensor tensor(type.type, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    // A 6-bit element may reach into the next byte. After the last one comes the string's zero.
    const int64_t first = i * type.bits / 8;
    const unsigned pair =
        static_cast<uint8_t>(bytes[first]) | static_cast<uint8_t>(bytes[first + 1]) << 8;
    tensor.set_bits(i, pair >> (i * type.bits % 8));
  }
  return tensor;
}

std::string pack(const Tensor& tensor) {
  const int bits = tensor.type_info().bits;
  if (bits >= 8) return std::string(tensor.bytes());
  std::string bytes(packed_size(tensor.type_info(), tensor.size()) + 1, '\0');
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const uint64_t pair = tensor.bits_at(i) << (i * bits % 8);
    char* first = &bytes[i * bits / 8];
    first[0] = static_cast<char>(first[0] | pair);
    first[1] = static_cast<char>(pair >> 8);
  }
  bytes.pop_back();
  return bytes;
}

}  // namespace opdiff
