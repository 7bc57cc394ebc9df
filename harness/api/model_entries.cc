#include "harness/api/model_entries.h"

#include "harness/api/inputs.h"
#include "harness/api/model_calls.h"
#include "targets/formats/limits.h"
#include "targets/formats/model_file.h"

namespace opdiff::api {
namespace {

// With several signatures, each argument goes to those that can take it. One that suits none goes
// to the first, whose error says what is wrong.
std::vector<CallOptions> arguments_by_entry(const std::vector<ModelEntry>& entries,
                                            const CallOptions& all) {
  if (entries.size() == 1) return {all};
  std::vector<CallOptions> own(entries.size(), CallOptions{{}, all.calls});
  for (const auto list : {&InputOptions::inputs, &InputOptions::shapes}) {
    for (const std::string& argument : all.*list) {
      bool is_taken = false;
      for (size_t k = 0; k < entries.size(); ++k) {
        CallOptions alone;
        (alone.*list).push_back(argument);
        try {
          model_inputs(entries[k].source->graph(), alone.inputs, alone.shapes);
        } catch (const Error&) {
          continue;
        }
        (own[k].*list).push_back(argument);
        is_taken = true;
      }
      if (!is_taken) (own[0].*list).push_back(argument);
    }
  }
  return own;
}

std::vector<ModelEntry> entries_of(std::unique_ptr<ModelSource> main, const std::string& wanted) {
  const Strings names = main->signatures();
  std::vector<ModelEntry> entries;
  const auto add = [&](std::unique_ptr<ModelSource> source, const std::string& name) {
    check_limits(source->graph());
    const bool is_main = source->graph().origin == 0;
    entries.push_back({std::move(source),
                       is_main ? "" : name,
                       names.size() > 1 ? fmt::format("signature '{}' > ", name) : "",
                       {},
                       {}});
  };
  if (!wanted.empty()) {
    add(main->of_signature(wanted), wanted);
    return entries;
  }
  const ModelSource& file = *main;
  add(std::move(main), names[0]);
  for (const std::string& name : std::span(names).subspan(1)) add(file.of_signature(name), name);
  return entries;
}

void take_data_sets(ModelEntry& entry, const Path& model, const CallOptions& options) {
  entry.data_sets = given_data_sets(entry.source->graph(), model, options);
  if (!entry.data_sets) return;
  const DataSets& sets = entry.data_sets->sets;
  for (size_t set = 0; set < std::min(sets.names.size(), kDataSetsAtOnce); ++set)
    entry.calls.push_back(sets.inputs(set));
  for (const std::string& input : entry.data_sets->generated)
    entry.generated_inputs.push_back(entry.scope + input);
}

}  // namespace

Path model_file_at(const Path& path) {
  std::error_code absent;
  if (!std::filesystem::is_directory(path, absent)) return path;
  const std::optional<Path> file = model_in(path);
  if (!file) fail("the folder {} has no model.onnx or model.tflite", path.string());
  return *file;
}

std::vector<ModelEntry> open_entries(const Path& path, const CallOptions& options) {
  const Path file = model_file_at(path);
  std::unique_ptr<ModelSource> main = open_model(file);
  return within(path.string(), [&] {
    std::vector<ModelEntry> entries = entries_of(std::move(main), options.signature);
    const std::vector<CallOptions> arguments = arguments_by_entry(entries, options);
    // An argument for any signature takes the place of a folder's data sets.
    take_data_sets(entries[0], chooses_calls(options) ? file : path, arguments[0]);
    for (size_t k = 0; k < entries.size(); ++k) {
      ModelEntry& entry = entries[k];
      if (!entry.calls.empty()) continue;
      ModelCalls chosen = chosen_calls(entry.source->graph(), arguments[k]);
      entry.calls = std::move(chosen.calls);
      entry.are_calls_generated = arguments[k].inputs.empty();
      for (const std::string& input : chosen.generated)
        entry.generated_inputs.push_back(entry.scope + input);
    }
    return entries;
  });
}

}  // namespace opdiff::api
