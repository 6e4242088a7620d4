// Where a byte is in main memory (CS:APP 6.1.1).
//
// DRAM is cut into banks, and each bank is a grid of cells. The memory controller names a cell in two steps, so that
// the chip needs only half as many address pins. It first sends the row (RAS), which the bank copies whole into its row
// buffer. It then sends the column (CAS), and gets those bytes from the buffer. Another read from the same row needs
// only the second step. Neighbouring rows lie in different banks, so that several can be open at once.
#pragma once

#include "base/types.h"

namespace cutaway {

struct DramPlace {
    u64 bank = 0;
    u64 row = 0;
    u64 column = 0;  // in bytes from the start of the row
};

struct DramConfig {
    u32 banks = 1;
    u64 row = page_size;
    u32 row_miss = 0;  // cycles to open another row
    u32 transfer = 1;

    DramPlace locate(PhysAddr address) const {
        const u64 rows_before = address.value / row;
        return {rows_before % banks, rows_before / banks, address.value % row};
    }
};

}  // namespace cutaway
