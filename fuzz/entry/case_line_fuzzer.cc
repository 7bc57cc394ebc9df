#include "fuzz/case/line.h"
#include "fuzz/case/traits.h"
#include "fuzz/entry/entry.h"
#include "fuzz/shrink/simplify.h"
#include "fuzz/shrink/vary.h"
#include "fuzz/translate/translate.h"

void opdiff::fuzz_one(std::string_view bytes) {
  const Spec spec = parse_line(bytes);
  expect(parse_line(to_line(spec)) == spec, "a printed line reads as another case");
  const BuiltCase built = build(spec);
  traits_of(spec, built);
  simplifications(spec, built.shapes);
  variations(spec);
  for (const Format format : {Format::kOnnx, Format::kTflite}) in_format(spec, format);
}
