// A whole native worker. Its backend is a loop that computes Transpose.

#include <opdiff/worker.h>

#include <numeric>

namespace {

using namespace opdiff::worker;

Tensor transposed(const Tensor& x, const std::vector<int64_t>& perm) {
  const size_t rank = perm.size();
  const int64_t count =
      std::accumulate(x.shape.begin(), x.shape.end(), int64_t{1}, std::multiplies<>());
  const int64_t width = count == 0 ? 0 : static_cast<int64_t>(x.data.size()) / count;
  std::vector<int64_t> strides(rank, width);
  for (size_t axis = rank; axis-- > 1;) strides[axis - 1] = strides[axis] * x.shape[axis];
  Tensor y{x.type};
  for (const int64_t axis : perm) y.shape.push_back(x.shape[axis]);
  for (int64_t position = 0; position < count; ++position) {
    int64_t source = 0;
    int64_t rest = position;
    for (size_t axis = rank; axis-- > 0; rest /= y.shape[axis])
      source += rest % y.shape[axis] * strides[perm[axis]];
    y.data.append(x.data, source, width);
  }
  return y;
}

Run load(const Model& model) {
  if (model.nodes.size() != 1 || model.nodes[0].op != "Transpose" || model.inputs.size() != 1)
    throw std::runtime_error("this worker takes one Transpose alone");
  const Node& node = model.nodes[0];
  std::vector<int64_t> perm(model.values[node.inputs[0]].shape.size());
  std::iota(perm.rbegin(), perm.rend(), 0);
  if (node.attributes.count("perm") > 0) perm = node.attributes.at("perm").ints;
  return [perm](const std::vector<Tensor>& inputs) {
    return std::vector{transposed(inputs.at(0), perm)};
  };
}

}  // namespace

int main(int argc, char** argv) {
  return serve(argc, argv, [](const Options&) { return Backend{"1.0", load}; });
}
