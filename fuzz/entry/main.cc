// Writes a corpus of valid inputs for each fuzzer, into the folder given.
#include "fuzz/case/build.h"
#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "targets/formats/model_file.h"
#include "targets/formats/npy.h"
#include "targets/worker/message.h"

namespace opdiff {
namespace {

constexpr uint64_t kCases = 1000;
constexpr size_t kLargestSeed = 3500;

void write_corpora(const Path& folder) {
  for (uint64_t i = 0; i < kCases; ++i) {
    Spec spec = campaign_case(0, i, {}, {i % 3 == 1 ? Format::kTflite : Format::kOnnx});
    if (i % 2 == 0 && spec.common.text("params") == "input") spec.common.erase("params");
    const std::optional<BuiltCase> built = build_if_valid(spec);
    if (!built) continue;
    const std::string name = std::to_string(i);
    const std::string model = model_of(built->test);
    const Tensor& output = built->expected[0][0];
    if (model.size() + output.bytes().size() > kLargestSeed) continue;
    write_file(folder / "case_line" / name, to_line(spec));
    write_file(folder / "model" / name, i % 20 == 0 ? write_npy(output) : model);
    write_file(folder / "message" / name,
               encode({Message::Kind::kDone, name, "", {"Y"}, {output}}).substr(sizeof(uint32_t)));
    write_file(folder / "fast_path" / name,
               std::string{static_cast<char>(i), static_cast<char>(i >> 8)} +
                   std::string(output.bytes().substr(0, 32)));
  }
}

}  // namespace
}  // namespace opdiff

int main(int argc, char** argv) {
  try {
    OPDIFF_REQUIRE(argc == 2, "usage: write_corpora FOLDER");
    opdiff::write_corpora(argv[1]);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
}
