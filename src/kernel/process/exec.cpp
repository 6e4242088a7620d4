// Running a new program in an old process (CS:APP 8.4.5, 7.9 and 9.8.3).
//
// execve() is called once and, unless it fails, never returns. The process keeps its id, its parent, its descriptors
// and its signal mask. It loses its memory, its other threads, its signal handlers, and the descriptors that are marked
// close-on-exec. That is why a shell can redirect a child's output between fork and exec.
//
// The program is not read into RAM. The kernel reads the ELF headers, and makes an area for each segment that they
// list. Page faults then bring in the pages that are really used. The new address space looks like this:
//
//     high   stack                 the strings of the arguments and the environment
//                                  the auxiliary vector: facts for the loader, such as the program's entry point
//                                  envp[], argv[]
//                                  argc                                               <- rsp
//            (room for the stack to grow down into)
//            the dynamic loader    and below it, later, libraries and other mappings   <- rip
//            (room)
//            heap                  empty; brk() makes it grow up
//            data, bss             private pages of the file, and pages of zeros
//     low    code                  read-only pages of the file, shared with every process that runs it
//
// The kernel knows nothing of shared libraries. If the file names an interpreter, which is the dynamic loader ld.so,
// that is mapped too and runs first, as ordinary code of the process. Otherwise rip starts at the program's own entry
// point. A file that starts with #! is run by running the program that its first line names.
//
// The new address space is built beside the old one, and takes its place only when it is complete. So an exec that
// fails returns an error to a caller that has lost nothing.
#include <elf.h>

#include <algorithm>

#include "base/bits.h"
#include "base/messages.h"
#include "base/system_errors.h"
#include "base/text.h"
#include "kernel/abi/abi.h"
#include "kernel/abi/codec.h"
#include "kernel/file/contents.h"
#include "kernel/file/paths.h"
#include "kernel/kernel.h"
#include "kernel/process/elf.h"

