// A recording is made to be shared, and an environment holds tokens and passwords. Which variables a run needs cannot
// be told from what it reads: getenv() passes over them all, and a shell copies them all. So the run is replayed with
// their values blanked out, and a value is kept only if the replay goes differently without it.
#include "base/error.h"
#include "history/recording.h"
#include "host/packing.h"
#include "host/typed_host.h"

namespace cutaway {
namespace {

// Replays are compared after each slice of this many instructions.
constexpr u64 slice = 1 << 20;
constexpr size_t whole_run = ~size_t{0};

// Both the host and the observer of a replay. It folds all that the guest does into one number.
class Witness : public Journal, public Observer {
public:
    using Journal::Journal;

    template <typename... Values>
    void note(const Values&... values) {
        digest = std::hash<std::string>()(pack(digest, values...));
    }

    Answer<FileStatus> status(const std::string& path) override {
        note(path);
        return Journal::status(path);
    }
    int write(const HostFile& file, u64 offset, std::string_view bytes) override {
        note(offset, std::string(bytes));
        return Journal::write(file, offset, bytes);
    }
    int append(const HostFile& file, std::string_view bytes) override {
        note(std::string(bytes));
        return Journal::append(file, bytes);
    }
    int change(const FileChange& change) override {
        note(change.path, change.other);
        return Journal::change(change);
    }
    int write_output(StandardStream stream, std::string_view bytes) override {
        note(stream, std::string(bytes));
        return Journal::write_output(stream, bytes);
    }

    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override {
        note(call.number, result.value);
    }
    void on_fault(const FaultEvent& fault) override { note(fault.signal, fault.stop.address.value); }
    void on_exit(Pid process, ExitStatus status) override { note(process, status.code, status.signal); }

    u64 digest = 0;
};

class Replay {
public:
    Replay(const Recording& recording, const Launch& launch, Host& silent, Engine& engine)
        : witness_(silent, recording.journal),
          machine_(without_caches(recording.machine), launch, witness_),
          engine_(engine),
          limit_(recording.is_cut ? recording.instructions : ~u64{0}) {}

    bool has_ended() const { return has_ended_; }

    // Returns the digest of all that has happened so far.
    u64 run_slice() {
        const u64 budget = std::min(slice, limit_ - machine_.hardware().instructions);
        const Outcome outcome = machine_.run(engine_, witness_, witness_, budget);
        has_ended_ = outcome != Outcome::Budget || machine_.hardware().instructions == limit_;
        witness_.note(outcome, machine_.hardware().instructions);
        if (const std::optional<Pid> thread = running_thread(machine_.kernel())) {
            witness_.note(view_thread(machine_.kernel(), *thread).registers.rip.value);
        }
        return witness_.digest;
    }

private:
    Witness witness_;
    Machine machine_;
    Engine& engine_;
    u64 limit_;
    bool has_ended_ = false;
};

using Variables = std::span<const size_t>;  // by their places in the environment

Launch with_blanks(Launch launch, Variables blanked) {
    for (const size_t index : blanked) {
        std::string& variable = launch.environment[index];
        const size_t value = variable.find('=') + 1;
        variable.replace(value, variable.size() - value, variable.size() - value, 'x');
    }
    return launch;
}

class Search {
public:
    Search(const Recording& recording, const std::function<bool()>& should_stop)
        : recording_(recording), should_stop_(should_stop) {}

    // Takes out of `blanked` each variable that the run needs. False if it was stopped first.
    bool remove_needed(std::vector<size_t>& blanked) {
        while (const std::optional<size_t> difference = first_difference(blanked, whole_run)) {
            // With none blanked there is no difference, and with all there is. Halving finds the one that tips it.
            size_t harmless = 0;
            size_t harmful = blanked.size();
            invariant(harmful > 0, "a replay went differently the second time");
            while (harmful - harmless > 1) {
                const size_t middle = (harmless + harmful) / 2;
                (first_difference(Variables(blanked).first(middle), *difference) ? harmful : harmless) = middle;
            }
            if (should_stop_()) break;
            blanked.erase(blanked.begin() + static_cast<i64>(harmless));
        }
        return !should_stop_();
    }

private:
    // The first slice, up to `last`, after which the run with these blanks is not the recorded one.
    std::optional<size_t> first_difference(Variables blanked, size_t last) {
        Replay trial(recording_, with_blanks(recording_.launch, blanked), silent_, engine_);
        for (size_t index = 0; index <= last && !trial.has_ended() && !should_stop_(); index++) {
            if (index == digests_.size()) digests_.push_back(original_.run_slice());
            if (trial.run_slice() != digests_[index]) return index;
        }
        return std::nullopt;
    }

    const Recording& recording_;
    const std::function<bool()>& should_stop_;
    TypedHost silent_;
    Engine engine_;
    Replay original_{recording_, recording_.launch, silent_, engine_};
    std::vector<u64> digests_;  // of the original, after each slice
};

}  // namespace

Redaction redact_environment(Recording& recording, const std::function<bool()>& should_stop) {
    const std::vector<std::string>& environment = recording.launch.environment;
    std::vector<size_t> with_values;
    for (size_t index = 0; index < environment.size(); index++) {
        if (environment[index].find('=') + 1 < environment[index].size()) with_values.push_back(index);
    }
    if (with_values.empty()) return {};

    std::vector<size_t> blanked = with_values;
    Redaction redaction = {.is_verified = Search(recording, should_stop).remove_needed(blanked)};
    for (const size_t index : with_values) {
        const std::string name = environment[index].substr(0, environment[index].find('='));
        (std::ranges::binary_search(blanked, index) ? redaction.blanked : redaction.kept).push_back(name);
    }
    recording.launch = with_blanks(recording.launch, blanked);
    return redaction;
}

}  // namespace cutaway
