#include "targets/onnx/tensor_proto.h"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "reference_ops/core/error.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

int64_t packed_size(const TypeInfo& type, int64_t elements) {
  return (elements * type.bits + 7) / 8;
}

// Links are followed first, so that none can lead out of the folder.
Path file_inside(const Path& folder, const Path& location) {
  OPDIFF_REQUIRE(!location.empty() && location.is_relative() &&
                     std::find(location.begin(), location.end(), "..") == location.end(),
                 "external data must lie in the model's folder, but its location is '{}'",
                 location.string());
  size_of_file(folder / location);
  const Path root = std::filesystem::canonical(folder);
  Path file = std::filesystem::canonical(folder / location);
  OPDIFF_REQUIRE(*file.lexically_relative(root).begin() != "..",
                 "external data must lie in the model's folder, but '{}' links to {}",
                 location.string(), file.string());
  return file;
}

void inline_external_data(onnx::TensorProto& proto, const Path& folder, int64_t needed) {
  std::map<std::string, std::string> keys;
  for (const auto& entry : proto.external_data()) keys[entry.key()] = entry.value();
  const Path file = file_inside(folder, keys["location"]);
  const auto size = static_cast<int64_t>(size_of_file(file));
  const int64_t offset = keys.contains("offset") ? parse_int(keys["offset"]) : 0;
  OPDIFF_REQUIRE(offset >= 0 && offset <= size && needed <= size - offset,
                 "it needs {} bytes from offset {} of {}, which has {} bytes", needed, offset,
                 keys["location"], size);
  const int64_t length = keys.contains("length") ? parse_int(keys["length"]) : needed;
  OPDIFF_REQUIRE(length == needed, "it needs {} bytes, but its external length is {}", needed,
                 length);
  proto.set_raw_data(read_file_part(file, offset, length));
  proto.clear_external_data();
  proto.clear_data_location();
}

// The low `width` bytes of each entry.
template <class Field>
std::string low_bytes(const Field& field, size_t width) {
  std::string bytes;
  for (const auto& entry : field) bytes.append(reinterpret_cast<const char*>(&entry), width);
  return bytes;
}

std::string typed_field_bytes(const onnx::TensorProto& proto, const TypeInfo& type) {
  using enum ElementType;
  switch (type.type) {
    case kFloat32:
    case kComplex64:
      return low_bytes(proto.float_data(), sizeof(float));
    case kFloat64:
    case kComplex128:
      return low_bytes(proto.double_data(), sizeof(double));
    case kInt64:
      return low_bytes(proto.int64_data(), type.bytes());
    case kUint32:
    case kUint64:
      return low_bytes(proto.uint64_data(), type.bytes());
    default:
      return low_bytes(proto.int32_data(), type.bytes());
  }
}

Tensor unpack(const TypeInfo& type, const Shape& shape, std::string bytes) {
  if (type.bits >= 8) return Tensor::from_bytes(type.type, shape, std::move(bytes));
  const int64_t needed = packed_size(type, element_count(shape));
  OPDIFF_REQUIRE(std::ssize(bytes) == needed, "{}{} needs {} bytes, but has {}", type.name,
                 to_text(shape), needed, bytes.size());
  Tensor tensor(type.type, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    tensor.set_bits(i, static_cast<uint8_t>(bytes[i * type.bits / 8]) >> (i * type.bits % 8));
  }
  return tensor;
}

std::string pack(const Tensor& tensor) {
  const int bits = tensor.type_info().bits;
  if (bits >= 8) return std::string(tensor.bytes());
  std::string bytes(packed_size(tensor.type_info(), tensor.size()), '\0');
  for (int64_t i = 0; i < tensor.size(); ++i) {
    char& byte = bytes[i * bits / 8];
    byte = static_cast<char>(byte | (tensor.bits_at(i) << (i * bits % 8)));
  }
  return bytes;
}

}  // namespace

Tensor from_proto(onnx::TensorProto& proto, const std::optional<Path>& folder) {
  return within(fmt::format("tensor '{}'", proto.name()), [&] {
    const TypeInfo& type = info(type_numbered(proto.data_type()));
    const Shape shape(proto.dims().begin(), proto.dims().end());
    if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
      if (!folder) fail("it has external data, but no folder to read that from");
      inline_external_data(proto, *folder, packed_size(type, element_count(shape)));
    }
    return unpack(type, shape,
                  proto.has_raw_data() ? proto.raw_data() : typed_field_bytes(proto, type));
  });
}

Tensor from_proto(onnx::SparseTensorProto& proto, const std::optional<Path>& folder) {
  const Tensor values = from_proto(*proto.mutable_values(), folder);
  const Ints indices = from_proto(*proto.mutable_indices(), folder).ints();
  Tensor dense(values.type(), Shape(proto.dims().begin(), proto.dims().end()));
  // An index is one flat position, or one coordinate for each axis.
  const Shape extents = std::ssize(indices) == values.size() ? Shape{dense.size()} : dense.shape();
  OPDIFF_REQUIRE(indices.size() == values.size() * extents.size(),
                 "a sparse tensor of shape {} has {} values, but {} indices",
                 to_text(dense.shape()), values.size(), indices.size());
  auto index = indices.begin();
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t extent : extents) {
      OPDIFF_REQUIRE(*index >= 0 && *index < extent,
                     "a sparse index must lie in [0, {}), but is {}", extent, *index);
      position = position * extent + *index++;
    }
    std::ranges::copy(values.element_bytes(i),
                      dense.writable_bytes() + position * dense.type_info().bytes());
  }
  return dense;
}

void to_proto(const Tensor& tensor, std::string_view name, onnx::TensorProto& proto) {
  proto.set_name(std::string(name));
  proto.set_data_type(static_cast<int>(tensor.type()));
  proto.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  proto.set_raw_data(pack(tensor));
}

Tensor read_tensor_proto(std::string_view bytes, const std::optional<Path>& folder) {
  onnx::TensorProto proto;
  OPDIFF_REQUIRE(
      proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && proto.has_data_type(),
      "it is not an ONNX tensor");
  return from_proto(proto, folder);
}

std::string name_in_tensor_proto(std::string_view bytes) {
  onnx::TensorProto proto;
  return proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ? proto.name() : "";
}

std::string write_tensor_proto(const Tensor& tensor, std::string_view name) {
  onnx::TensorProto proto;
  to_proto(tensor, name, proto);
  return proto.SerializeAsString();
}

}  // namespace opdiff
