#include "harness/report/check/data_set_views.h"

#include "harness/report/evidence.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

std::string_view party_name(PartyVerdict verdict) {
  constexpr std::array<std::string_view, 3> kNames{"right", "unknown", "wrong"};
  return kNames.at(static_cast<size_t>(verdict));
}

std::string_view who_is_wrong(PartyVerdict exporter, PartyVerdict backend) {
  using enum PartyVerdict;
  if (exporter == kWrong) return backend == kWrong ? "both" : "exporter";
  if (backend == kWrong) return "backend";
  return exporter == kRight && backend == kRight ? "neither" : "unknown";
}

std::string top_class_line(const std::optional<TopClassCount>& count, std::string_view other) {
  if (!count) return "";
  // Rounding down keeps one miss in many from reading as 100%.
  const int64_t tenths = 1000 * count->agreeing / count->rows;
  return printable_line(fmt::format(
      "The top class of '{}' (axis {}) agrees with the {}'s in {} of {} ({}.{}%).", count->output,
      count->axis, other, count->agreeing, count->rows, tenths / 10, tenths % 10));
}

Json top_class_json(const std::optional<TopClassCount>& count) {
  if (!count) return {};
  return {{"output", count->output},
          {"axis", count->axis},
          {"agreeing", count->agreeing},
          {"total", count->rows}};
}

std::string ran_text(const DataSetResults& results, std::string_view other) {
  std::string text = results.ran == results.count
                         ? fmt::format("Data sets: all {} ran", results.count)
                         : fmt::format("Data sets: {} of {} ran", results.ran, results.count);
  if (!results.failed_on.empty()) {
    text = fmt::format("Data sets: {}. The target fails on {}, and was stopped there",
                       results.count, results.failed_on);
  } else if (results.is_out_of_time) {
    text += " before half of --time was over";
  }
  if (results.compared == 0) return text + ".";
  return fmt::format("{}. The outputs of {} of {} are within {} of the {}'s.", text, results.close,
                     results.compared, results.is_quantized ? "quantisation noise" : "rounding",
                     other);
}

std::string exporter_text(const ExporterCheck& exporter, int64_t data_sets) {
  const std::string_view runner = exporter.uses_host ? "host" : "reference";
  std::string text;
  if (exporter.verdict == PartyVerdict::kRight) {
    Strings titles;
    for (const std::string& title : exporter.outputs) titles.push_back("'" + title + "'");
    return printable_line(
        fmt::format("The exporter is right: the {} gets the expected {} from your file{}.", runner,
                    list_text(titles),
                    !exporter.worst         ? ""
                    : exporter.is_quantized ? ", to within quantisation noise"
                                            : ", to within rounding"));
  }
  if (exporter.verdict == PartyVerdict::kWrong) {
    text = fmt::format(
        "The exporter is wrong: the reference does not get the expected outputs from your "
        "file{}.\n",
        data_sets > 1 ? fmt::format(", on {} of {} data sets", exporter.wrong_data_sets, data_sets)
                      : "");
  } else {
    text = "The exporter may be right or wrong.\n";
  }
  if (const auto& worst = exporter.worst) {
    text += printable_line(fmt::format(
        "  {}'{}' differs from the expected output {}.",
        worst->data_set.empty() ? "" : "On " + worst->data_set + ", ", worst->output, worst->text));
    if (worst->index)
      text += printable_line(fmt::format("  At {} the file gives {}, and the framework gave {}.",
                                         to_text(*worst->index), element_text(worst->of_file, 0),
                                         element_text(worst->of_framework, 0)));
  }
  if (exporter.verdict == PartyVerdict::kUnknown)
    text += printable_line(fmt::format("  It cannot be told, since {}.", exporter.reason));
  return text;
}

Json exporter_difference_json(const std::optional<ExporterCheck::Difference>& worst) {
  if (!worst) return {};
  Json json{{"data_set", worst->data_set.empty() ? Json() : Json(worst->data_set)},
            {"output", worst->output},
            {"relative_rms", worst->relative_rms},
            {"difference", worst->text}};
  if (worst->index) {
    json.update({{"index", *worst->index},
                 {"file", element_text(worst->of_file, 0)},
                 {"framework", element_text(worst->of_framework, 0)}});
  }
  return json;
}

}  // namespace

std::string data_sets_text(const CheckReport& report) {
  if (!report.data_sets || report.data_sets->count < 2) return "";
  const DataSetResults& results = *report.data_sets;
  const std::string_view other = results.uses_host ? "host" : "reference";
  std::string text = printable_line(ran_text(results, other));
  if (const auto& worst = results.worst) {
    text += printable_line(fmt::format("The worst is {}, where '{}' differs {}.", worst->data_set,
                                       worst->output, worst->difference));
  }
  text += top_class_line(results.top_class, other);
  text += top_class_line(results.top_class_of_framework, "framework");
  if (std::ssize(results.chosen) == results.count) return text;
  return text + printable_line(fmt::format("Layers were judged on {}{}: {}.",
                                           results.worst ? "the worst " : "", results.chosen.size(),
                                           join(results.chosen_names, ", ")));
}

std::string parties_text(const CheckReport& report) {
  if (!report.data_sets || !report.data_sets->exporter) return "";
  constexpr std::array<std::string_view, 3> kOfBackend{
      "The backend is right: it computes what your file says.\n",
      "The backend may be right or wrong: not all of the model was verified on it.\n",
      "The backend is wrong: it does not compute what your file says. The findings show where.\n"};
  return exporter_text(*report.data_sets->exporter, report.data_sets->count) +
         std::string(kOfBackend.at(static_cast<size_t>(report.verdict.backend())));
}

Json data_set_fields(const CheckReport& report) {
  Json json = Json::object();
  if (!report.data_sets) return json;
  const DataSetResults& results = *report.data_sets;
  if (results.count > 1) {
    Json& own = json["data_sets"] = {
        {"count", results.count},
        {"ran", results.ran},
        {"compared", results.compared},
        {"close", results.close},
        {"unsettled", results.unsettled},
        {"against", results.uses_host ? "host" : "reference"},
        {"failed_on", results.failed_on.empty() ? Json() : Json(results.failed_on)},
        {"worst", nullptr},
        {"top_class", top_class_json(results.top_class)},
        {"judged", results.chosen_names}};
    if (const auto& worst = results.worst) {
      own["worst"] = {{"data_set", worst->data_set},
                      {"output", worst->output},
                      {"relative_rms", worst->relative_rms},
                      {"difference", worst->difference}};
    }
  }
  if (const auto& exporter = results.exporter) {
    const PartyVerdict backend = report.verdict.backend();
    json["expect"] = {{"wrong", who_is_wrong(exporter->verdict, backend)},
                      {"exporter", party_name(exporter->verdict)},
                      {"backend", party_name(backend)},
                      {"against", exporter->uses_host ? "host" : "reference"},
                      {"reason", exporter->reason.empty() ? Json() : Json(exporter->reason)},
                      {"outputs", exporter->outputs},
                      {"wrong_data_sets", exporter->wrong_data_sets},
                      {"worst", exporter_difference_json(exporter->worst)},
                      {"top_class", top_class_json(results.top_class_of_framework)}};
  }
  return json;
}

}  // namespace opdiff
