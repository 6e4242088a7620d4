// The out-of-order core that `run --timing` models, as a machine file gives it. The machine itself never reads this.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "base/types.h"
#include "hardware/dram.h"

namespace cutaway {

// What a micro-operation needs a functional unit for.
enum class Operation : u8 {
    Integer,
    ConditionalMove,
    Shift,
    VariableShift,
    Address,
    Multiply,
    Divide,
    Branch,
    Load,
    StoreAddress,
    StoreData,
    FloatAdd,
    FloatMultiply,
    FloatDivide,
    DoubleDivide,
    Convert,
    VectorInteger,
    VectorLogic,
    VectorShift,
    VectorMultiply,
    Shuffle,
    Transfer,
    SignMask,
    Other,

    // Only the instructions of x86-64-v2 and v3 need these.
    BitLogic,
    BitExtract,
    FullMultiply,
    MultiplyAdd,
    FloatPairAdd,
    IntegerPairAdd,
    Round,
    FloatDotProduct,
    DoubleDotProduct,
    VectorMultiply32,
    BlockDifferences,
    VariableBlend,
    ShiftByLane,
    LaneInsert,
    LaneExtract,
    VectorTest,
    StringCompare,
    CountedCompare,
    CrossingShuffle,
    NarrowBroadcast,
    HalfConvert,
    WideConvert,
    WideReciprocal,
    WideFloatDivide,
    WideDoubleDivide,
    MaskedLoad,
    MaskedStore,
    StoreMxcsr,
    LoadMxcsr,
    MaskedByteStore,
    Gather2,
    Gather4,
    Gather8,
    ZeroUpper,
    ZeroAll,
    ReadFeatures,
    SaveState,
    RestoreState,
};

constexpr auto operation_names = std::to_array<std::string_view>({"integer",
                                                                  "conditional_move",
                                                                  "shift",
                                                                  "variable_shift",
                                                                  "address",
                                                                  "multiply",
                                                                  "divide",
                                                                  "branch",
                                                                  "load",
                                                                  "store_address",
                                                                  "store_data",
                                                                  "float_add",
                                                                  "float_multiply",
                                                                  "float_divide",
                                                                  "double_divide",
                                                                  "convert",
                                                                  "vector_integer",
                                                                  "vector_logic",
                                                                  "vector_shift",
                                                                  "vector_multiply",
                                                                  "shuffle",
                                                                  "transfer",
                                                                  "sign_mask",
                                                                  "other",
                                                                  "bit_logic",
                                                                  "bit_extract",
                                                                  "full_multiply",
                                                                  "multiply_add",
                                                                  "float_pair_add",
                                                                  "integer_pair_add",
                                                                  "round",
                                                                  "float_dot_product",
                                                                  "double_dot_product",
                                                                  "vector_multiply_32",
                                                                  "block_differences",
                                                                  "variable_blend",
                                                                  "shift_by_lane",
                                                                  "lane_insert",
                                                                  "lane_extract",
                                                                  "vector_test",
                                                                  "string_compare",
                                                                  "counted_compare",
                                                                  "crossing_shuffle",
                                                                  "narrow_broadcast",
                                                                  "half_convert",
                                                                  "wide_convert",
                                                                  "wide_reciprocal",
                                                                  "wide_float_divide",
                                                                  "wide_double_divide",
                                                                  "masked_load",
                                                                  "masked_store",
                                                                  "store_mxcsr",
                                                                  "load_mxcsr",
                                                                  "masked_byte_store",
                                                                  "gather_2",
                                                                  "gather_4",
                                                                  "gather_8",
                                                                  "zero_upper",
                                                                  "zero_all",
                                                                  "read_features",
                                                                  "save_state",
                                                                  "restore_state"});
constexpr size_t baseline_operations = static_cast<size_t>(Operation::Other) + 1;

constexpr unsigned most_units = 64;
using UnitSet = u64;  // a bit for each functional unit

struct OperationTiming {
    u32 latency = 1;    // cycles until its result can be used
    u32 issue = 1;      // cycles until its unit can start another
    u32 micro_ops = 1;  // each needs a unit, and a place in the front end
    UnitSet units = 0;  // any one of these can do it

    // The units of each further micro-operation. These keep their units busy, and `latency` already covers them.
    std::vector<UnitSet> also;
    std::optional<u32> slots;  // the whole instruction's places in the front end, where they cannot be counted up
};

struct PredictorConfig {
    enum class Kind : u8 { Static, TwoBit, Gshare };

    Kind kind = Kind::Static;
    u32 entries = 1;
    u32 history = 0;
    u32 return_stack = 0;
    u32 penalty = 0;
};

// A `transfer` is the cycles for which one line occupies the way up from a level.
struct MissConfig {
    u32 outstanding = 1;
    u32 l2_transfer = 1;
    u32 l3_transfer = 1;
};

struct PrefetcherConfig {
    u32 streams = 0;
    u32 distance = 1;  // lines ahead
};

struct CoreConfig {
    u32 width = 1;
    u32 loop_unrolling = 1;
    u32 reorder_buffer = 1;
    u32 load_queue = 1;
    u32 store_queue = 1;
    u32 store_forwarding = 1;
    bool renaming = false;
    bool move_elimination = false;
    bool micro_fusion = false;
    bool macro_fusion = false;
    std::array<OperationTiming, operation_names.size()> operations;
    PredictorConfig predictor;
    MissConfig misses;
    PrefetcherConfig prefetcher;
    DramConfig dram;

    const OperationTiming& operator[](Operation operation) const { return operations[static_cast<size_t>(operation)]; }
};

}  // namespace cutaway
