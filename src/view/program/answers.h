// What the program's page is told. web/generate.ts makes both the JSON and the TypeScript types from this file.
// A string of bytes has two hex digits for each, in memory's order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "history/moment.h"

namespace cutaway::view::answers {

// It is defined, in the generated file, for each struct below.
template <typename Answer>
Json json_of(const Answer& answer);

// The whole run.

// A row of the kernel's log, or a mark on the timeline.
struct Happening {
    enum class Kind : u8 { Call, Fork, Exec, Exit, Switch, Signal, Output };

    Moment at = 0;
    Kind kind = Kind::Call;
    Pid thread{};
    Pid other{};  // the thread that a fork made, or the process that sent a signal
    std::string text;
};

struct RelatedLine {
    std::string message;
    std::string place;  // "list.c:12"
};

struct Finding {
    Moment at = 0;
    Pid thread{};
    std::string kind;
    std::string message;
    std::string file;
    u32 line = 0;
    VirtAddr start;  // of the bytes at fault
    u64 size = 0;
    std::vector<std::string> notes;
    std::string help;
    std::vector<RelatedLine> related;
};

// The first data cache's totals at a moment.
struct CacheSample {
    Moment at = 0;
    u64 accesses = 0;
    u64 misses = 0;
};

struct Run {
    u64 edition = 0;  // it grows each time that the program is started again
    Moment first = 0;
    std::string file_of_main;
    Moment last = 0;
    bool is_checked = false;
    bool is_running = false;
    bool can_run_on = false;
    bool takes_input = false;
    bool needs_input = false;
    std::string ending;
    std::vector<Happening> marks;
    std::vector<Finding> findings;
    std::vector<CacheSample> samples;
};

// Where the command line asked the page to open. Without a moment, that is at main.
struct Opening {
    std::string panes;
    bool is_pending = false;
    std::string notice;
    std::optional<Moment> at;
    std::optional<Pid> thread;
};

struct Destination {
    enum class Reason : u8 { Arrived, Start, End, ThreadEnds, NotFound, Loader };

    Moment at = 0;
    Pid thread{};
    Reason reason = Reason::Arrived;
};

struct Step {
    Moment at = 0;
    Pid thread{};
    size_t depth = 0;
    VirtAddr address;
    std::string file;
    u32 line = 0;
};

// The moments that an exported page holds.
struct Steps {
    std::vector<Step> steps;
    bool is_cut = false;
};

// Where a thread is.

struct ThreadName {
    Pid id{};
    Pid process{};
    std::string name;
};

struct CallSite {
    size_t call = 0;  // its index among the calls
    std::string function;
    std::string file;
    u32 line = 0;
};

struct Place {
    Moment at = 0;
    Pid thread{};
    std::string doing;
    size_t users_call = 0;
    std::vector<ThreadName> threads;
    std::vector<CallSite> frames;
};

struct Source {
    std::string path;
    std::string name;
    bool editable = false;
    std::optional<std::string> text;
};

struct Instruction {
    VirtAddr address;
    std::string bytes;
    std::string assembly;
    std::string meaning;
    std::string note;  // the name of the address that it mentions
    std::string file;
    u32 line = 0;
};

struct Listing {
    std::string function;
    bool is_next = false;  // whether the marked one runs next, or is a call under way
    std::optional<VirtAddr> marked;
    std::vector<Instruction> rows;
};

struct Register {
    std::string name;
    std::string bytes;
    std::string note;
};

struct Registers {
    Register flags;
    std::vector<Register> general;
    std::vector<Register> vectors;
};

struct Printed {
    enum class Stream : u8 { Input, Output, Errors };

    Moment at = 0;
    Pid thread{};
    Stream stream = Stream::Output;
    std::string text;
};

struct Output {
    u64 bytes_left_out = 0;
    std::vector<Printed> past;
    std::vector<Printed> future;
};

// Memory.

struct Pointer {
    VirtAddr to;
    u64 size = 0;  // of what it points at
    std::string fault;
};

struct Value {
    enum class Role : u8 { Argument, Local, Global, Block, ReturnAddress, SavedRegister, Canary, Padding, Word };

