#include "targets/formats/onnx/tensor_proto.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <utility>

#include "reference_ops/core/error.h"
#include "reference_ops/core/text.h"
#include "targets/formats/packing.h"

namespace opdiff {
namespace {

bool is_below(const Path& file, const Path& folder) {
  return *file.lexically_relative(folder).begin() != "..";
}

// Links are followed first, so that none can lead out of the model's folder. Where the model is a
// link itself, as in the Hugging Face cache, the folder that it leads to counts too.
Path data_file_of(const Path& model, const Path& location) {
  OPDIFF_REQUIRE(!location.empty() && location.is_relative() &&
                     std::find(location.begin(), location.end(), "..") == location.end(),
                 "external data must lie in the model's folder, but its location is '{}'",
                 location.string());
  const Path folder = std::filesystem::absolute(model).parent_path();
  size_of_file(folder / location);
  Path file = std::filesystem::canonical(folder / location);
  OPDIFF_REQUIRE(is_below(file, std::filesystem::canonical(folder)) ||
                     file.parent_path() == std::filesystem::canonical(model).parent_path(),
                 "external data must lie in the model's folder, but '{}' links to {}",
                 location.string(), file.string());
  return file;
}

void read_external_data(onnx::TensorProto& proto, const Path& model) {
  const int64_t needed = external_bytes(proto);
  std::map<std::string, std::string> keys;
  for (const auto& entry : proto.external_data()) keys[entry.key()] = entry.value();
  const Path file = data_file_of(model, keys["location"]);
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

}  // namespace

int64_t external_bytes(const onnx::TensorProto& proto) {
  if (proto.data_location() != onnx::TensorProto::EXTERNAL) return 0;
  return packed_size(info(type_numbered(proto.data_type())),
                     element_count(Shape(proto.dims().begin(), proto.dims().end())));
}

void inline_external_data(onnx::TensorProto& proto, const std::optional<Path>& file) {
  if (proto.data_location() != onnx::TensorProto::EXTERNAL) return;
  within(fmt::format("tensor '{}'", proto.name()), [&] {
    if (!file) fail("it has external data, but no folder to read that from");
    read_external_data(proto, *file);
  });
}

Tensor from_proto(onnx::TensorProto& proto, const std::optional<Path>& file) {
  inline_external_data(proto, file);
  return within(fmt::format("tensor '{}'", proto.name()), [&] {
    const TypeInfo& type = info(type_numbered(proto.data_type()));
    const Shape shape(proto.dims().begin(), proto.dims().end());
    if (proto.has_raw_data()) return unpack(type, shape, proto.raw_data());
    if (type.bits != 6) return unpack(type, shape, typed_field_bytes(proto, type));
    // Unlike the narrower types, these take an entry each.
    Tensor tensor = Tensor::from_bytes(type.type, shape, typed_field_bytes(proto, type));
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_bits(i, tensor.bits_at(i));
    return tensor;
  });
}

Tensor take_from_proto(onnx::TensorProto& proto, const std::optional<Path>& file) {
  inline_external_data(proto, file);
  std::optional<Tensor> taken;
  within(fmt::format("tensor '{}'", proto.name()), [&] {
    const TypeInfo& type = info(type_numbered(proto.data_type()));
    if (proto.has_raw_data() && type.bits >= 8)
      taken = unpack(type, Shape(proto.dims().begin(), proto.dims().end()),
                     std::exchange(*proto.mutable_raw_data(), {}));
  });
  return taken ? *taken : from_proto(proto, file);
}

Tensor from_proto(onnx::SparseTensorProto& proto, const std::optional<Path>& file) {
  const Tensor values = from_proto(*proto.mutable_values(), file);
  const Ints indices = from_proto(*proto.mutable_indices(), file).ints();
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

Tensor read_tensor_proto(std::string_view bytes, const std::optional<Path>& file) {
  onnx::TensorProto proto;
  OPDIFF_REQUIRE(
      proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && proto.has_data_type(),
      "it is not an ONNX tensor");
  return from_proto(proto, file);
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
