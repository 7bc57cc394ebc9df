#include "reference_ops/ops/all.h"

#include "reference_ops/core/collections.h"

// Each source file with definitions has one function here. To add a file, declare its function and
// put it in the list below.
namespace opdiff {

Operators activation_operators();
Operators attention_operators();
Operators batch_norm_operators();
Operators cast_operators();
Operators constant_operators();
Operators conv_operators();
Operators fourier_operators();
Operators dynamic_quantize_operators();
Operators deform_conv_operators();
Operators einsum_operators();
Operators gather_operators();
Operators grid_operators();
Operators joining_operators();
Operators matmul_operators();
Operators max_pool_operators();
Operators max_unpool_operators();
Operators norm_scaling_operators();
Operators quantize_operators();
Operators quantized_product_operators();
Operators recurrent_operators();
Operators region_operators();
Operators reshaping_operators();
Operators resize_operators();
Operators rotary_embedding_operators();
Operators signal_filter_operators();
Operators slice_operators();
Operators softmax_operators();
Operators standardization_operators();
Operators summing_pool_operators();
Operators pad_operators();
Operators block_operators();
Operators triangle_operators();
Operators one_hot_operators();
Operators range_operators();
Operators scatter_operators();
Operators col2im_operators();
Operators selection_operators();
Operators non_max_suppression_operators();
Operators if_operators();
Operators loop_operators();
Operators scan_operators();
Operators transpose_operators();

namespace elementwise {
Operators arithmetic_operators();
Operators bit_operators();
Operators comparison_operators();
Operators composite_activation_operators();
Operators exact_operators();
Operators function_operators();
Operators power_operators();
Operators selection_operators();
}  // namespace elementwise

namespace reduce {
Operators cumulative_operators();
Operators determinant_operators();
Operators ranking_operators();
Operators reduce_operators();
}  // namespace reduce

namespace tfl {
Operators activation_operators();
Operators arithmetic_operators();
Operators batch_matmul_operators();
Operators block_operators();
Operators comparison_operators();
Operators conv_operators();
Operators fully_connected_operators();
Operators function_operators();
Operators layout_operators();
Operators lstm_operators();
Operators norm_operators();
Operators pad_operators();
Operators pool_operators();
Operators quantize_operators();
Operators reduce_operators();
Operators resize_operators();
Operators sigmoid_operators();
Operators slice_operators();
Operators softmax_operators();
Operators svdf_operators();
Operators while_operators();
}  // namespace tfl

// This order is also that of all_readings(), so new functions go at the end.
constexpr std::array kDefinitions{
    recurrent_operators,
    slice_operators,
    transpose_operators,
    resize_operators,
    tfl::lstm_operators,
    tfl::slice_operators,
    tfl::resize_operators,
    reshaping_operators,
    joining_operators,
    tfl::layout_operators,
    gather_operators,
    constant_operators,
    elementwise::arithmetic_operators,
    tfl::arithmetic_operators,
    elementwise::comparison_operators,
    elementwise::exact_operators,
    cast_operators,
    activation_operators,
    tfl::activation_operators,
    quantize_operators,
    tfl::quantize_operators,
    matmul_operators,
    conv_operators,
    deform_conv_operators,
    einsum_operators,
    quantized_product_operators,
    tfl::fully_connected_operators,
    reduce::reduce_operators,
    elementwise::bit_operators,
    elementwise::composite_activation_operators,
    elementwise::function_operators,
    elementwise::power_operators,
    elementwise::selection_operators,
    reduce::cumulative_operators,
    reduce::determinant_operators,
    reduce::ranking_operators,
    dynamic_quantize_operators,
    tfl::while_operators,
    max_pool_operators,
    attention_operators,
    rotary_embedding_operators,
    max_unpool_operators,
    grid_operators,
    region_operators,
    fourier_operators,
    signal_filter_operators,
    summing_pool_operators,
    batch_norm_operators,
    standardization_operators,
    norm_scaling_operators,
    softmax_operators,
    pad_operators,
    block_operators,
    triangle_operators,
    one_hot_operators,
    range_operators,
    scatter_operators,
    col2im_operators,
    selection_operators,
    non_max_suppression_operators,
    if_operators,
    loop_operators,
    scan_operators,
    tfl::block_operators,
    tfl::comparison_operators,
    tfl::function_operators,
    tfl::norm_operators,
    tfl::pad_operators,
    tfl::reduce_operators,
    tfl::sigmoid_operators,
    tfl::softmax_operators,
    tfl::batch_matmul_operators,
    tfl::conv_operators,
    tfl::pool_operators,
    tfl::svdf_operators,
};

Operators define_operators() {
  Operators all;
  for (const auto define : kDefinitions) append(all, define());
  return all;
}

}  // namespace opdiff
