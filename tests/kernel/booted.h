// A kernel that has loaded a tiny program, for tests that call its inner functions directly.
#pragma once

#include "kernel/kernel.h"
#include "kernel/memory/user_memory.h"
#include "kernel/step.h"
#include "machine/guest_run.h"

namespace cutaway::os {

class Booted : public InWorkspace {
protected:
    static constexpr u64 ram_pages = 128;
    static constexpr VirtAddr base{0x1000'0000};

    void map_pages(u64 count) { map_area(kernel, process, {base, base + count * page_size, PROT_READ | PROT_WRITE}); }
    Process& fork() { return kernel.processes.at(clone_thread(kernel, thread, {})); }

    // The errno value with which an action fails, or 0.
    static int error_of(const auto& action) {
        try {
            action();
            return 0;
        } catch (const Failure& failure) {
            return failure.error;
        }
    }

    std::string source = workspace.write("guest.s", ".globl _start\n_start: mov $39, %eax; syscall; ud2\n");  // getpid
    test::GuestRun guest{workspace,
                         {workspace.build(source, {"-nostdlib", "-static"})},
                         {.ram_bytes = ram_pages * page_size, .kernel = {.swap_bytes = ram_pages * page_size}}};
    Kernel& kernel = guest.machine.kernel();
    Attachment attachment{kernel, guest.host, guest.observer};
    Process& process = kernel.processes.at(first_pid);
    Thread& thread = kernel.threads.at(first_pid);
    UserMemory memory{kernel, process};
};

}  // namespace cutaway::os
