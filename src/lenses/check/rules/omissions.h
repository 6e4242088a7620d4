// Notes, as the run goes, what happens out of the checker's sight. These are for the selected thread.
#pragma once

#include "lenses/check/instrument/code_map.h"
#include "lenses/check/shadow/shadow_space.h"

namespace cutaway::check {

class Checker;

// What happened out of the checker's sight. Programs and files go by their names.
struct Omissions {
    std::map<std::string, Progress> not_started;
    std::set<const Function*> other_allocators;  // that handed out blocks which glibc's did not
    std::set<std::string> hidden_allocators;
    std::set<const Function*> own_memory;  // that took memory from the kernel themselves
    std::set<std::string> not_searched_for_leaks;
    bool has_tracked_programs_block = false;
    bool has_too_many_blocks = false;  // some are then in no table, so an unknown address proves nothing
};

// The thread is at the entry point of the program that holds this function.
void note_entry(Checker& checker, const Function& function);

// An allocator that is not glibc's may only pass its calls on. Whether it does is seen when it returns.
void enter_other_allocator(Checker& checker, VirtAddr return_slot, LocationId location);
void leave_other_allocator(Checker& checker, VirtAddr result);

// The system call at `location` gave the process more memory, and glibc's allocator did not ask for it.
void note_untracked_memory(Checker& checker, LocationId location);

// The address space is given up without a search for leaks.
void note_unsearched_end(const ShadowSpace& space, Omissions& omissions);

// The process ends, and its program may never have started.
void note_end(const ShadowSpace& space, Omissions& omissions);

}  // namespace cutaway::check
