#include "reference_ops/core/tensor.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "reference_ops/core/error.h"

namespace opdiff {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Word>
uint64_t load(const char* data, int64_t position) {
  Word word;
  std::memcpy(&word, data + position * sizeof word, sizeof word);
  return word;
}

template <class Word>
void store(char* data, int64_t position, uint64_t bits) {
  const auto word = static_cast<Word>(bits);
  std::memcpy(data + position * sizeof word, &word, sizeof word);
}

// Small ones take one allocation. Large ones begin on a line of the cache.
std::shared_ptr<char> allocate(int64_t bytes) {
  struct alignas(8) Small {
    std::array<char, 64> bytes;
  };
  if (bytes <= static_cast<int64_t>(sizeof(Small))) {
    const auto small = std::make_shared<Small>();
    return {small, small->bytes.data()};
  }
  constexpr uintptr_t kLine = 64;
  const std::shared_ptr<void> block(operator new(bytes + kLine),
                                    [](void* start) { operator delete(start); });
  const auto aligned = [&](uintptr_t step) {
    return static_cast<char*>(block.get()) +
           (-reinterpret_cast<uintptr_t>(block.get()) & (step - 1));
  };
  // Faulting in small pages would take twice as long as a copy into them.
  constexpr int64_t kHugePage = 2 << 20;
  if (bytes >= 2 * kHugePage) madvise(aligned(kHugePage), bytes - kHugePage, MADV_HUGEPAGE);
  return {block, aligned(kLine)};
}

uint64_t encode(const TypeInfo& type, double value) {
  if (type.is_float()) return type.format.encode(value);
  const double whole = type.round(value);
  // A double cannot hold the top of a 64-bit range, and rounds it up.
  if (whole >= static_cast<double>(type.highest())) return type.highest();
  return whole < 0 ? static_cast<int64_t>(whole) : static_cast<uint64_t>(whole);
}

}  // namespace

Tensor::Tensor(ElementType type, Shape shape) : Tensor(unwritten(type, std::move(shape))) {
  std::memset(bytes_.get(), 0, bytes().size());
}

Tensor Tensor::unwritten(ElementType type, Shape shape) {
  const int64_t size = element_count(shape);
  return {type, std::move(shape), size, allocate(size * info(type).bytes())};
}

Tensor Tensor::scratch(ElementType type, int64_t elements) {
  return {type, {elements}, elements, allocate(elements * info(type).bytes())};
}

Tensor Tensor::placeholder(ElementType type, Shape shape) {
  const int64_t size = element_count(shape);
  return {type, std::move(shape), size, size == 0 ? allocate(0) : nullptr};
}

void Tensor::fail_without_elements() const {
  fail("the elements of a tensor, {}, are needed, but only its shape is known", describe());
}

Tensor Tensor::from_bytes(ElementType type, Shape shape, std::string bytes) {
  const int64_t needed = element_count(shape) * info(type).bytes();
  OPDIFF_REQUIRE(std::ssize(bytes) == needed, "{}{} needs {} bytes, but has {}", name_of(type),
                 to_text(shape), needed, bytes.size());
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  return {type, std::move(shape), needed / info(type).bytes(), {owner, owner->data()}};
}

Tensor Tensor::from_reals(ElementType type, Shape shape, const std::vector<double>& values) {
  Tensor tensor(type, std::move(shape));
  OPDIFF_REQUIRE(std::ssize(values) == tensor.size(), "{} needs {} values, but has {}",
                 tensor.describe(), tensor.size(), values.size());
  if (type == ElementType::kFloat32) {
    std::ranges::transform(values, tensor.writable_values<float>().begin(), [](double value) {
      return std::isnan(value) ? NAN : static_cast<float>(value);
    });
    return tensor;
  }
  for (int64_t i = 0; i < std::ssize(values); ++i) tensor.set_real(i, values[i]);
  return tensor;
}

Tensor Tensor::from_ints(ElementType type, Shape shape, const Ints& values) {
  Tensor tensor(type, std::move(shape));
  OPDIFF_REQUIRE(std::ssize(values) == tensor.size(), "{} needs {} values, but has {}",
                 tensor.describe(), tensor.size(), values.size());
  for (int64_t i = 0; i < std::ssize(values); ++i) tensor.set_bits(i, values[i]);
  return tensor;
}

Tensor Tensor::list(const Ints& values, ElementType type) {
  return from_ints(type, {std::ssize(values)}, values);
}

std::string_view Tensor::element_bytes(int64_t position) const {
  return bytes().substr(position * info_->bytes(), info_->bytes());
}

std::string Tensor::describe() const { return std::string(info_->name) + to_text(shape_); }

uint64_t Tensor::bits_at(int64_t position) const {
  OPDIFF_REQUIRE(info_->kind != TypeKind::kComplex, "{} is not a real type", info_->name);
  switch (info_->bytes()) {
    case 1:
      return load<uint8_t>(data(), position);
    case 2:
      return load<uint16_t>(data(), position);
    case 4:
      return load<uint32_t>(data(), position);
    default:
      return load<uint64_t>(data(), position);
  }
}

int64_t Tensor::int_at(int64_t position) const {
  OPDIFF_REQUIRE(!info_->is_float(), "{} is not an integer type", info_->name);
  const uint64_t bits = bits_at(position);
  const int unused_bits = info_->kind == TypeKind::kSigned ? 64 - info_->bits : 0;
  return static_cast<int64_t>(bits << unused_bits) >> unused_bits;
}

double Tensor::real_at(int64_t position) const {
  if (type() == ElementType::kFloat32) return values<float>()[position];
  if (info_->is_float()) return info_->format.decode(bits_at(position));
  if (info_->kind == TypeKind::kSigned) return static_cast<double>(int_at(position));
  return static_cast<double>(bits_at(position));
}

Ints Tensor::ints() const {
  Ints values(size());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = int_at(i);
  return values;
}

std::vector<double> Tensor::reals() const {
  std::vector<double> values(size());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = real_at(i);
  return values;
}

char* Tensor::writable_bytes() {
  if (!bytes_) fail_without_elements();
  if (bytes_.use_count() > 1) {
    const std::shared_ptr<char> shared = std::exchange(bytes_, allocate(std::ssize(bytes())));
    std::memcpy(bytes_.get(), shared.get(), bytes().size());
  }
  return bytes_.get();
}

void Tensor::set_bits(int64_t position, uint64_t bits) {
  OPDIFF_REQUIRE(info_->kind != TypeKind::kComplex, "{} is not a real type", info_->name);
  switch (info_->bytes()) {
    case 1:
      return store<uint8_t>(writable_bytes(), position, bits & ((1U << info_->bits) - 1));
    case 2:
      return store<uint16_t>(writable_bytes(), position, bits);
    case 4:
      return store<uint32_t>(writable_bytes(), position, bits);
    default:
      return store<uint64_t>(writable_bytes(), position, bits);
  }
}

void Tensor::set_real(int64_t position, double value) {
  OPDIFF_REQUIRE(info_->kind != TypeKind::kComplex, "{} is not a real type", info_->name);
  set_bits(position, encode(*info_, value));
}

Tensor Tensor::reshaped(Shape shape) const {
  OPDIFF_REQUIRE(element_count(shape) == size(), "shape {} holds {} elements, but {} holds {}",
                 to_text(shape), element_count(shape), to_text(shape_), size());
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

}  // namespace opdiff
