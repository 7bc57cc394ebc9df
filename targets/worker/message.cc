#include "targets/worker/message.h"

#include <wire_generated.h>

namespace opdiff {
namespace {

auto byte_vector(flatbuffers::FlatBufferBuilder& builder, std::string_view bytes) {
  return builder.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

std::string to_string(const flatbuffers::Vector<uint8_t>* bytes) {
  return bytes ? std::string(reinterpret_cast<const char*>(bytes->data()), bytes->size()) : "";
}

Tensor to_tensor(const wire::Array& array) {
  Shape shape(array.shape() ? array.shape()->size() : 0);
  // Copied as bytes, since the verifier does not check that the entries are aligned.
  for (size_t axis = 0; axis < shape.size(); ++axis)
    std::memcpy(&shape[axis], array.shape()->Data() + axis * sizeof(int64_t), sizeof(int64_t));
  Tensor tensor = Tensor::from_bytes(type_numbered(array.type()), shape, to_string(array.data()));
  // The spare bits of a narrow element mean nothing.
  for (int64_t i = 0; tensor.type_info().bits < 8 && i < tensor.size(); ++i) {
    tensor.set_bits(i, tensor.bits_at(i));
  }
  return tensor;
}

}  // namespace

std::string encode(const Message& message) {
  std::string bytes;
  encode(message, message.model, [&](std::string_view part) { bytes += part; });
  return bytes;
}

void encode(const Message& message, std::string_view model,
            const std::function<void(std::string_view)>& take) {
  size_t payload = model.size();
  for (const Tensor& tensor : message.tensors) payload += tensor.bytes().size();
  constexpr size_t kMaxPayload = 2'000'000'000;
  OPDIFF_REQUIRE(payload <= kMaxPayload, "a worker takes at most {} bytes at once, but this is {}",
                 kMaxPayload, payload);
  flatbuffers::FlatBufferBuilder builder(payload + 256 * (message.tensors.size() + 4));
  std::vector<flatbuffers::Offset<wire::Array>> arrays;
  for (size_t k = 0; k < message.tensors.size(); ++k) {
    const Tensor& tensor = message.tensors[k];
    arrays.push_back(wire::CreateArray(
        builder, builder.CreateString(message.names.at(k)), static_cast<int>(tensor.type()),
        builder.CreateVector(tensor.shape()), byte_vector(builder, tensor.bytes())));
  }
  wire::FinishEnvelopeBuffer(
      builder, wire::CreateEnvelope(builder, static_cast<wire::Kind>(message.kind),
                                    byte_vector(builder, message.text), byte_vector(builder, model),
                                    builder.CreateVector(arrays)));
  builder.PushElement<uint32_t>(builder.GetSize());
  take({reinterpret_cast<const char*>(builder.GetCurrentBufferPointer()), builder.GetSize()});
}

Message decode(std::string_view bytes) {
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  OPDIFF_REQUIRE(wire::VerifyEnvelopeBuffer(verifier), "it is not a worker's message");
  const wire::Envelope& envelope = *wire::GetEnvelope(bytes.data());
  OPDIFF_REQUIRE(envelope.kind() >= wire::Kind::MIN && envelope.kind() <= wire::Kind::MAX,
                 "unknown kind of message {}", static_cast<int>(envelope.kind()));
  Message message{static_cast<Message::Kind>(envelope.kind()), to_string(envelope.text()),
                  to_string(envelope.model())};
  if (!envelope.tensors()) return message;
  for (const wire::Array* array : *envelope.tensors()) {
    message.names.push_back(flatbuffers::GetString(array->name()));
    message.tensors.push_back(to_tensor(*array));
  }
  return message;
}

}  // namespace opdiff
