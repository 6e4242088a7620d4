// The descriptors behind the real host's handles. A file has one however often the guest has it open.
#pragma once

#include <fcntl.h>

#include <map>
#include <set>

#include "host/host.h"

namespace cutaway {

class OpenFiles {
public:
    OpenFiles();
    ~OpenFiles();
    OpenFiles(const OpenFiles&) = delete;
    OpenFiles& operator=(const OpenFiles&) = delete;

    enum class Use : u8 { Any, Read, Write, Append };
    Answer<int> descriptor(const HostFile& file, Use use);

    // A lock belongs to the descriptor that took it, so these stay the same until the file is closed.
    Answer<int> descriptor_for_flock(const HostFile& file);
    Answer<int> descriptor_for_ranges(const HostFile& file);

    void close(const HostFile& file);

    bool has_opened(u64 device, u64 inode) const { return ever_opened_.contains({device, inode}); }

private:
    struct Entry {
        int descriptor = -1;
        int access = O_RDONLY;
        bool appends = false;
        int for_flock = -1;
        int for_ranges = -1;

        void close() const;
    };

    Answer<Entry*> open(const HostFile& file, Use use);

    std::map<std::pair<u64, u64>, Entry> entries_;
    std::set<std::pair<u64, u64>> ever_opened_;
};

}  // namespace cutaway
