#include "courses/cache/transpose.h"

#include <cmath>

#include "base/embedded.h"
#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "courses/source_reader.h"
#include "host/real_host.h"
#include "lenses/faults/fault_lens.h"
#include "machine/lens_set.h"
#include "program/program.h"

namespace cutaway {
std::span<const EmbeddedFile> transpose_harness_files();
}

namespace cutaway::cachelab {
namespace {

constexpr u64 most_instructions = 30'000'000;
constexpr size_t most_misses = 250'000;
constexpr std::string_view submission = "Transpose submission";

// As in presets/transpose/harness.c.
struct Lab {
    using Matrix = std::array<u32, size_t{longest_side} * longest_side>;

    char start_marker;
    char end_marker;
    alignas(32) Matrix a;
    Matrix b;
    u32 columns;
    u32 rows;
    alignas(32) u64 function;
    u32 function_count;
    std::array<std::array<char, 128>, 100> descriptions;
};

struct Grade {
    MatrixShape shape;
    double full_marks_at;
    double no_marks_at;
    double points;
};
constexpr auto grades =
    std::to_array<Grade>({{{32, 32}, 300, 600, 8}, {{64, 64}, 1300, 2000, 8}, {{61, 67}, 2000, 3000, 10}});

// Feeds the lab's cache with every access between the two markers, but for those to the stack.
class MissLens : public Observer {
public:
    MissLens(Inspector& inspector, VirtAddr lab, const Geometry& geometry, Trial& trial)
        : inspector_(inspector), lab_(lab), cache_(geometry), trial_(trial) {}

    bool has_ended() const { return has_ended_; }
    Counts counts() const { return cache_.counts(); }

    CpuInterests interests() const override { return {.instructions = true, .accesses = true}; }
    void on_instruction(VirtAddr address, unsigned /*length*/) override { instruction_ = address; }

    void on_access(const DataAccess& access) override {
        const bool writes = access.access == Access::Write;
        if (access.address >= stack_floor_ || has_ended_) return;
        has_ended_ = writes && access.address == lab_ + offsetof(Lab, end_marker);
        const Element element = element_at(access.address);
        if (writes && element.matrix == 'A') trial_.writes_a = true;
        observe(access.address, element, writes);
        if (access.modifies) observe(access.address, element, true);
    }

    // Call it when the start marker has just been written.
    void begin() {
        for (const RegionView& region : view_regions(inspector_.kernel(), first_pid)) {
            if (region.kind != RegionView::Kind::Stack) continue;
            stack_floor_ = region.end - view_process(inspector_.kernel(), first_pid).stack_limit;
        }
        cache_.access(lab_.value, true);
    }

private:
    Element element_at(VirtAddr address) const {
        const auto [columns, rows] = trial_.shape;
        const u64 in_a = (address - lab_ - offsetof(Lab, a)) / sizeof(u32);
        const u64 in_b = (address - lab_ - offsetof(Lab, b)) / sizeof(u32);
        if (in_a < u64{columns} * rows)
            return {'A', static_cast<u32>(in_a / columns), static_cast<u32>(in_a % columns)};
        if (in_b < u64{columns} * rows) return {'B', static_cast<u32>(in_b / rows), static_cast<u32>(in_b % rows)};
        return {};
    }

    u32 current_line() {
        const auto [found, is_new] = lines_.try_emplace(instruction_.value);
        if (is_new) {
            const CodePlace place = inspector_.locate(first_pid, instruction_);
            if (place.binary != nullptr)
                found->second = place.binary->users_line_at(place.address).value_or(SourceLine()).line;
        }
        return found->second;
    }

    void observe(VirtAddr address, const Element& element, bool writes) {
        const AccessOutcome outcome = cache_.access(address.value, writes);
        if (outcome.hits) return;
        if (outcome.victim.state != Cache::State::Empty) evictors_[outcome.victim.block] = element;
        if (element.matrix == '?' || trial_.misses.size() == most_misses) return;
        const u64 block = address.value >> cache_.geometry().line_bits;
        const auto evictor = evictors_.find(block);
        trial_.misses.push_back({element, block % cache_.geometry().sets, current_line(),
                                 evictor == evictors_.end() ? std::nullopt : std::optional(evictor->second)});
    }

    Inspector& inspector_;
    VirtAddr lab_;
    LabCache cache_;
    Trial& trial_;
    VirtAddr stack_floor_;
    VirtAddr instruction_;
    bool has_ended_ = false;
    std::unordered_map<u64, Element> evictors_;  // by block: the access that last pushed it out
    std::unordered_map<u64, u32> lines_;         // by instruction
};

// The student's file, compiled as the lab does it, with the harness.
class Harness {
public:
    explicit Harness(const std::string& file) {
        if (!file.ends_with(".c")) throw Error(tr("{}: expected a C file, such as trans.c", printable(file)));
        const TemporaryFolder folder;
        for (const EmbeddedFile& part : transpose_harness_files()) {
            write_file(folder.path() / part.name, part.content);
        }
        program_ = prepare_program(
            {file, folder.path() / "harness.c"},
            {.flags = {"-std=gnu11", "-no-pie", "-fno-pie", "-fno-stack-protector", "-I", folder.path()}});
        const ElfFile elf(read_file(program_.path, u64{1} << 30));
        const Symbols symbols(elf);
        const auto lab = std::ranges::find(symbols.variables(), "cutaway_lab", &Symbol::linker_name);
        if (lab == symbols.variables().end()) throw Error(tr("{}: the compiler left no symbols", printable(file)));
        lab_ = VirtAddr{lab->start.value};
    }

