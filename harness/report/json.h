#pragma once

#include "harness/findings/store/records.h"
#include "harness/report/run_report.h"

// The JSON that several views share; docs/formats.md describes each field. The JSON library is slow
// to compile, so only files below report/ include this.
namespace opdiff {

struct CheckReport;
struct ModelVerdict;
struct Series;

// Puts the name and version of a format in front of its fields.
Json json_document(std::string_view format, int version, const Json& fields);

Json counts_json(const Counts& counts);
// The fields `target`, `backend_version` and `basis`.
Json target_fields(const TargetReport& target);
// What a store keeps about a target.
Json about_json(const TargetReport& target);
// The cases that worked in the baseline's run, and do not now.
Json losses_json(const Results& results);
// The fields of a finding that depend on all of its diagnoses.
Json group_fields(const Finding& finding);

Json finding_json(const Finding& finding, const TargetReport& target, const RunReport& run);
// A card is a finding together with its wrong values, its picture and its bug report.
Json card_json(const Finding& finding, const TargetReport& target, const RunReport& run);
Json run_json(const RunReport& run);

// The fields `verdict` and `coverage`.
Json verdict_fields(const ModelVerdict& verdict);
Json check_json(const CheckReport& report);
Json series_json(const Series& series);

}  // namespace opdiff
