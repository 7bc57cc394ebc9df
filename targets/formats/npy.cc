#include "targets/formats/npy.h"

#include <algorithm>
#include <cstring>
#include <regex>

#include "reference_ops/core/text.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderBytes = 1024;  // enough for the highest rank
constexpr size_t kAlignment = 64;

std::string type_code(const TypeInfo& type) {
  constexpr std::string_view kLetterOfKind = "fiubc";
  const char letter = numpy_has(type.type) ? kLetterOfKind[static_cast<int>(type.kind)] : 'V';
  return fmt::format("{}{}", letter, type.bytes());
}

const TypeInfo& type_with_code(const std::string& code, std::optional<ElementType> opaque_type) {
  // ml_dtypes saves float8e5m2 as a one-byte float.
  if (opaque_type && type_code(info(*opaque_type)) == (code == "f1" ? "V1" : code)) {
    return info(*opaque_type);
  }
  for (const TypeInfo& type : all_types()) {
    if (numpy_has(type.type) && type_code(type) == code) return type;
  }
  fail("NumPy type '{}' is not supported here", code);
}

std::string field(const std::string& header, const std::string& name, const std::string& pattern) {
  std::smatch match;
  OPDIFF_REQUIRE(std::regex_search(header, match, std::regex("'" + name + "': *" + pattern)),
                 "the .npy header has no usable '{}'", name);
  return match[1];
}

// Leaves the data in `bytes`.
std::string take_header(std::string_view& bytes) {
  OPDIFF_REQUIRE(bytes.starts_with(kMagic) && bytes.size() >= 12, "it is not a .npy file");
  const size_t length_bytes = bytes[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 8, length_bytes);
  bytes.remove_prefix(8 + length_bytes);
  OPDIFF_REQUIRE(length <= std::min(bytes.size(), kMaxHeaderBytes),
                 "the .npy header of {} bytes is cut short, or past the limit of {}", length,
                 kMaxHeaderBytes);
  std::string header(bytes.substr(0, length));
  bytes.remove_prefix(length);
  return header;
}

}  // namespace

bool numpy_has(ElementType type) { return type < ElementType::kBfloat16; }

Tensor read_npy(std::string_view bytes, std::optional<ElementType> opaque_type) {
  const std::string header = take_header(bytes);
  const std::string description = field(header, "descr", "'([<>|=][^']+)'");
  const TypeInfo& type = type_with_code(description.substr(1), opaque_type);
  Shape shape;
  for (const std::string& length : split(field(header, "shape", R"(\(([0-9, ]*)\))"), ',')) {
    const std::string digits = trimmed(length);
    if (!digits.empty()) shape.push_back(parse_int(digits));
  }
  const bool column_major = field(header, "fortran_order", "(True|False)") == "True";
  if (column_major) std::ranges::reverse(shape);
  Tensor tensor = Tensor::from_bytes(type.type, shape, std::string(bytes));
  if (description[0] == '>') {
    const size_t word = type.bytes() / (type.kind == TypeKind::kComplex ? 2 : 1);
    char* data = tensor.writable_bytes();
    for (size_t at = 0; at < bytes.size(); at += word) std::reverse(data + at, data + at + word);
  }
  for (int64_t i = 0; type.bits < 8 && i < tensor.size(); ++i)
    tensor.set_bits(i, tensor.bits_at(i));
  return column_major ? transpose(tensor, reversed_axes(tensor.rank())) : tensor;
}

std::string write_npy(const Tensor& tensor) {
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   type_code(tensor.type_info()), join(tensor.shape(), ", "),
                                   tensor.rank() == 1 ? "," : "");
  const size_t prefix = kMagic.size() + 4;
  header.append(kAlignment - 1 - (prefix + header.size()) % kAlignment, ' ').push_back('\n');
  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return file.append(header).append(tensor.bytes());
}

}  // namespace opdiff
