#include "lenses/check/ci/suppressions.h"

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"

namespace cutaway::check {
namespace {

struct MemcheckKind {
    std::string_view name;
    Symptom::Kind symptom = Symptom::Kind::Other;
    u64 size = 0;
};

constexpr auto memcheck_kinds = std::to_array<MemcheckKind>({
    {"Addr1", Symptom::Kind::Address, 1},
    {"Addr2", Symptom::Kind::Address, 2},
    {"Addr4", Symptom::Kind::Address, 4},
    {"Addr8", Symptom::Kind::Address, 8},
    {"Addr16", Symptom::Kind::Address, 16},
    {"Addr32", Symptom::Kind::Address, 32},
    {"Value1", Symptom::Kind::Value, 1},
    {"Value2", Symptom::Kind::Value, 2},
    {"Value4", Symptom::Kind::Value, 4},
    {"Value8", Symptom::Kind::Value, 8},
    {"Value16", Symptom::Kind::Value, 16},
    {"Value32", Symptom::Kind::Value, 32},
    {"Cond", Symptom::Kind::Condition},
    {"Value0", Symptom::Kind::Condition},
    {"Param", Symptom::Kind::Parameter},
    {"Free", Symptom::Kind::Free},
    {"Jump", Symptom::Kind::Jump},
    {"Overlap", Symptom::Kind::Overlap},
    {"FishyValue", Symptom::Kind::FishyValue},
    {"Leak", Symptom::Kind::Leak},

    // Cutaway reports none of these, but a file may well have them.
    {"User"},
    {"CoreMem"},
    {"Mempool"},
    {"ReallocZero"},
    {"BadAlign"},
    {"BadSize"},
    {"UnsafeZeroSize"},
    {"SizeMismatch"},
    {"AlignMismatch"},
});

// In the order of FramePattern::Kind.
constexpr auto frame_prefixes = std::to_array<std::string_view>({"fun:", "obj:", "src:"});
constexpr std::string_view any_frames = "...";
constexpr std::string_view leak_kinds_prefix = "match-leak-kinds:";

bool names_call(Symptom::Kind symptom) {
    return symptom == Symptom::Kind::Parameter || symptom == Symptom::Kind::FishyValue;
}

bool is_frame_line(std::string_view line) {
    return line == any_frames || contains(frame_prefixes, line.substr(0, frame_prefixes[0].size()));
}

class SuppressionReader {
public:
    SuppressionReader(std::string_view text, const std::string& file) : lines_(split_lines(text)), file_(file) {}

    // file = { "{" name tools ":" kind [ extra line ] frame { frame } "}" }
    std::vector<Suppression> read_all() {
        std::vector<Suppression> suppressions;
        while (advance()) {
            if (line_ != "{") fail(tr("a suppression starts with an opening brace, on a line of its own"));
            opening_ = number_;
            if (std::optional<Suppression> suppression = read_one()) suppressions.push_back(std::move(*suppression));
        }
        return suppressions;
    }

private:
    [[noreturn]] void fail(std::string message) const {
        const std::string_view whole = lines_[number_ - 1];
        const QuotedLine quoted = {std::string(whole), number_, whole.find(trim(whole)), trim(whole).size()};
        throw Error(render_in_file(error_at(quoted, std::move(message)), file_));
    }

    // Goes to the next line that is neither blank nor a comment. Returns false if there is none.
    bool advance() {
        while (number_ < lines_.size()) {
            line_ = trim(lines_[number_++]);
            if (!line_.empty() && !line_.starts_with('#')) return true;
        }
        return false;
    }

    void advance_within() {
        if (advance()) return;
        number_ = opening_;
        fail(tr("this suppression has no closing brace"));
    }

    std::optional<Suppression> read_one() {
        advance_within();
        if (line_ == "}") fail(tr("this suppression is empty"));
        Suppression suppression = {.name = std::string(line_), .file = file_, .line = number_};
        advance_within();
        if (!read_kind(suppression)) {
            while (line_ != "}")
                advance_within();
            return std::nullopt;
        }
        const bool has_call = names_call(suppression.symptom) || line_.ends_with(":CoreMem");
        advance_within();
        if (has_call) read_call(suppression);
        if (line_.starts_with(leak_kinds_prefix)) read_leak_kinds(suppression);
        read_frames(suppression);
        return suppression;
    }

    // Returns false if it is for other tools.
    bool read_kind(Suppression& suppression) const {
        const size_t colon = line_.find(':');
        if (colon == line_.npos || is_frame_line(line_)) {
            fail(tr("after a suppression's name come a tool and a kind, such as Memcheck:Leak"));
        }
        const std::vector<std::string_view> tools = words_in(line_.substr(0, colon), ", \t");
        const std::string_view name = trim(line_.substr(colon + 1));
        const bool is_cutaways = contains(tools, "Cutaway");
        if (contains(tools, "Helgrind") && name == "Race") suppression.finding = FindingKind::DataRace;
        if (!is_cutaways && !contains(tools, "Memcheck")) return suppression.finding.has_value();

        if (is_cutaways) suppression.finding = finding_kind_named(name);
        if (suppression.finding) return true;
        const auto* kind = std::ranges::find(memcheck_kinds, name, &MemcheckKind::name);
        if (kind == memcheck_kinds.end()) {
            fail(
                tr("'{}' is no kind of error. Memcheck's are such as Leak, Addr4 and Cond, and Cutaway's such as "
                   "member-overflow.",
                   fit(name, longest_quoted_word)));
        }
        suppression.symptom = kind->symptom;
        suppression.size = kind->size;
        return true;
    }

