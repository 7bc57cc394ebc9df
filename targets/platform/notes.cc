#include "targets/platform/notes.h"

namespace opdiff {
namespace {

std::function<void(const std::string&)> note_handler;

}  // namespace

void set_note_handler(std::function<void(const std::string&)> handler) {
  note_handler = std::move(handler);
}

void send_note(const std::string& line) {
  if (note_handler) note_handler(line);
}

}  // namespace opdiff
