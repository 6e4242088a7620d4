// What every part of the kernel uses. The kernel's inner names live in cutaway::os.
#pragma once

#include <array>
#include <cerrno>
#include <string>
#include <tuple>
#include <utility>

#include "kernel/inspect.h"
#include "kernel/options.h"
#include "kernel/table.h"

namespace cutaway::os {

enum class SpaceId : u32 {};
enum class SwapSlot : u32 {};
enum class VnodeId : u32 {};
enum class OpenFileId : u32 {};
enum class Fd : i32 {};

struct Process;
struct Thread;

using PageBytes = std::array<char, page_size>;

// Times inside the kernel count from boot. This one never comes, and adding two such times cannot overflow.
constexpr Nanoseconds never = (i64{1} << 62) - 1;

// These two mark the fields of a struct's digest() that are not hashed as they are. digest.cpp has the rules.
template <typename Field, typename Value>
struct Substitute {
    Value value;
};

template <typename Field, typename Value>
Substitute<Field, Value> counted_as(const Field& /*field*/, Value value) {
    return {std::move(value)};
}

template <typename Field>
auto left_out(const Field& field) {
    return counted_as(field, std::tuple());
}

// Ends the system call in progress with an errno value. It is the guest's mistake, not an Error of ours.
struct Failure {
    int error = 0;
    std::string explanation;  // only for a program that cannot be loaded
};

[[noreturn]] void fail(int error, std::string explanation = {});

inline void require(bool holds, int error) {
    if (!holds) fail(error);
}

// Passes on the host's errno value.
inline void check(int error) {
    if (error != 0) fail(error);
}

template <typename T>
T check(Answer<T> answer) {
    check(answer.error);
    return std::move(answer.value);
}

}  // namespace cutaway::os
