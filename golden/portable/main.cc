// Prints digests.txt for the cases.txt on stdin, or with the argument `examples`, a digest of each
// operator's examples. It needs no model format, so that it builds quickly under many compilers,
// and for another machine.
#include <iostream>
#include <iterator>

#include "fuzz/case/line.h"
#include "golden/digest.h"
#include "reference_ops/core/text.h"
#include "reference_ops/schema/examples.h"

namespace opdiff {
namespace {

void print_digests_of_examples() {
  std::map<std::string, Strings> by_operator;
  for (const unsigned seed : {1, 2, 3}) {
    for (const auto& [op_type, graphs] : testing::all_examples(seed)) {
      for (const Graph& graph : graphs) {
        const Tensors outputs = evaluate(graph, {});
        by_operator[op_type].push_back(digests_of({{graph, {}}, {outputs}, {}}).at("outputs"));
      }
    }
  }
  for (auto& [op_type, digests] : by_operator) {
    // The order of an operator's examples depends on the order of linking.
    std::ranges::sort(digests);
    std::cout << fmt::format("{} {:016x}\n", op_type,
                             static_cast<uint64_t>(digest_of_line(join(digests, " "))));
  }
}

}  // namespace
}  // namespace opdiff

int main(int argc, char** argv) {
  using namespace opdiff;
  try {
    if (argc == 2 && std::string_view(argv[1]) == "examples") {
      print_digests_of_examples();
      return 0;
    }
    DigestTable table;
    for (const GoldenEntry& entry :
         parse_entries(std::string(std::istreambuf_iterator(std::cin), {}))) {
      table.by_name[entry.name] = all_digests_of(build(parse_line(entry.source)));
    }
    std::cout << digests_text(table);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
