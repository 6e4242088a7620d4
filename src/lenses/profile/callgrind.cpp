#include "base/text.h"
#include "lenses/profile/call_graph.h"

namespace cutaway {
namespace {

struct Event {
    std::string_view name;
    std::string_view meaning;
};

// In the order of figures().
constexpr auto events = std::to_array<Event>({{"Cycles", "Cycles"},
                                              {"Ir", "Instructions"},
                                              {"Data", "Data accesses"},
                                              {"L1i", "L1i misses"},
                                              {"L1d", "L1d misses"},
                                              {"L2", "L2 misses"},
                                              {"L3", "L3 misses"},
                                              {"iTLB", "iTLB misses"},
                                              {"dTLB", "dTLB misses"},
                                              {"L2TLB", "L2 TLB misses"}});

std::string figures(const Costs& costs) {
    return fmt::format("{} {} {} {} {}", costs.cycles(), costs.instructions, costs.data_accesses,
                       fmt::join(costs.cache_misses, " "), fmt::join(costs.tlb_misses, " "));
}

// The format gives a name in full once, with a number, and afterwards only the number.
class NameTable {
public:
    std::string operator()(std::string_view name) {
        const auto [found, is_new] = numbers_.try_emplace(std::string(name), numbers_.size() + 1);
        if (!is_new) return fmt::format("({})", found->second);
        return fmt::format("({}) {}", found->second, name.empty() ? "???" : printable(name));
    }

private:
    std::map<std::string, size_t> numbers_;
};

class Writer {
public:
    Writer(Inspector& inspector, const std::vector<CallEdge>& edges) : inspector_(inspector) {
        for (const CallEdge& edge : edges) {
            const CodePlace caller = start_of_function(inspector.locate(edge.site));
            calls_[{caller.binary, caller.address}].push_back(&edge);
        }
    }

    void write_header(const std::string& command, const Costs& totals) {
        text += fmt::format("# callgrind format\nversion: 1\ncreator: cutaway\ncmd: {}\n\npositions: line\n",
                            printable(command));
        std::string names;
        for (const Event& event : events) {
            text += fmt::format("event: {} : {}\n", event.name, event.meaning);
            names += fmt::format(" {}", event.name);
        }
        text += fmt::format("events:{}\nsummary: {}\n", names, figures(totals));
    }

    void write_function(const FunctionCosts& function) {
        const std::string_view home = line_to_charge(function.start).file;
        text += fmt::format("\nob={}\nfl={}\nfn={}\n", objects_(path_of(function.start)), file(home),
                            functions_(function.name));
        current_file_ = home;
        for (const auto& [line, costs] : function.lines) {
            enter_file(line, home);
            text += fmt::format("{} {}\n", line.line, figures(costs));
        }
        for (const CallEdge* edge : calls_[{function.start.binary, function.start.address}]) {
            write_call(*edge, home);
        }
        enter_file({}, home);
    }

    std::string text;

private:
    static std::string path_of(const CodePlace& place) { return place.binary != nullptr ? place.binary->path() : ""; }

    // callgrind_annotate shortens the paths of some lines but not of others, and so needs them short already.
    std::string file(std::string_view path) { return files_(short_path(path)); }

    void enter_file(const SourceLine& line, std::string_view home) {
        const std::string_view path = line.file.empty() ? home : line.file;
        if (path != current_file_) text += fmt::format("{}={}\n", path == home ? "fe" : "fi", file(path));
        current_file_ = path;
    }

    void write_call(const CallEdge& edge, std::string_view home) {
        const SourceLine site = line_to_charge(inspector_.locate(edge.site));
        const CodePlace callee = inspector_.locate(edge.target);
        const SourceLine entry = line_to_charge(start_of_function(callee));
        enter_file(site, home);
        text +=
            fmt::format("cob={}\ncfi={}\ncfn={}\ncalls={} {}\n{} {}\n", objects_(path_of(callee)), file(entry.file),
                        functions_(callee.function_name()), edge.calls, entry.line, site.line, figures(edge.inclusive));
    }

    Inspector& inspector_;
    std::map<std::pair<Binary*, LinkAddr>, std::vector<const CallEdge*>> calls_;  // by caller
    NameTable objects_;
    NameTable files_;
    NameTable functions_;
    std::string_view current_file_;
};

}  // namespace

std::string to_callgrind(const Profile& profile, const std::vector<CallEdge>& edges, const std::string& command,
                         Inspector& inspector) {
    Writer writer(inspector, edges);
    writer.write_header(command, inspector.hardware().totals());
    for (const FunctionCosts& function : profile.functions) {
        writer.write_function(function);
    }
    return std::move(writer.text);
}

}  // namespace cutaway
