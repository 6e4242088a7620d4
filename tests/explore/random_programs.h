#pragma once

#include <string>

#include "base/types.h"

namespace cutaway::explore {

// A few threads or processes that each do a few things to two variables, a pipe, signals and the output. It is
// assembly for a program without libraries, whose only data are the `variables_size` bytes that %r15 points at, and
// its stacks.
std::string random_program(u64 seed);

// Whether that program is meant for a search in which time passes only while every thread waits. It never spins.
bool needs_waiting_clock(u64 seed);

constexpr u64 variables_size = 8;

}  // namespace cutaway::explore
