//! The numbers that TFLite's `schema.fbs` gives to the fields and values that are read.

pub mod model {
    pub const OPERATOR_CODES: u16 = 1;
    pub const SUBGRAPHS: u16 = 2;
    pub const BUFFERS: u16 = 4;
}

pub mod subgraph {
    pub const TENSORS: u16 = 0;
    pub const INPUTS: u16 = 1;
    pub const OUTPUTS: u16 = 2;
    pub const OPERATORS: u16 = 3;
}

pub mod operator_code {
    pub const BYTE: u16 = 0;
    pub const CUSTOM: u16 = 1;
    pub const WIDE: u16 = 3;
}

pub mod operator {
    pub const CODE_INDEX: u16 = 0;
    pub const INPUTS: u16 = 1;
    pub const OUTPUTS: u16 = 2;
    pub const OPTIONS: u16 = 4;
}

pub mod tensor {
    pub const SHAPE: u16 = 0;
    pub const TYPE: u16 = 1;
    pub const BUFFER: u16 = 2;
    pub const QUANTIZATION: u16 = 4;
    pub const SPARSITY: u16 = 6;
    pub const SIGNATURE: u16 = 7;
}

pub mod quantization {
    pub const SCALE: u16 = 2;
    pub const ZERO_POINT: u16 = 3;
    pub const DIMENSION: u16 = 6;
}

pub mod buffer {
    pub const DATA: u16 = 0;
    pub const SIZE: u16 = 2;
}

/// The fields of the operators' options. Pairs are down, then across.
pub mod options {
    /// Of arithmetic and `FULLY_CONNECTED`.
    pub const ACTIVATION: u16 = 0;
    pub const WEIGHTS_FORMAT: u16 = 1;
    pub const KEEP_RANK: u16 = 2;
    pub const ADJOINT: [u16; 2] = [0, 1];

    /// Of convolutions and pools.
    pub const IS_UNPADDED: u16 = 0;
    pub const STRIDES: [u16; 2] = [2, 1];
    pub const CONVOLUTION_ACTIVATION: u16 = 3;
    pub const DEPTHWISE_ACTIVATION: u16 = 4;
    pub const POOL_SIZES: [u16; 2] = [4, 3];
    pub const POOL_ACTIVATION: u16 = 5;

    pub const NEAREST_ALIGNS: u16 = 0;
    pub const NEAREST_IS_CENTRED: u16 = 1;
    pub const BILINEAR_IS_CENTRED: u16 = 3;
    pub const SLICE_MASKS: [u16; 5] = [0, 1, 2, 3, 4];
    pub const SLICE_HAS_LENGTHS: u16 = 5;
    pub const CONCATENATION_ACTIVATION: u16 = 1;
    pub const PACKED_AXIS: u16 = 1;

    /// Each is the first of its operator.
    pub const AXIS: u16 = 0;
    pub const SHAPE: u16 = 0;
    pub const PARTS: u16 = 0;
    pub const KEEP_AXES: u16 = 0;
    pub const SLOPE: u16 = 0;
    pub const APPROXIMATE: u16 = 0;
    pub const IS_SYMMETRIC: u16 = 0;
}

pub const FLOAT32: u8 = 0;
pub const FLOAT16: u8 = 1;
pub const INT32: u8 = 2;
pub const UINT8: u8 = 3;
pub const INT64: u8 = 4;
pub const INT16: u8 = 7;
pub const INT8: u8 = 9;

pub const ACTIVATION_NAMES: [&str; 6] =
    ["NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"];

/// In the order of their numbers, so that one that is not supported can be named.
pub const OPERATOR_NAMES: &str = "
    ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE
    EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D
    LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1
    RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM
    CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND
    SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE
    BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM
    CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT
    SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT
    SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND
    LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE
    RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL
    REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE
    MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5
    SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM
    CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND
    HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE
    ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL
    GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX
    UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT";