    std::vector<std::string> descriptions() {
        Machine machine = start({1, 1}, 0);
        const std::unique_ptr<Lab> lab = read_lab(machine);
        std::vector<std::string> texts;
        for (size_t i = 0; i < std::min<size_t>(lab->function_count, lab->descriptions.size()); i++) {
            lab->descriptions[i].back() = '\0';
            texts.push_back(printable(lab->descriptions[i].data()));
        }
        return texts;
    }

    Trial run(u32 function, MatrixShape shape, const Geometry& geometry) {
        Trial trial{function, shape};
        Machine machine = start(shape, function);
        const std::unique_ptr<Lab> before = read_lab(machine);
        const std::filesystem::path folder = std::filesystem::path(program_.name).parent_path();
        Inspector inspector(machine, host_, {.read_file = source_reader_within({folder})});
        MissLens misses(inspector, lab_, geometry, trial);
        FaultLens faults(inspector);
        LensSet lenses(machine);
        lenses.add(misses);
        lenses.add(faults);
        misses.begin();
        run_to_marker(machine, offsetof(Lab, end_marker), lenses);

        trial.counts = misses.counts();
        trial.diagnostics = faults.diagnostics();
        if (!misses.has_ended()) {
            trial.verdict = trial.diagnostics.empty() ? Trial::Verdict::Unfinished : Trial::Verdict::Crashed;
            return trial;
        }
        trial.first_wrong = find_wrong_element(before->a, read_lab(machine)->b, shape);
        if (trial.first_wrong) trial.verdict = Trial::Verdict::Wrong;
        return trial;
    }

private:
    bool run_to_marker(Machine& machine, size_t marker, Observer& observer) {
        Engine engine;
        engine.set_watchpoints({{lab_ + marker, 1}});
        return machine.run(engine, host_, observer, most_instructions) == Outcome::Requested;
    }

    // A machine that is about to call the function.
    Machine start(MatrixShape shape, u32 function) {
        const std::vector<std::string> arguments = {"harness", std::to_string(shape.columns),
                                                    std::to_string(shape.rows), std::to_string(function)};
        Machine machine({.kernel = {.sandbox = true}}, launch_as_user(program_.path, arguments), host_);
        Observer nobody;
        if (!run_to_marker(machine, offsetof(Lab, start_marker), nobody)) {
            throw Error(tr("{}: registerFunctions() did not return", printable(program_.name)));
        }
        return machine;
    }

    std::unique_ptr<Lab> read_lab(const Machine& machine) {
        auto lab = std::make_unique<Lab>();
        peek(machine.kernel(), host_, first_pid, lab_, {reinterpret_cast<u8*>(lab.get()), sizeof(Lab)});
        return lab;
    }

    static std::optional<Element> find_wrong_element(const Lab::Matrix& a, const Lab::Matrix& b, MatrixShape shape) {
        for (u32 row = 0; row < shape.columns; row++) {
            for (u32 column = 0; column < shape.rows; column++) {
                if (b[row * shape.rows + column] != a[column * shape.columns + row]) return Element{'B', row, column};
            }
        }
        return std::nullopt;
    }

    RealHost host_{{.input = -1, .output = 2, .catches_signals = false}};  // what it prints stays out of the report
    Program program_;
    VirtAddr lab_;
};

void grade(Trial& trial) {
    const auto found = std::ranges::find(grades, trial.shape, &Grade::shape);
    if (found == grades.end()) return;
    trial.most_points = found->points;
    if (trial.verdict != Trial::Verdict::Correct) return;
    const double share =
        (found->no_marks_at - static_cast<double>(trial.counts.misses)) / (found->no_marks_at - found->full_marks_at);
    trial.points = std::round(10 * found->points * std::clamp(share, 0.0, 1.0)) / 10;
}

u32 choose_function(const TransposeResult& result, std::optional<u32> wanted) {
    const std::vector<std::string>& descriptions = result.descriptions;
    if (wanted && *wanted >= descriptions.size()) {
        throw Error(
            tr("{}: it has no function {}. They count from 0, in the order of registering.", result.file, *wanted));
    }
    if (wanted) return *wanted;
    const auto found = std::ranges::find(descriptions, submission);
    if (found == descriptions.end()) {
        throw Error(tr("{}: no function is registered as \"{}\", which is the one that the lab grades", result.file,
                       submission));
    }
    return found - descriptions.begin();
}

}  // namespace

bool TransposeResult::is_correct() const {
    return std::ranges::all_of(trials, [this](const Trial& trial) {
        return trial.function != function || trial.verdict == Trial::Verdict::Correct;
    });
}

TransposeResult score_transpose(const std::string& file, const TransposeOptions& options) {
    Harness harness(file);
    TransposeResult result{printable(file), options.geometry, harness.descriptions()};
    result.function = choose_function(result, options.function);

    const std::vector shapes = options.shape ? std::vector{*options.shape} : transformed(grades, &Grade::shape);
    const bool is_graded = options.geometry == TransposeOptions().geometry;

    for (u32 function = 0; function < result.descriptions.size(); function++) {
        for (const MatrixShape shape : shapes) {
            Trial& trial = result.trials.emplace_back(harness.run(function, shape, options.geometry));
            if (is_graded) grade(trial);
            if (function != result.function) trial.misses = {};
        }
    }
    return result;
}

}  // namespace cutaway::cachelab
