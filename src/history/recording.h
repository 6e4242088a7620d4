// A run in a file: how the machine was built, and all that it learned from its host. That is enough to live the run
// again on a computer that has neither the program nor its libraries.
//
// The file is the line "cutaway recording VERSION", and then one zlib stream of the fields below, as a Packer has them.
#pragma once

#include <functional>
#include <map>

#include "host/journal.h"
#include "machine/machine.h"
#include "program/source_files.h"

namespace cutaway {

struct Recording {
    std::string program_name;
    std::string machine_name;
    MachineOptions machine;
    Launch launch;

    u64 instructions = 0;
    bool is_cut = false;                         // the program had not ended
    std::map<std::string, std::string> sources;  // by the paths in the debug information
    std::shared_ptr<Journal::Contents> journal;  // Journal(world, journal) answers as the recorded host did
};

// Adds what a run has shown to the first four fields. The programs and libraries go in whole, for their symbols.
void complete_recording(Recording& recording, const Machine& machine, Journal& journal, const FileReader& read_source);

bool is_recording(const std::string& path);

// These throw an Error that names the file and the cause. Only its owner can read a new recording.
void write_recording(const std::string& path, const Recording& recording);
Recording read_recording(const std::string& path);

struct Redaction {
    std::vector<std::string> kept;  // the names of variables
    std::vector<std::string> blanked;
    bool is_verified = true;  // otherwise the search was stopped, and the replay may need a value that is gone
};

// A blanked value becomes as many x's as it had bytes, so that every address stays the same.
Redaction redact_environment(Recording& recording, const std::function<bool()>& should_stop);

}  // namespace cutaway
