#pragma once

#include "targets/platform/regex.h"
#include "targets/setup/backend.h"

namespace opdiff {

// How to drive programs that only take files. docs/writing-a-backend.md describes each field.
struct Recipe {
  static Recipe parse(std::string_view text);

  // Maps the name of a variable to the values that it may have, with | between them.
  using Condition = TextMap;
  struct Arguments {
    Strings words;
    Condition condition;
  };
  struct Pattern {
    std::optional<Failure::Kind> kind;  // absent: a limitation of the recipe
    std::string text;
    Regex regex;
  };
  // A line that a stage must print, where its exit status proves too little.
  struct Expectation {
    Pattern line;  // its kind is that of the line's absence
    Condition condition;
    std::string says;
  };
  struct Stage {
    std::string name;
    std::vector<Arguments> command;
    Condition condition;
    bool on_board;
    std::string makes;
    std::vector<Expectation> expectations{};
  };
  struct List {
    bool of_outputs;
    Strings each;
    std::optional<std::string> between;  // without it, each word is an argument
  };
  enum class Layout { kRaw, kNpy, kJoined };
  struct Files {
    Strings names;  // of an output, the first that exists
    Layout layout;
    bool as_float32;
  };

  Stage identify;
  Regex version_pattern;
  std::vector<Stage> stages;
  std::map<std::string, List, std::less<>> lists;
  TextMap texts;
  std::optional<Files> input;
  std::string echo;
  std::optional<Files> output;  // absent: it only compiles
  bool may_lack_outputs = false;
  std::vector<Pattern> patterns;  // the most severe first
  int64_t lines_after_a_match = 0;
};

}  // namespace opdiff
