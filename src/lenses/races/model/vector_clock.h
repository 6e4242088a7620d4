// A vector clock says how much of each thread's past is known to have happened already.
//
// Each thread counts its own time, and the count goes up whenever the thread hands its work over: at an unlock, a
// sem_post or a pthread_create. The stretch between two such ticks is an epoch. What is handed over is the thread's
// whole vector, and whoever takes it keeps the larger number for each thread.
//
//     thread 0:  x = 1;  unlock(m);                       its vector is (1, 0), and then (2, 0)
//     thread 1:                     lock(m);  x = 2;      its vector is (0, 1), and then (1, 1)
//
// The first write was in epoch 1 of thread 0, and thread 1 knows of that epoch. So it happens before the second.
#pragma once

#include <algorithm>
#include <vector>

#include "base/types.h"

namespace cutaway::races {

// A position in the vectors. A new thread may take over that of one which has ended.
using ThreadIndex = u32;

// A thread's epochs count from 1.
using Epoch = u32;

class VectorClock {
public:
    Epoch operator[](ThreadIndex thread) const { return thread < epochs_.size() ? epochs_[thread] : 0; }

    void set(ThreadIndex thread, Epoch epoch) {
        if (thread >= epochs_.size()) epochs_.resize(thread + 1);
        epochs_[thread] = epoch;
    }

    // Learns all that the other knows.
    void join(const VectorClock& other) {
        if (epochs_.size() < other.epochs_.size()) epochs_.resize(other.epochs_.size());
        for (size_t thread = 0; thread < other.epochs_.size(); thread++) {
            epochs_[thread] = std::max(epochs_[thread], other.epochs_[thread]);
        }
    }

    void clear() { epochs_.clear(); }

private:
    std::vector<Epoch> epochs_;
};

}  // namespace cutaway::races