namespace cutaway::os {
namespace {

constexpr u64 first_stack_size = 128 << 10;

void check_executable(Kernel& kernel, const Process& process, VnodeId file) {
    const Vnode& vnode = kernel.files.vnodes.view(file);
    if (!vnode.is<RegularFile>()) fail(EACCES, tr("It is not a regular file. Give the program's own path."));
    if (!permits(kernel, process, file, may_execute)) {
        fail(EACCES, tr("It is not marked as executable. Use chmod +x if it is a program."));
    }
}

VnodeId find_interpreter(Kernel& kernel, const Process& process, const std::string& path) {
    try {
        const VnodeId file = resolve(kernel, process, process.folder, path);
        check_executable(kernel, process, file);
        return file;
    } catch (const Failure& failure) {
        if (path.ends_with('\r')) {
            fail(failure.error, tr("Its #! line ends in a carriage return. Save it with Unix line ends."));
        }
        if (path == "/lib/ld-linux.so.2") {
            fail(failure.error,
                 tr("It is a 32-bit program, and the 32-bit C library is missing. Install gcc-multilib."));
        }
        fail(failure.error,
             tr("Its interpreter {} cannot be run: {}.", printable(path), describe_errno(failure.error)));
    }
}

// "#!/bin/sh -e" makes `script a b` into `/bin/sh -e script a b`. Returns the ELF file at the end of the chain.
VnodeId follow_scripts(Kernel& kernel, const Process& process, VnodeId file, Program& program) {
    constexpr int most_scripts = 5;
    constexpr u64 longest_line = 255;
    constexpr std::string_view blanks = " \t";
    std::string path = program.path;
    for (int depth = 0; depth <= most_scripts; depth++) {
        std::string line = read_contents(kernel, *kernel.host, file, 0, longest_line);
        if (!line.starts_with("#!")) return file;
        line = line.substr(0, line.find_first_of(std::string_view("\n\0", 2)));
        line.erase(0, line.find_first_not_of(blanks, 2));
        line.erase(line.find_last_not_of(blanks) + 1);
        if (line.empty()) fail(ENOEXEC, tr("Its #! line names no interpreter. Add one, as in #!/bin/sh."));

        const size_t gap = line.find_first_of(blanks);
        std::vector<std::string>& arguments = program.arguments;
        arguments.front() = std::exchange(path, line.substr(0, gap));
        if (gap != std::string::npos)
            arguments.insert(arguments.begin(), line.substr(line.find_first_not_of(blanks, gap)));
        arguments.insert(arguments.begin(), path);
        file = find_interpreter(kernel, process, path);
    }
    fail(ELOOP);
}

u64 random_pages(Kernel& kernel, unsigned bits) {
    return kernel.aslr ? kernel.random.below(u64{1} << bits) * page_size : 0;
}

bool loads_low(const Kernel& kernel, const Abi& abi) {
    return kernel.loads_low && abi.mode == CpuMode::Bits64;
}

// Maps the stack, and leaves room below it to grow into before the area that mmap() uses.
VirtAddr map_stack(Kernel& kernel, Process& process, const ElfImage& image) {
    constexpr u64 least_gap = 128 << 20;
    constexpr VirtAddr low_mapping_top(0xf000'0000);
    const Abi& abi = abi_of(process);
    AddressSpace& space = kernel.spaces[process.space];
    const VirtAddr top = space.top - random_pages(kernel, abi.stack_random_bits);
    const u64 gap = std::clamp(process.limits[RLIMIT_STACK].soft, least_gap, top.value / 4);
    space.mapping_top = (top - gap - random_pages(kernel, abi.mapping_random_bits)).page_start();
    if (loads_low(kernel, abi)) space.mapping_top = low_mapping_top;
    const u32 protection = PROT_READ | PROT_WRITE | (image.has_executable_stack ? PROT_EXEC : 0);
    map_area(kernel, process, {top - first_stack_size, top, protection, RegionView::Kind::Stack});
    return top;
}

u64 bias_in_mapping_area(Kernel& kernel, const Process& process, const ElfImage& image) {
    if (!image.is_position_independent) return 0;
    return kernel.spaces.view(process.space).find_gap(image.end - image.start).value - image.start;
}

using AuxiliaryVector = std::vector<std::pair<u64, u64>>;

// From the top down: the strings, then argc, argv, envp and the auxiliary vector. Returns where argc is.
VirtAddr fill_stack(Kernel& kernel, Process& process, VirtAddr top, Program& program, AuxiliaryVector facts) {
    constexpr u64 random_byte_count = 16;
    constexpr u64 stack_alignment = 16;
    UserMemory memory(kernel, process);
    const Abi& abi = abi_of(process);
    const auto push = [&](const std::string& bytes) {
        top -= bytes.size();
        memory.write(top, bytes);
        return top.value;
    };
    const auto push_all = [&](const std::vector<std::string>& strings) {
        std::vector<u64> pointers(strings.size() + 1);
        for (size_t index = strings.size(); index-- > 0;) {
            pointers[index] = push(strings[index] + '\0');
        }
        return pointers;
    };

    push(std::string(abi.word_size, '\0'));
    facts.emplace_back(AT_EXECFN, push(program.path + '\0'));
    const std::vector<u64> environment = push_all(program.environment);
    const std::vector<u64> arguments = push_all(program.arguments);
    top = VirtAddr(align_down(top.value - (kernel.aslr ? kernel.random.below(2 * page_size) : 0), stack_alignment));
    facts.emplace_back(AT_PLATFORM, push(std::string(abi.platform) + '\0'));
    facts.emplace_back(AT_RANDOM, push(kernel.random_bytes(random_byte_count)));
    facts.emplace_back(AT_NULL, 0);

    Encoder table(abi.word_size);
    table.word(program.arguments.size());
    for (const std::vector<u64>* list : {&arguments, &environment}) {
        for (const u64 pointer : *list) {
            table.word(pointer);
        }
    }
    for (const auto& [key, value] : facts) {
        table.word(key).word(value);
    }
    program.auxiliary_vector = table.bytes().substr(table.bytes().size() - facts.size() * 2 * abi.word_size);
    top = VirtAddr(align_down(top.value - table.bytes().size(), stack_alignment));
    memory.write(top, table.bytes());
    return top;
}

// Fills the process's empty address space, and returns the registers to start with.
CpuState load_program(Kernel& kernel, Process& process, const ElfImage& image, const std::optional<ElfImage>& loader,
                      Program& program) {
    constexpr unsigned heap_random_bits = 13;
    constexpr u64 ticks_per_second = 100;
    constexpr u64 smallest_signal_stack = 2048;
    constexpr u64 baseline_features = 0x0780'8111;  // FPU, TSC, CX8, CMOV, MMX, FXSR, SSE and SSE2
    const Abi& abi = abi_of(process);
    const VirtAddr stack_top = map_stack(kernel, process, image);

    // A dynamic loader run as a program goes where it always does, but its heap starts where a program's would.
    constexpr VirtAddr low_base(0x10'8000);
    const VirtAddr base =
        loads_low(kernel, abi) ? low_base : abi.program_base + random_pages(kernel, abi.mapping_random_bits);
    const bool is_at_base = image.is_position_independent && loader;
    const u64 bias = is_at_base ? align_down(base.value, image.alignment) - image.start
                                : bias_in_mapping_area(kernel, process, image);
    map_elf(kernel, process, image, bias);
    const VirtAddr heap = image.is_position_independent && !loader ? base : VirtAddr(image.end + bias);
    AddressSpace& space = kernel.spaces[process.space];
    space.heap_start = space.heap_end = heap + random_pages(kernel, heap_random_bits);

    const u64 loader_bias = loader ? bias_in_mapping_area(kernel, process, *loader) : 0;
    if (loader) map_elf(kernel, process, *loader, loader_bias);

    const AuxiliaryVector facts = {
        {AT_MINSIGSTKSZ, smallest_signal_stack},
        {AT_HWCAP, baseline_features},
        {AT_PAGESZ, page_size},
        {AT_CLKTCK, ticks_per_second},
        {AT_PHDR, image.headers + bias},
        {AT_PHENT, image.header_size},
        {AT_PHNUM, image.header_count},
        {AT_BASE, loader_bias},
        {AT_FLAGS, 0},
        {AT_ENTRY, image.entry + bias},
        {AT_UID, process.uid.real},
        {AT_EUID, process.uid.effective},
        {AT_GID, process.gid.real},
        {AT_EGID, process.gid.effective},
        {AT_SECURE, 0},
    };
    CpuState cpu;
    cpu.mode = abi.mode;
    cpu.rip = VirtAddr(loader ? loader->entry + loader_bias : image.entry + bias);
    cpu[Rsp] = fill_stack(kernel, process, stack_top, program, facts).value;
    return cpu;
}

// Whichever thread calls exec goes on under the process's own id.
void become_main_thread(Kernel& kernel, Process& process, Thread& thread) {
    if (thread.id == process.id) return;
    std::ranges::replace(kernel.scheduler.ready, thread.id, process.id);
    if (Core* core = kernel.cores.that_has(thread.id)) core->thread = process.id;
    auto node = kernel.threads.extract(thread.id);
    node.key() = node.mapped().id = process.id;
    kernel.threads.insert(std::move(node));
    process.threads = {process.id};
}

// Ignored signals stay ignored, but handlers are gone with the old program.
void forget_old_program(Kernel& kernel, Process& process, Thread& thread) {
    for (SignalAction& action : process.actions.edit()) {
        action = {.handler = action.is_ignore() ? action.handler : VirtAddr()};
    }
    while (!process.timers.empty() && process.timers.rbegin()->first >= 0) {
        delete_timer(kernel, process, process.timers.rbegin()->first);
    }
    thread.alternate_stack = {};
    thread.id_to_clear = thread.robust_futexes = {};
    close_descriptors(kernel, process, [](const Descriptor& descriptor) { return descriptor.closes_on_exec; });
    release_vfork_parent(kernel, process);
}

}  // namespace

void exec(Kernel& kernel, Thread& thread, VnodeId file, Program program) {
    Process& process = kernel.process_of(thread);
    check_executable(kernel, process, file);
    if (program.arguments.empty()) program.arguments.emplace_back();
    const ElfImage image = read_elf(kernel, follow_scripts(kernel, process, file, program));
    std::optional<ElfImage> loader;
    if (!image.interpreter.empty()) loader = read_elf(kernel, find_interpreter(kernel, process, image.interpreter));
    if (loader && loader->abi != image.abi) fail(ELIBBAD, tr("Its interpreter has another word size."));

    const SpaceId new_space = create_address_space(kernel, abi_of(image.abi).user_space_top);
    kernel.spaces[new_space].users++;
    const SpaceId old_space = std::exchange(process.space, new_space);
    const AbiId old_abi = std::exchange(process.abi, image.abi);
    try {
        thread.cpu = load_program(kernel, process, image, loader, program);
    } catch (const Failure&) {
        leave_address_space(kernel, std::exchange(process.space, old_space));
        process.abi = old_abi;
        throw;
    }

    process.space = old_space;
    remove_other_threads(kernel, thread);
    process.space = new_space;
    if (exists(old_space)) leave_address_space(kernel, old_space);
    const Pid former_id = thread.id;
    become_main_thread(kernel, process, thread);
    hold(kernel, image.file);
    if (exists(process.executable)) release(kernel, process.executable);
    process.executable = image.file;
    forget_old_program(kernel, process, thread);
    rename_thread(kernel, thread, program.path.substr(program.path.rfind('/') + 1));
    process.program = Shared(std::move(program));
    process.has_execed = true;
    kernel.observer->raise(&Observer::on_exec, process.id);
    process.tracer = {};  // the first thread may have ended, but this one has taken its place
    if (thread.tracing) trace_exec(kernel, thread, former_id);
}

}  // namespace cutaway::os
