#include "machine/machine.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "kernel/file/host_changes.h"
#include "kernel/kernel.h"
#include "kernel/run.h"

namespace cutaway {
namespace {

constexpr u64 least_ram = 256 << 10;
constexpr u64 most_memory = u64{1} << 40;

Hardware build_hardware(const MachineOptions& options) {
    if (options.ram_bytes < least_ram || options.ram_bytes > most_memory) {
        throw Error(tr("A machine cannot have {} of RAM. Give it from {} to {}.", format_size(options.ram_bytes),
                       format_size(least_ram), format_size(most_memory)));
    }
    if (options.kernel.swap_bytes > most_memory) {
        throw Error(tr("A machine cannot have {} of swap. Give it up to {}.", format_size(options.kernel.swap_bytes),
                       format_size(most_memory)));
    }
    Hardware hardware(options.ram_bytes, options.hierarchy, options.cores);
    hardware.isa = options.isa;
    hardware.has_alignment_flag = options.kernel.edition != KernelEdition::First;  // stored runs have seen none
    hardware.advertised_caches = options.advertised_caches;
    return hardware;
}

}  // namespace

MachineOptions without_caches(MachineOptions options) {
    if (!options.needs_caches) options.hierarchy = {};
    return options;
}

Machine::Machine(const MachineOptions& options, const Launch& launch, Host& host)
    : hardware_(std::make_unique<Hardware>(build_hardware(options))),
      kernel_(std::make_unique<Kernel>(*hardware_, options.kernel)) {
    Observer nobody;
    const os::Attachment attachment(*kernel_, host, nobody);
    os::boot(*kernel_, options.kernel, launch);
}

Machine::Machine(const Machine& other)
    : hardware_(std::make_unique<Hardware>(*other.hardware_)),
      kernel_(std::make_unique<Kernel>(*hardware_, *other.kernel_)) {}
Machine::Machine(Machine&& other) noexcept = default;
Machine& Machine::operator=(Machine&& other) noexcept = default;
Machine::~Machine() = default;

Machine& Machine::operator=(const Machine& other) {
    return *this = Machine(other);
}

Outcome Machine::run(Engine& engine, Host& host, Observer& observer, u64 instructions) {
    const os::Attachment attachment(*kernel_, host, observer);
    const Cpu::Streak streak(engine);
    return os::run(*kernel_, engine, instructions);
}

void Machine::save_mapped_files(Host& host) const {
    os::save_last_stores(*kernel_, host);
}

Launch launch_as_user(std::string path, std::vector<std::string> arguments) {
    Launch launch{.path = std::move(path), .arguments = std::move(arguments), .environment = own_environment()};
    std::error_code error;
    launch.folder = std::filesystem::current_path(error);
    if (error) throw Error(tr("The current folder cannot be used: {}. Change to another one.", error.message()));
    launch.user = {getuid(), getgid(), std::vector<u32>(getgroups(0, nullptr))};
    launch.user.groups.resize(getgroups(static_cast<int>(launch.user.groups.size()), launch.user.groups.data()));
    launch.umask = umask(0);
    umask(launch.umask);
    return launch;
}

}  // namespace cutaway
