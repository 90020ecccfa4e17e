#include <model/tflite/parts.hpp>

#include <array>

namespace weft::detail::model::tflite {
namespace {

/// The schema's BuiltinOperator, from 0 on.
constexpr std::string_view builtin_names =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR "
    "FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC "
    "LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH "
    "SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER "
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE "
    "BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM "
    "ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE "
    "TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK "
    "LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL "
    "FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL "
    "REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND "
    "HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM "
    "BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS "
    "HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE "
    "ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU "
    "DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
    "UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE "
    "STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE "
    "STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE "
    "STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG "
    "STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT "
    "STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT "
    "STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL "
    "STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE "
    "STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE ";

constexpr Index custom_code = 32;

/// The members of BuiltinOptions2 are numbered from here on.
constexpr int second_union = 256;

/// The fields of one table of options in their order. Each starts with its type:
///     b  a byte or bool        i  an int        f  a float        g  the number of a subgraph       s  a string
///     B  one that is 1 unless it is given, and I likewise         v  ints        w  floats        -  not read
struct OptionsLayout {
    int member;
    std::string_view fields;
};

constexpr std::array<OptionsLayout, 46> options_layouts{{
    {1, "b:padding i:stride_w i:stride_h b:activation I:dilation_w I:dilation_h b:quantized_bias_type"},
    {2, "b:padding i:stride_w i:stride_h - b:activation I:dilation_w I:dilation_h"},
    {5, "b:padding i:stride_w i:stride_h i:filter_w i:filter_h b:activation"},
    {6, "i:rank b:activation b:asymmetric_quantize_inputs"},
    {7, "b:activation b:asymmetric_quantize_inputs"},
    {8,
     "b:activation b:weights_format b:keep_num_dims b:asymmetric_quantize_inputs b:quantized_bias_type s:quant_spec"},
    {9, "f:beta"},
    {10, "i:axis b:activation"},
    {11, "b:activation B:pot_scale_int16"},
    {12, "b:activation"},
    {13, "i:radius f:bias f:alpha f:beta"},
    {14, "b:activation f:cell_clip f:proj_clip b:kernel_type b:asymmetric_quantize_inputs"},
    {15, "- - b:align_corners b:half_pixel_centers"},
    {17, "v:new_shape"},
    {19, "i:block_size"},
    {21, "b:activation"},
    {23, "i:axis i:batch_dims"},
    {27, "b:keep_dims"},
    {28, "b:activation B:pot_scale_int16"},
    {29, "b:activation"},
    {30, "v:squeeze_dims"},
    {31, "b:time_major b:activation b:asymmetric_quantize_inputs"},
    {32, "i:begin_mask i:end_mask i:ellipsis_mask i:new_axis_mask i:shrink_axis_mask b:offset"},
    {49, "b:padding i:stride_w i:stride_h b:activation b:quantized_bias_type"},
    {58, "f:min f:max i:num_bits b:narrow_range"},
    {59, "- i:axis"},
    {61, "i:axis"},
    {64, "- i:axis"},
    {69, "b:activation f:cell_clip f:proj_clip b:merge_outputs B:time_major b:asymmetric_quantize_inputs"},
    {70, "b:time_major b:activation b:merge_outputs b:asymmetric_quantize_inputs"},
    {71, "b:activation f:cell_clip f:proj_clip b:time_major b:asymmetric_quantize_inputs b:diagonal_recurrent_tensors"},
    {74, "b:align_corners b:half_pixel_centers"},
    {75, "f:alpha"},
    {77, "b:mode"},
    {87, "i:seq_dim i:batch_dim"},
    {92, "g:then_subgraph g:else_subgraph"},
    {93, "g:cond_subgraph g:body_subgraph"},
    {94, "i:block_size"},
    {101, "b:adj_x b:adj_y b:asymmetric_quantize_inputs"},
    {102, "b:exclusive b:reverse"},
    {103, "g:init_subgraph"},
    {106, "b:padding i:stride_d i:stride_w i:stride_h b:activation I:dilation_d I:dilation_w I:dilation_h"},
    {111, "s:container s:shared_name"},
    {115, "w:boundaries"},
    {116, "b:approximate"},
    {second_union + 21, "- g:decomposition_subgraph"},
}};

/// Takes the first word off a list of them.
std::string_view next_word(std::string_view& words) {
    const std::string_view word = words.substr(0, words.find(' '));
    words.remove_prefix(std::min(words.size(), word.size() + 1));
    return word;
}

Attribute read_option(const FlatTable& options, int field, char type, std::size_t graph_count) {
    switch (type) {
    case 'b':
    case 'B':
        return {.integers = {options.number<std::uint8_t>(field, type == 'B' ? 1 : 0)}};
    case 'i':
    case 'I':
        return {.integers = {options.number<std::int32_t>(field, type == 'I' ? 1 : 0)}};
    case 'f':
        return {.reals = {options.number<float>(field)}};
    case 'v':
        return {.integers = options.numbers<std::int32_t>(field)};
    case 'w':
        return {.reals = options.numbers<float, double>(field)};
    case 's':
        return {.texts = {options.text(field)}};
    default:
        return {.graph = checked_index("subgraph", options.number<std::int32_t>(field), graph_count)};
    }
}

} // namespace

std::string operator_type(const FlatTable& code) {
    // Codes below 127 may be only in the older field of one byte.
    const Index number = std::max<Index>(code.number<std::int8_t>(0), code.number<std::int32_t>(3));
    if (number == custom_code && !code.bytes(1).empty())
        return code.text(1);
    std::string_view names = builtin_names;
    for (Index i = 0; !names.empty(); ++i) {
        const std::string_view name = next_word(names);
        if (i == number)
            return text("tflite.", name);
    }
    return text("tflite.BUILTIN_", number);
}

void read_builtin_options(const FlatTable& source, std::size_t graph_count, Operation& operation) {
    // Each union is a field with the number of its member, and then a field with the table.
    const int field = source.number<std::uint8_t>(3) != 0 ? 3 : 11;
    const int member = source.number<std::uint8_t>(field) + (field == 3 ? 0 : second_union);
    for (const OptionsLayout& layout : options_layouts) {
        if (layout.member != member)
            continue;
        const FlatTable options = source.table(field + 1);
        std::string_view fields = layout.fields;
        for (int i = 0; !fields.empty(); ++i) {
            source.file().charge(1, sizeof(Attribute));
            if (const std::string_view word = next_word(fields); word != "-")
                operation.attributes.emplace(word.substr(2), read_option(options, i, word[0], graph_count));
        }
    }
}

} // namespace weft::detail::model::tflite
