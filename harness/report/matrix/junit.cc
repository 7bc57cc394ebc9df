#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "harness/report/matrix/matrix.h"
#include "harness/report/text.h"
#include "targets/platform/regex.h"

namespace opdiff {
namespace {

using Element = boost::property_tree::ptree;

// XML has no way to write most control characters, nor U+FFFE and U+FFFF.
std::string xml_safe(const std::string& text) {
  static const Regex forbidden(R"([\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf\xbe|\xef\xbf\xbf)");
  return forbidden.replace_all(text, " ");
}

class Suite {
 public:
  Suite(Element& parent, std::string name)
      : suite_(parent.add("testsuite", "")), name_(std::move(name)) {
    suite_.put("<xmlattr>.name", xml_safe(name_));
    for (const char* count : {"tests", "failures", "errors", "skipped"})
      suite_.put(attribute(count), 0);
  }

  // `mark` is failure, error, skipped or nothing.
  void add(const std::string& op, const std::string& name, const std::string& mark = "",
           const std::string& message = "", const std::string& details = "") {
    Element& test = suite_.add("testcase", "");
    test.put("<xmlattr>.classname", xml_safe(name_ + "." + op));
    test.put("<xmlattr>.name", xml_safe(name));
    count("tests");
    if (mark.empty()) return;
    test.add(mark, xml_safe(details)).put("<xmlattr>.message", xml_safe(message));
    count(mark == "skipped" ? mark : mark + "s");
  }

 private:
  static std::string attribute(const std::string& name) { return "<xmlattr>." + name; }
  void count(const std::string& what) {
    suite_.put(attribute(what), suite_.get<int>(attribute(what)) + 1);
  }

  Element& suite_;
  std::string name_;
};

void add_target(Element& suites, const Json& matrix, size_t column) {
  const Json& target = matrix.at("targets").at(column);
  Suite suite(suites, title_of_column(target));
  for (const std::string kind : {"missing", "unfinished"}) {
    for (const Json& shard : target.at(kind + "_shards")) suite.add("shards", shard, "error", kind);
  }
  if (const int64_t lost = target.at("lost_cases"); lost > 0)
    suite.add("baseline", "what worked still works", "failure", counted(lost, "lost case"));
  for (const Json& finding : matrix.at("findings")) {
    if (finding.at("column") != column) continue;
    const std::string outcome = finding.at("outcome");
    const bool is_known = finding.value("known", false);
    const bool fails = !is_known && outcome_named(outcome) <= Outcome::kImprecise;
    suite.add(finding.at("op"), finding.at("cause"), fails ? "failure" : "skipped",
              (is_known ? "known " : "") + outcome,
              finding.value("case", "") + "\n" + finding.value("evidence", ""));
  }
  for (const Json& row : matrix.at("rows")) {
    const Json& cell = row.at("cells").at(column);
    if (!cell.is_null() && cell.at("state") == "correct")
      suite.add(row.at("op"), row.at("feature"));
    if (!cell.is_null() && cell.at("state") == "accepted")
      suite.add(row.at("op"), row.at("feature"), "skipped", "accepted, and not judged");
  }
}

}  // namespace

std::string matrix_junit(const Json& matrix) {
  Element document;
  Element& suites = document.add("testsuites", "");
  suites.put("<xmlattr>.name", "opdiff");
  for (size_t column = 0; column < matrix.at("targets").size(); ++column)
    add_target(suites, matrix, column);
  std::ostringstream text;
  write_xml(text, document, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return text.str();
}

}  // namespace opdiff
