#include "fuzz/entry/entry.h"
#include "targets/worker/message.h"

void opdiff::fuzz_one(std::string_view bytes) {
  const Message message = decode(bytes);
  const Message again = decode(encode(message).substr(sizeof(uint32_t)));
  expect(again.text == message.text && again.tensors == message.tensors,
         "a sent message reads as another");
}
