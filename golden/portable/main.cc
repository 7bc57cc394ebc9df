// Prints digests.txt for the cases.txt on stdin. It needs no model format, so that it builds
// quickly under many compilers, and for another machine.
#include <iostream>
#include <iterator>

#include "fuzz/case/line.h"
#include "golden/digest.h"

int main() {
  using namespace opdiff;
  try {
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