    void read_call(Suppression& suppression) {
        if (is_frame_line(line_) || line_ == "}") fail(tr("a line such as write(buf) must come before the frames"));
        suppression.call = line_;
        advance_within();
    }

    void read_leak_kinds(Suppression& suppression) {
        if (suppression.symptom != Symptom::Kind::Leak && suppression.finding != FindingKind::Leak) {
            fail(tr("only a suppression of leaks can have this line"));
        }
        try {
            suppression.leak_kinds = parse_leak_kinds(line_.substr(leak_kinds_prefix.size()));
        } catch (const Error& error) {
            fail(error.what());
        }
        advance_within();
    }

    void read_frames(Suppression& suppression) {
        constexpr size_t most_frames = 500;  // as in Valgrind
        for (; line_ != "}"; advance_within()) {
            if (suppression.frames.size() == most_frames) fail(tr("a suppression has at most {} frames", most_frames));
            suppression.frames.push_back(read_frame());
        }
        const auto says_nothing = [](const FramePattern& frame) { return frame.kind == FramePattern::Kind::AnyFrames; };
        if (std::ranges::all_of(suppression.frames, says_nothing)) {
            fail(tr("a suppression needs at least one line that starts with fun:, obj: or src:"));
        }
    }

    // frame = "..." | "fun:" name | "obj:" path | "src:" file [ ":" line ]
    FramePattern read_frame() const {
        if (!is_frame_line(line_)) fail(tr("a frame is ..., or starts with fun:, obj: or src:"));
        if (line_ == any_frames) return {};
        const size_t length = frame_prefixes[0].size();
        const auto* prefix = std::ranges::find(frame_prefixes, line_.substr(0, length));
        FramePattern frame = {static_cast<FramePattern::Kind>(prefix - frame_prefixes.begin()),
                              std::string(trim(line_.substr(length)))};
        const size_t colon = frame.text.find(':');
        if (frame.kind != FramePattern::Kind::Source || colon == frame.text.npos) return frame;

        const std::optional<u32> line = number_from<u32>(trim(frame.text.substr(colon + 1)));
        if (!line) fail(tr("a place in a source is written src:list.c or src:list.c:12"));
        frame.line = *line;
        frame.text.erase(colon);
        return frame;
    }

    static constexpr size_t longest_quoted_word = 40;

    std::vector<std::string_view> lines_;
    const std::string& file_;
    std::string_view line_;  // without the blanks around it
    size_t number_ = 0;      // of that line, from 1
    size_t opening_ = 0;     // the number of the line with the last {
};

std::string name_kind(const Suppression& suppression) {
    if (suppression.finding) return fmt::format("Cutaway:{}", name_of(*suppression.finding));
    const auto* kind = std::ranges::find_if(memcheck_kinds, [&](const MemcheckKind& row) {
        return row.symptom == suppression.symptom && row.size == suppression.size;
    });
    return fmt::format("Memcheck:{}", kind != memcheck_kinds.end() ? kind->name : "Addr1");
}

std::string to_text(const FramePattern& frame) {
    if (frame.kind == FramePattern::Kind::AnyFrames) return std::string(any_frames);
    std::string text = std::string(frame_prefixes[static_cast<size_t>(frame.kind)]) + frame.text;
    return frame.line != 0 ? fmt::format("{}:{}", text, frame.line) : text;
}

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& file) {
    return SuppressionReader(text, file).read_all();
}

std::vector<Suppression> read_suppressions(const std::string& file) {
    constexpr u64 size_limit = 16 << 20;
    return parse_suppressions(read_file(file, size_limit), file);
}

Suppression suppression_for(FindingKind kind, const Symptom& symptom) {
    if (!is_known_to_memcheck(kind)) return {.finding = kind};
    Suppression suppression = {.symptom = symptom.kind};
    if (symptom.kind == Symptom::Kind::Address || symptom.kind == Symptom::Kind::Value) suppression.size = symptom.size;
    if (symptom.kind == Symptom::Kind::Leak) suppression.leak_kinds = {symptom.leak};
    if (names_call(symptom.kind)) suppression.call = name_parameter(symptom);
    return suppression;
}

std::string name_parameter(const Symptom& symptom) {
    if (symptom.kind == Symptom::Kind::FishyValue) return fmt::format("{}(size)", symptom.routine);
    return fmt::format("{}({})", symptom.routine, symptom.size != 0 ? "buf" : "arg");
}

std::string to_text(const Suppression& suppression) {
    Words lines = {suppression.name, name_kind(suppression)};
    if (!suppression.call.empty()) lines.push_back(suppression.call);
    if (suppression.leak_kinds.size() < every_leak_kind.size()) {
        const auto names = transformed(suppression.leak_kinds, [](LeakKind kind) { return name_of(kind); });
        lines.push_back(fmt::format("{} {}", leak_kinds_prefix, names.empty() ? "none" : join(names, ",")));
    }
    for (const FramePattern& frame : suppression.frames) {
        lines.push_back(to_text(frame));
    }
    return fmt::format("{{\n   {}\n}}\n", join(lines, "\n   "));
}

}  // namespace cutaway::check
