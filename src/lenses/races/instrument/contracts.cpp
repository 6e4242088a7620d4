#include "lenses/races/instrument/contracts.h"

#include <algorithm>
#include <span>

namespace cutaway::races {
namespace {

using enum Contract::Success;

constexpr Extent bytes(u8 count) {
    return {.bytes = count};
}

constexpr Extent items(u8 count_argument, std::optional<u8> size_argument = {}) {
    return {.bytes = 1, .count = count_argument, .second_count = size_argument};
}

constexpr Extent wide_characters(u8 count_argument) {
    return {.bytes = sizeof(u32), .count = count_argument};
}

constexpr Extent items_in_result(std::optional<u8> size_argument = {}) {
    return {.kind = Extent::Kind::Result, .bytes = 1, .count = size_argument};
}

constexpr Extent whole_string = {.kind = Extent::Kind::String};
constexpr Extent digits = {.kind = Extent::Kind::Digits};
constexpr Extent wide_characters_in_result = {.kind = Extent::Kind::Result, .bytes = sizeof(u32)};
constexpr Extent one_int = bytes(sizeof(u32));
constexpr Extent one_word = {.words = 1};
constexpr Extent two_words = {.words = 2};
constexpr Extent broken_down_time = bytes(36);
constexpr Extent seed_of_48_bits = bytes(6);
constexpr Extent signal_set = bytes(8);
constexpr Extent file_status = {.bytes = 32, .words = 14};
constexpr Extent host_entry = {.bytes = 8, .words = 3};
constexpr Extent user_entry = {.bytes = 8, .words = 5};
constexpr Extent group_entry = {.bytes = 4, .words = 3};
constexpr Extent address_entry = {.bytes = 16, .words = 4};

constexpr Clause reads(u8 argument, Extent extent) {
    return {Clause::Where::Argument, argument, AccessKind::Read, extent};
}

constexpr Clause changes(u8 argument, Extent extent) {
    return {Clause::Where::Argument, argument, AccessKind::Write, extent};
}

constexpr Clause fills(u8 argument, Extent extent) {
    return {Clause::Where::Argument, argument, AccessKind::Write, extent, true};
}

constexpr Clause fills_behind(u8 argument, Extent extent) {
    return {Clause::Where::BehindArgument, argument, AccessKind::Write, extent, true};
}

constexpr Clause fills_result(Extent extent) {
    return {Clause::Where::Result, 0, AccessKind::Write, extent, true};
}

// To use a condition variable, a semaphore or a barrier races with nothing but its making and its end.
constexpr Clause uses_object = {Clause::Where::Argument, 0, AccessKind::AtomicRead, bytes(1)};
constexpr Clause resets_object = changes(0, bytes(1));

constexpr Clause moves_next_token = {Clause::Where::HiddenState, 0, AccessKind::Write, bytes(1)};
constexpr Clause moves_random_state = {Clause::Where::HiddenState, 1, AccessKind::Write, bytes(1)};

constexpr std::array<Clause, 3> parses_number = {reads(0, digits), changes(1, one_word)};
constexpr std::array<Clause, 3> gets_line = {reads(0, one_word), reads(1, one_word), fills_behind(0, whole_string)};
constexpr std::array<Clause, 3> prints_into_new_block = {changes(0, one_word), fills_behind(0, whole_string)};

// rand is not here, since glibc keeps its state under a lock.
constexpr auto contracts = std::to_array<Contract>({
    {.name = "scanf", .scans = ScanArguments{0}},
    {.name = "fscanf", .scans = ScanArguments{1}},
    {.name = "sscanf", .scans = ScanArguments{1}},
    {.name = "vscanf", .scans = ScanArguments{0, true}},
    {.name = "vfscanf", .scans = ScanArguments{1, true}},
    {.name = "vsscanf", .scans = ScanArguments{1, true}},
    {"getline", gets_line, Positive},
    {"getdelim", gets_line, Positive},
    {"__getdelim", gets_line, Positive},
    {"asprintf", prints_into_new_block, Positive},
    {"vasprintf", prints_into_new_block, Positive},
    {"__asprintf_chk", prints_into_new_block, Positive},
    {"__vsprintf_chk", {fills(0, whole_string)}, Positive},
    {"__fgets_chk", {fills(0, whole_string)}, NotZero},
    {"__fread_chk", {fills(0, items_in_result(2))}, Positive},
    {"__read_chk", {fills(1, items_in_result())}, Positive},
    {"fread_unlocked", {fills(0, items_in_result(1))}, Positive},
    {"fwrite_unlocked", {reads(0, items(1, 2))}},

    {"atoi", {reads(0, digits)}},
    {"atol", {reads(0, digits)}},
    {"atoll", {reads(0, digits)}},
    {"atof", {reads(0, digits)}},
    {"strtol", parses_number},
    {"strtoul", parses_number},
    {"strtoll", parses_number},
    {"strtoull", parses_number},
    {"strtoimax", parses_number},
    {"strtoumax", parses_number},
    {"strtof", parses_number},
    {"strtod", parses_number},
    {"strtold", parses_number},

    {"qsort", {changes(0, items(1, 2))}},
    {"qsort_r", {changes(0, items(1, 2))}},
    {"bzero", {changes(0, items(1))}},
    {"explicit_bzero", {changes(0, items(1))}},
    {"swab", {reads(0, items(2)), changes(1, items(2))}},
    {"strdup", {fills_result(whole_string)}, NotZero},
    {"strndup", {fills_result(whole_string)}, NotZero},
    {"wmemcpy", {changes(0, wide_characters(2))}},
    {"wcsncpy", {changes(0, wide_characters(2))}},
    {"mbstowcs", {fills(0, wide_characters_in_result)}, Positive},
    {"wcstombs", {fills(0, items_in_result())}, Positive},
    {"realpath", {fills_result(whole_string)}, NotZero},
    {"stat", {fills(1, file_status)}, Zero},
    {"lstat", {fills(1, file_status)}, Zero},
    {"fstat", {fills(1, file_status)}, Zero},
    {"mkstemp", {changes(0, whole_string)}},
    {"mkdtemp", {changes(0, whole_string)}},
    {"__xpg_strerror_r", {fills(1, whole_string)}, Zero},
    {"erand48", {changes(0, seed_of_48_bits)}},
    {"nrand48", {changes(0, seed_of_48_bits)}},
    {"jrand48", {changes(0, seed_of_48_bits)}},

    {"time", {changes(0, one_word)}},
    {"gettimeofday", {changes(0, two_words)}},
    {"clock_gettime", {fills(1, two_words)}, Zero},
    {"mktime", {changes(0, broken_down_time)}},
    {"timegm", {changes(0, broken_down_time)}},
    {"localtime_r", {reads(0, one_word), fills(1, broken_down_time)}, NotZero},
    {"gmtime_r", {reads(0, one_word), fills(1, broken_down_time)}, NotZero},
    {"ctime_r", {reads(0, one_word), fills(1, whole_string)}, NotZero},
    {"asctime_r", {reads(0, bytes(28)), fills(1, whole_string)}, NotZero},

    {"inet_ntop", {fills(2, whole_string)}, NotZero},
    {"inet_pton", {fills(2, one_int)}, Positive},
    {"inet_aton", {fills(1, one_int)}, NotZero},
    {"gethostname", {fills(0, whole_string)}, Zero},
    {"getnameinfo", {reads(0, bytes(8)), fills(2, whole_string), fills(4, whole_string)}, Zero},
    {"getaddrinfo", {fills(3, one_word), fills_behind(3, address_entry)}, Zero},
    {"freeaddrinfo", {changes(0, address_entry)}},

    {"sigemptyset", {changes(0, signal_set)}},
    {"sigfillset", {changes(0, signal_set)}},
    {"sigaddset", {changes(0, signal_set)}},
    {"sigdelset", {changes(0, signal_set)}},
    {"sigaction", {reads(1, one_word), fills(2, one_word)}, Zero},
    {"sigwait", {fills(1, one_int)}, Zero},

    {"pthread_create", {changes(0, one_word)}},
    {"pthread_join", {fills(1, one_word)}, Zero},
    {"pthread_key_create", {changes(0, one_int)}},
    {"pthread_cond_init", {resets_object}},
    {"pthread_cond_destroy", {resets_object}},
    {"pthread_cond_signal", {uses_object}},
    {"pthread_cond_broadcast", {uses_object}},
    {"pthread_cond_wait", {uses_object}},
    {"pthread_cond_timedwait", {uses_object}},
    {"pthread_barrier_init", {resets_object}},
    {"pthread_barrier_destroy", {resets_object}},
    {"pthread_barrier_wait", {uses_object}},
    {"sem_destroy", {resets_object}},
    {"sem_post", {uses_object}},
    {"sem_wait", {uses_object}},
    {"sem_getvalue", {changes(1, one_int)}},

    {"strtok", {moves_next_token}, Always, "strtok_r"},
    {"drand48", {moves_random_state}, Always, "erand48"},
    {"lrand48", {moves_random_state}, Always, "nrand48"},
    {"mrand48", {moves_random_state}, Always, "jrand48"},
    {"srand48", {moves_random_state}, Always, "erand48"},
    {"localtime", {reads(0, one_word), fills_result(broken_down_time)}, NotZero, "localtime_r"},
    {"gmtime", {reads(0, one_word), fills_result(broken_down_time)}, NotZero, "gmtime_r"},
    {"ctime", {reads(0, one_word), fills_result(whole_string)}, NotZero, "ctime_r"},
    {"asctime", {fills_result(whole_string)}, NotZero, "asctime_r"},
    {"gethostbyname", {fills_result(host_entry)}, NotZero, "getaddrinfo"},
    {"gethostbyaddr", {fills_result(host_entry)}, NotZero, "getnameinfo"},
    {"getpwnam", {fills_result(user_entry)}, NotZero, "getpwnam_r"},
    {"getpwuid", {fills_result(user_entry)}, NotZero, "getpwuid_r"},
    {"getgrnam", {fills_result(group_entry)}, NotZero, "getgrnam_r"},
    {"getgrgid", {fills_result(group_entry)}, NotZero, "getgrgid_r"},
});

// C++'s `stream >> number`, by the letter that stands for the number's type in its name.
constexpr auto extractions = std::to_array<Contract>({
    {"b", {changes(1, bytes(1))}},
    {"s", {changes(1, bytes(2))}},
    {"t", {changes(1, bytes(2))}},
    {"i", {changes(1, one_int)}},
    {"j", {changes(1, one_int)}},
    {"f", {changes(1, one_int)}},
    {"l", {changes(1, one_word)}},
    {"m", {changes(1, one_word)}},
    {"x", {changes(1, bytes(8))}},
    {"y", {changes(1, bytes(8))}},
    {"d", {changes(1, bytes(8))}},
    {"e", {changes(1, bytes(10))}},
});

const Contract* find_row(std::span<const Contract> table, std::string_view name) {
    const auto found = std::ranges::find(table, name, &Contract::name);
    return found != table.end() ? &*found : nullptr;
}

}  // namespace

const Contract* find_contract(std::string_view linker_name) {
    for (const std::string_view start : {"_ZNSirsER", "_ZNSi10_M_extractI"}) {
        if (linker_name.starts_with(start)) return find_row(extractions, linker_name.substr(start.size(), 1));
    }
    for (const std::string_view prefix : {"__isoc99_", "__isoc23_"}) {
        if (linker_name.starts_with(prefix)) linker_name.remove_prefix(prefix.size());
    }
    return find_row(contracts, linker_name);
}

}  // namespace cutaway::races