    std::optional<VirtAddr> address;
    u64 size = 0;
    std::string bytes;                    // the first few
    std::optional<std::string> validity;  // as Session::validity() gives it, unless they are all fine
    std::optional<std::string> name;
    std::optional<Role> role;
    std::optional<std::string> type;
    std::optional<std::string> text;
    std::optional<std::string> note;
    std::optional<std::string> in_register;  // for one that is not in memory; empty if it is in no register either
    std::optional<std::string> operand;      // "-0x8(%rbp)"
    std::optional<std::string> callee;       // of an argument that lies in its caller's frame
    std::optional<bool> unset;
    std::optional<bool> damaged;
    std::optional<Pointer> pointer;
    std::optional<std::vector<Value>> members;
    std::optional<std::vector<Value>> elements;
    std::optional<u64> more;  // elements or bytes that are left out
};

struct Frame {
    size_t call = 0;
    std::string function;
    bool library = false;
    std::string convention;
    size_t calls_left_out = 0;
    std::vector<Value> slots;
    std::vector<Value> loose;
};

struct Block {
    Value value;
    bool freed = false;
    bool reached = false;
    Moment born = 0;
    std::string site;
};

struct Memory {
    VirtAddr stack_pointer;
    unsigned word_size = 0;
    bool is_deeper = false;
    bool is_heap_known = false;
    size_t globals_left_out = 0;
    size_t blocks_left_out = 0;
    std::vector<Value> beyond;
    std::vector<Value> globals;
    std::vector<Frame> frames;
    std::vector<Block> blocks;
};

struct DumpRow {
    VirtAddr address;
    std::string bytes;
    std::string validity;
};

struct Dump {
    VirtAddr address;
    u64 size = 0;
    bool is_chosen = false;  // by the user, or else it is the next access
    std::string name;
    std::vector<DumpRow> rows;
};

// Caches.

struct CacheLevel {
    std::string level;
    u64 sets = 0;
    u64 ways = 0;
    u64 line = 0;
    u64 accesses = 0;
    u64 misses = 0;
};

struct Way {
    std::string tag;  // empty for an empty way
    bool dirty = false;
    u32 age = 0;
};

// Of a TLB, only the first four members are given.
struct LookUp {
    std::string level;
    u64 set = 0;
    std::string tag;
    bool hit = false;
    std::optional<u32> way;  // that holds the line, or that a miss fills
    std::vector<Way> ways;
    u64 first_set = 0;
    std::vector<std::string> sets;  // from the first one on, with a letter for each way: empty, clean or dirty
};

struct Access {
    VirtAddr address;
    PhysAddr physical;
    bool writes = false;
    std::string name;
    std::vector<LookUp> look_ups;
};

struct Caches {
    std::vector<CacheLevel> levels;
    std::vector<Access> accesses;
};

struct ArrayChoice {
    std::string name;
    VirtAddr address;
    u64 size = 0;
};

struct ArrayMap {
    std::vector<ArrayChoice> choices;
    VirtAddr address;
    u64 element_size = 0;
    u64 row_length = 0;
    u64 elements = 0;
    u64 accesses = 0;
    u64 misses = 0;
    bool is_complete = false;
    std::vector<std::string> rows;  // with a letter for each element
};

// Virtual memory.

struct Region {
    VirtAddr start;
    std::string name;
    std::string rights;
    u64 pages = 0;
    u64 resident = 0;
    u64 pages_per_cell = 0;
    std::string cells;  // a letter for the state of each
};

struct WalkLevel {
    PhysAddr table;
    u64 index = 0;
    std::string entry;
};

struct Walk {
    VirtAddr address;
    std::string state;  // the page's letter; empty if it is not mapped
    std::vector<LookUp> tlbs;
    std::vector<WalkLevel> levels;
    std::vector<Pid> sharers;
};

struct Paging {
    bool is_chosen = false;
    std::string name;
    Walk walk;
    std::vector<Region> regions;
    size_t regions_left_out = 0;
};

// The kernel.

struct Lane {
    Pid thread{};
    Moment born = 0;
    Moment ended = end_of_time;
};

struct KernelLog {
    std::vector<Happening> rows;
    std::vector<Lane> lanes;
    bool is_full = false;
};

struct Thread {
    Pid id{};
    std::string state;
    std::vector<std::string> pending;
    std::vector<std::string> blocked;
};

struct Descriptor {
    int number = 0;
    u64 file = 0;
};

struct Process {
    Pid id{};
    std::string name;
    Pid parent{};
    Pid group{};
    std::vector<Thread> threads;
    std::vector<Descriptor> descriptors;
};

struct OpenFile {
    u64 id = 0;
    std::string mode;
    u64 offset = 0;
    u64 references = 0;
    std::string vnode;
};

struct Vnode {
    std::string id;
    std::string name;
    std::string note;
};

struct Kernel {
    KernelLog log;
    std::vector<Process> processes;
    std::vector<OpenFile> open_files;
    std::vector<Vnode> vnodes;
};

// Linking.

struct GotSlot {
    std::string title;
    VirtAddr address;
    u64 size = 0;
    VirtAddr value;
    bool is_bound = false;
    std::string target;
    std::string library;
};

struct PltInstruction {
    VirtAddr address;
    std::string assembly;
    std::optional<VirtAddr> slot;  // that it reads
};

struct PltEntry {
    std::string title;
    VirtAddr address;
    std::vector<PltInstruction> rows;
    std::vector<GotSlot> slots;
};

struct Linking {
    VirtAddr next;
    std::string story;
    std::optional<VirtAddr> current;
    std::vector<PltEntry> entries;
    size_t entries_left_out = 0;
};

// The process graph, and the other runs that the program could have had.

struct Vertex {
    enum class Kind : u8 { Start, Fork, Exec, Print, Signal, Wait, Exit };

    Moment at = 0;
    Pid thread{};
    Kind kind = Kind::Start;
    std::string text;
    std::vector<size_t> causes;  // positions among the vertices
    size_t row = 0;
};

struct Graph {
    std::vector<Vertex> vertices;
    bool is_full = false;
};

struct Outcome {
    std::string schedule;
    std::string printed;
    std::vector<std::string> when;
    std::string message;  // of what goes wrong
};

struct Outcomes {
    bool is_cut = false;
    bool is_complete = false;
    bool has_all_outputs = false;
    std::vector<std::string> coverage;
    std::vector<Outcome> outputs;
    std::vector<Outcome> problems;
};

struct Search {
    std::string schedule;       // the one that this run follows
    std::optional<u64> states;  // while it is under way
    std::optional<Outcomes> result;
};

}  // namespace cutaway::view::answers
