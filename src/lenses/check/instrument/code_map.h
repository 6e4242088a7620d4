// What the checker knows about code: how closely each function can be checked, and which variables it has. None of it
// depends on what the guest does, so it is shared by all processes and is no part of a snapshot.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "inspect/backtrace.h"
#include "lenses/check/instrument/routines.h"
#include "lenses/check/shadow/objects.h"
#include "program/own_code.h"

namespace cutaway {
struct ScannedInstruction;
}

namespace cutaway::check {

// How closely a function can be checked.
enum class CheckLevel : u8 {
    Trusted,      // string routines and the loader: data is followed, and nothing is checked
    Library,      // the system's
    Optimised,    // or without debug information; pointers to its variables cannot be told apart
    Unoptimised,  // everything is checked
};

constexpr bool is_program_code(CheckLevel level) {
    return level == CheckLevel::Optimised || level == CheckLevel::Unoptimised;
}

// Why the bounds and lifetimes of a function's variables are not checked.
enum class Obstacle : u8 { None, NoSymbols, NoDebugInformation, NoVariables, Assembly, Optimised, UnknownFrame };

// An instruction that makes a pointer to a variable, or indexes one.
struct PointerSource {
    enum class Use : u8 {
        Result,
        Access,
        StoredValue,
        StoredLength,  // of a variable-length array that has just been made at the top of the stack
    };

    Use use = Use::Result;
    bool is_global = false;
    u32 variable = 0;
    i64 anchor_offset = 0;  // for a local; see frames.h
    // IA32 code reaches globals from a register, and this is a source only while that holds the table's address.
    std::optional<Register> table_register;
    VirtAddr table;
    // The loader may bind a library's global to another file's, so a result counts only if it is this address.
    VirtAddr expected_result;
    Register array_register = Rax;  // for StoredLength: the one that has the array's address
};

// What holds for all the code of one file.
struct FileFacts {
    std::optional<LinkAddr> entry_point;
    bool is_static = false;
    bool is_nameless = false;  // static and stripped
    bool is_loader = false;
    bool is_c_library = false;    // the shared one
    bool is_cpp_library = false;  // or has it linked in
    bool has_main = false;
    bool has_glibcs_allocator = false;
    bool exports_allocator = false;   // of its own
    bool hides_allocator = false;     // it stands alone, but no function in it is known as malloc
    std::optional<OwnCode> own_code;  // unless it is a system library

    std::map<LinkAddr, LinkAddr> globals_in_table;  // a library's own, by their slots in the global offset table
    std::set<LinkAddr> copied_globals;              // a library's that the loader copies into this program
};

// See frames.h.
struct FrameLayout {
    Register base = Rbp;  // that the locals are addressed from
    bool has_frame_pointer = false;
    VirtAddr setup;  // at this instruction, `size` bytes below the stack pointer become the frame
    u64 size = 0;
    VirtAddr body;  // an instruction at which the base has its value

    // Realigning the stack leaves a gap, between so many bytes after the return address and so many before the anchor.
    u64 realignment = 0;
    u64 above_gap = 0;
    u64 below_gap = 0;
};

struct Function {
    Binary* binary = nullptr;
    const FileFacts* file = nullptr;
    u64 load_bias = 0;
    VirtAddr start;
    const Symbol* symbol = nullptr;
    const FunctionScope* scope = nullptr;
    CheckLevel level = CheckLevel::Library;
    Obstacle obstacle = Obstacle::None;
    bool is_c_library = false;
    bool is_other_allocator = false;  // it has the name of malloc or one of its kin, but is not glibc's
    std::optional<Routine> routine;

    FrameLayout frame;
    std::vector<u32> locals;
    std::unordered_map<u64, PointerSource> sources;  // by the address of the instruction
    std::set<std::string_view> unchecked_variables;  // though the function's others are checked

    LinkAddr link_address(VirtAddr address) const { return LinkAddr(address.value - load_bias); }
    VirtAddr anchor(VirtAddr return_slot) const;
    void scan(const std::function<bool(const ScannedInstruction&)>& visit) const;
};

struct LocalVariable {
    const Variable* variable = nullptr;
    const Function* function = nullptr;
    i64 offset = 0;  // from the anchor; for a variable-length array, that of the pointer to it, or 0
    bool has_variable_length = false;
};

struct GlobalVariable {
    const Variable* variable = nullptr;
    Binary* binary = nullptr;
    VirtAddr start;
    u64 size = 0;
    Object object;  // it takes in the global before, if a pointer may be the end of that one
};

struct CodeLocation {
    VirtAddr address;
    CodeOrigin origin;
    const Function* function = nullptr;
    std::optional<SourceLine> users_line;
    bool is_users = false;
};

constexpr size_t trace_length = 6;
using StackTrace = std::array<LocationId, trace_length>;  // innermost first, and padded with zeros

class CodeMap {
public:
    explicit CodeMap(Inspector& inspector) : inspector_(inspector) {}

    const Function& function_at(VirtAddr address, CodeOrigin origin);

    LocationId location_at(VirtAddr address, CodeOrigin origin, const Function& function);
    const CodeLocation& location(LocationId id) const { return locations_[static_cast<u32>(id)]; }
    Activation activation(LocationId id) const {
        return {.address = location(id).address, .origin = location(id).origin};
    }

    StackTraceId intern(const StackTrace& trace);
    const StackTrace& trace(StackTraceId id) const { return traces_[static_cast<u32>(id)]; }
    const CodeLocation* users_location(StackTraceId id) const;

    const LocalVariable& local(u32 number) const { return locals_[number]; }
    LocalVariable& local(u32 number) { return locals_[number]; }
    const GlobalVariable* global(u32 number) const;

    // For the reading of a function's instructions. They return the variable's number.
    u32 add_local(const LocalVariable& local);
    u32 add_global(const GlobalVariable& global);

    // Code is looked up when it is about to run, so these are the functions that ran.
    std::vector<const Function*> functions() const;

    Inspector& inspector() const { return inspector_; }

private:
    struct Hash {
        size_t operator()(const StackTrace& trace) const;
    };

    Inspector& inspector_;
    std::map<std::tuple<const Binary*, u64, const Symbol*>, Function> functions_;
    std::map<const Binary*, FileFacts> files_;
    std::vector<CodeLocation> locations_{1};
    std::map<std::pair<VirtAddr, CodeOrigin>, LocationId> location_ids_;
    std::vector<StackTrace> traces_{1};
    std::unordered_map<StackTrace, StackTraceId, Hash> trace_ids_;
    std::deque<LocalVariable> locals_{1};
    std::deque<GlobalVariable> globals_{1};
    std::map<std::tuple<const Variable*, VirtAddr, VirtAddr>, u32> global_numbers_;
};

}  // namespace cutaway::check
