// The computer that Cutaway itself runs on.
#pragma once

#include <functional>

#include "host/real_files.h"
#include "host/real_streams.h"

namespace cutaway {

class RealHost : public RealStreams {
public:
    explicit RealHost(const RealHostOptions& options = {}) : RealStreams(options) {}

    // Whether a machine has opened this file, under any of its names.
    bool has_opened(const std::string& path) const;

    Nanoseconds date() override;
    void catch_up() override {}
    Answer<FileStatus> status(const std::string& path) override;
    Answer<std::string> read_link(const std::string& path) override;
    Answer<std::vector<DirectoryEntry>> list(const std::string& path) override;
    int check_access(const std::string& path, u32 permissions) override;
    int open(const HostFile& file, bool for_writing) override;
    void close(const HostFile& file) override { files_.close(file); }
    Answer<u64> read(const HostFile& file, u64 offset, std::span<char> bytes) override;
    int write(const HostFile& file, u64 offset, std::string_view bytes) override;
    Answer<FileVersion> version(const HostFile& file) override;
    int append(const HostFile& file, std::string_view bytes) override;
    int lock(const HostFile& file, const HostLock& lock, Nanoseconds patience) override;
    HostLock find_conflict(const HostFile& file, const HostLock& wanted) override;
    int resize(const HostFile& file, u64 size) override;
    int change(const FileChange& change) override;

private:
    OpenFiles files_;
};

// Real files, with pipes for the standard streams. The input is empty, and the output goes to the printer, if any.
class PipedHost : public RealHost {
public:
    using Printer = std::function<void(std::string_view text)>;
    explicit PipedHost(Printer printer) : RealHost({.catches_signals = false}), printer_(std::move(printer)) {}

    StreamDescription describe(StandardStream /*stream*/) override { return {StreamDescription::Kind::Pipe}; }
    Input read_input(const InputRequest& /*request*/) override { return {.ended = true}; }
    int write_output(StandardStream /*stream*/, std::string_view bytes) override {
        if (printer_) printer_(bytes);
        return 0;
    }

private:
    Printer printer_;
};

}  // namespace cutaway
