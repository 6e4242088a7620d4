#include "history/recording.h"

#include <charconv>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/messages.h"
#include "base/system_errors.h"
#include "base/text.h"
#include "history/zlib_stream.h"
#include "host/packing.h"
#include "program/binary.h"

namespace cutaway {

// These fields begin every version. A field can be added only with a new version, and the old ones must still be read.

static auto fields_of(CacheConfig& cache) {
    return std::tie(cache.size, cache.ways, cache.line, cache.replacement, cache.write_back, cache.write_allocate,
                    cache.latency);
}

static auto fields_of(TlbConfig& tlb) {
    return std::tie(tlb.entries, tlb.ways, tlb.replacement, tlb.latency);
}

static auto fields_of(HierarchyConfig& config) {
    return std::tie(config.caches, config.tlbs, config.memory_latency, config.walk_latency, config.walks_use_caches);
}

static auto fields_of(ScriptStep& step) {
    return std::tie(step.kind, step.text, step.duration);
}

static auto fields_of(KernelOptions& kernel) {
    return std::tie(kernel.swap_bytes, kernel.seed, kernel.aslr, kernel.max_processes, kernel.sandbox,
                    kernel.keeps_writes_in_memory, kernel.stdin_file, kernel.script);
}

static auto fields_of(MachineOptions& machine) {
    return std::tie(machine.hierarchy, machine.advertised_caches, machine.ram_bytes, machine.kernel);
}

static auto fields_of(WindowSize& size) {
    return std::tie(size.rows, size.columns);
}

static auto fields_of(Launch& launch) {
    return std::tie(launch.path, launch.arguments, launch.environment, launch.folder, launch.user.uid, launch.user.gid,
                    launch.user.groups, launch.umask);
}

static auto fields_of(Recording& run) {
    return std::tie(run.program_name, run.machine_name, run.machine, run.launch, run.instructions, run.is_cut,
                    run.sources);
}

namespace {

constexpr std::string_view magic = "cutaway recording ";
constexpr unsigned version = 4;
constexpr u64 size_limit = u64{2} << 30;  // of what the file unpacks to

Error damaged(const std::string& path) {
    return Error(tr("{}: the recording is damaged. Copy it again, or record the run again.", printable(path)));
}

Error truncated(const std::string& path) {
    return Error(tr("{}: the recording is truncated. Copy it again, or record the run again.", printable(path)));
}

unsigned read_version(std::istream& file, const std::string& path) {
    constexpr size_t longest_line = 40;
    std::array<char, longest_line> line{};
    file.getline(line.data(), line.size());
    if (!std::string_view(line.data()).starts_with(magic)) throw damaged(path);
    unsigned found = 0;
    const char* rest = std::from_chars(&line[magic.size()], line.end(), found).ptr;
    if (found > version) {
        throw Error(tr("{}: it is a recording of version {}, and this Cutaway reads up to version {}. Use a newer one.",
                       printable(path), found, version));
    }
    if (file.eof()) throw truncated(path);
    if (found == 0 || *rest != '\0') throw damaged(path);
    return found;
}

// What version 4 has added. Earlier runs had one core.
auto fields_of_cores(auto& machine) {
    return std::tie(machine.cores, machine.kernel.pace, machine.needs_caches, machine.hierarchy.transfer_latency,
                    machine.hierarchy.invalidation_latency);
}

Recording unpack(Unpacker& unpacker, unsigned its_version) {
    auto recording = unpacker.next<Recording>();
    KernelOptions& kernel = recording.machine.kernel;
    if (its_version == 1) {
        // Its run began at the fixed date, and asked the host about each file once. The journal's length comes next.
        kernel.notices_host_changes = false;
        unpacker.next<u64>();
    } else {
        kernel.start_date = unpacker.next<Nanoseconds>();
    }
    recording.machine.isa = its_version < 3 ? Isa::Baseline : unpacker.next<Isa>();
    recording.journal = std::make_shared<Journal::Contents>();
    recording.journal->load(unpacker);
    kernel.edition = KernelEdition::First;
    if (its_version >= 3) unpacker.all(recording.journal->resizes, kernel.edition);
    if (its_version >= 4)
        std::apply([&](auto&... fields) { unpacker.all(fields...); }, fields_of_cores(recording.machine));
    if (kernel.edition < KernelEdition::First || kernel.edition > latest_edition) throw Malformed();
    return recording;
}

bool is_buildable(const MachineOptions& machine) {
    const auto is_sound = [](const auto& level) { return !level || !find_fault(*level); };
    const Nanoseconds date = *machine.kernel.start_date;
    const bool has_sound_cores = machine.cores >= 1 && machine.cores <= most_cores &&
                                 machine.kernel.pace <= CorePace::Instructions &&
                                 (machine.cores == 1 || !find_incoherence(machine.hierarchy));
    return has_sound_cores && machine.isa <= Isa::V3 && date >= 0 && date <= latest_date &&
           std::ranges::all_of(machine.hierarchy.caches, is_sound) &&
           std::ranges::all_of(machine.hierarchy.tlbs, is_sound) &&
           std::ranges::all_of(machine.advertised_caches, is_sound);
}

void add_sources(Recording& recording, Binary& binary, const FileReader& read_source) {
    if (binary.elf().handle() == nullptr || binary.is_system_library()) return;
    for (const std::string_view path : binary.debug_info().source_files()) {
        if (is_system_path(path) || recording.sources.contains(std::string(path))) continue;
        if (auto text = read_source(std::string(path))) recording.sources.emplace(path, std::move(*text));
    }
}

}  // namespace

void complete_recording(Recording& recording, const Machine& machine, Journal& journal, const FileReader& read_source) {
    const Kernel& kernel = machine.kernel();
    for (u64 file = 1; file <= code_file_count(kernel); file++) {
        Binary binary(code_file_path(kernel, file), code_file_bytes(kernel, journal, file).value_or(""));
        add_sources(recording, binary, read_source);
    }
    // An instruction that has faulted is not counted, but a replay must get to try it.
    const bool has_faulted =
        std::ranges::any_of(thread_ids(kernel), [&](Pid thread) { return view_thread(kernel, thread).has_faulted; });
    recording.instructions = machine.hardware().instructions + (has_faulted ? 1 : 0);
    recording.is_cut = thread_count(kernel) > 0;
    recording.machine.kernel.start_date = boot_date(kernel);
    recording.machine.needs_caches = has_followed_cycles(kernel);
    if (!machine.hardware().hierarchy.config().is_modelled()) recording.machine.kernel.pace = CorePace::Instructions;
    recording.journal = journal.contents();
}

bool is_recording(const std::string& path) {
    std::error_code failure;
    if (!std::filesystem::is_regular_file(path, failure)) return false;
    std::string start(magic.size(), '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), magic.size());
    return start == magic;
}

void write_recording(const std::string& path, const Recording& recording) {
    OutputFile file(path, OutputFile::for_owner);
    file.write(fmt::format("{}{}\n", magic, version));
    Deflater deflater(file);
    u64 size = 0;
    const auto write = [&](std::string_view bytes, bool is_last = false) {
        size += bytes.size();
        if (size > size_limit) {
            throw Error(tr("{}: the run read more than the {} that a recording can hold", printable(path),
                           format_size(size_limit)));
        }
        deflater.write(bytes, is_last);
    };
    Packer packer(write);
    packer.all(recording, *recording.machine.kernel.start_date, recording.machine.isa);
    recording.journal->save(packer);
    packer.all(recording.journal->resizes, recording.machine.kernel.edition);
    std::apply([&](const auto&... fields) { packer.all(fields...); }, fields_of_cores(recording.machine));
    write(packer.bytes, true);
    file.commit();
}

Recording read_recording(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw Error(describe_read_failure(path, errno));
    const unsigned its_version = read_version(file, path);
    Inflater inflater(file);
    u64 size = 0;
    const auto read = [&] {
        const std::string_view bytes = inflater.read();
        size += bytes.size();
        if (size > size_limit || inflater.state() == Inflater::State::Damaged) throw damaged(path);
        if (inflater.state() == Inflater::State::Truncated) throw truncated(path);
        return bytes;
    };
    try {
        Unpacker unpacker(read);
        Recording recording = unpack(unpacker, its_version);
        // zlib's checksum comes last, so nothing can be trusted until the stream has ended.
        if (!read().empty() || !is_buildable(recording.machine)) throw damaged(path);
        return recording;
    } catch (const Malformed&) {
        throw damaged(path);
    }
}

}  // namespace cutaway
