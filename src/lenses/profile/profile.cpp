#include "lenses/profile/profile.h"

namespace cutaway {
namespace {

class Profiler {
public:
    Profiler(Inspector& inspector, const ProfileOptions& options) : inspector_(inspector), options_(options) {}

    void add(const Engine::InstructionCosts& instruction) {
        if (!options_.names_library_functions && is_system_library(instruction.origin.file)) {
            unnamed_.costs += instruction.costs;
            return;
        }
        const CodePlace place = locate(instruction.origin);
        FunctionCosts& function = function_at(place);
        function.costs += instruction.costs;
        const SourceLine line = line_to_charge(place);
        if (line_costs_ == nullptr || line.line != line_.line || line.file != line_.file) {
            line_ = line;
            line_costs_ = &function.lines[line];
        }
        *line_costs_ += instruction.costs;

        // Each time a function's first instruction runs is a call, unless a loop in the function went back to it.
        if (!function.start.address) return;
        if (place.address == function.start.address) function.calls += instruction.costs.instructions;
        const LinkAddr target = place.address + (instruction.target - instruction.address);
        if (target == function.start.address) function.calls -= instruction.jumps;
    }

    void add(CodeOrigin origin, const CoreCosts& costs) {
        const CodePlace place = inspector_.locate(origin);
        FunctionCosts& function = function_at(place);
        function.core += costs;
        function.core_lines[line_to_charge(place)] += costs;
    }

    Profile finish() {
        Profile profile;
        unnamed_.cycles = unnamed_.costs.cycles();
        if (unnamed_.cycles > 0) profile.functions.push_back(unnamed_);
        for (auto& [start, function] : functions_) {
            if (function.costs.cycles() == 0) continue;
            function.cycles = cycles_of(function.costs, function.core);
            // A run may stop between a jump and its target.
            if (static_cast<i64>(function.calls) < 0) function.calls = 0;
            profile.functions.push_back(std::move(function));
        }
        std::ranges::sort(profile.functions, [](const FunctionCosts& left, const FunctionCosts& right) {
            if (left.cycles != right.cycles) return left.cycles > right.cycles;
            return std::tie(left.name, left.binary, left.start.address) <
                   std::tie(right.name, right.binary, right.start.address);
        });
        profile.lines = gather_lines(profile.functions);
        if (!profile.lines.empty()) disown_system_programs(profile.functions);
        return profile;
    }

private:
    u64 cycles_of(const Costs& costs, const CoreCosts& core) const {
        return options_.core_costs != nullptr ? core.cycles : costs.cycles();
    }

    // The bytes of one function lie together in its file, so most instructions follow from the last.
    CodePlace locate(CodeOrigin origin) {
        const LinkAddr address = last_place_.address + (origin.offset - last_origin_.offset);
        const bool follows = origin.file == last_origin_.file && last_symbol_ != nullptr &&
                             last_->start.binary == last_place_.binary && last_symbol_->contains(last_place_.address) &&
                             last_symbol_->contains(address);
        last_origin_ = origin;
        return last_place_ = follows ? CodePlace{last_place_.binary, address} : inspector_.locate(origin);
    }

    bool is_system_library(u64 file) {
        const auto [found, is_new] = is_system_library_.try_emplace(file);
        if (is_new && file != 0) {
            const std::string path = code_file_path(inspector_.kernel(), file);
            found->second = is_system_path(path) && path.find(".so") != std::string::npos;
        }
        return found->second;
    }

    // Someone who runs gzip wants its functions. Someone whose own shell runs it does not.
    static void disown_system_programs(std::vector<FunctionCosts>& functions) {
        for (FunctionCosts& function : functions) {
            if (function.start.binary == nullptr) continue;
            const std::string& path = function.start.binary->path();
            if (path.starts_with("/usr/bin/") || path.starts_with("/bin/")) function.is_users = false;
        }
    }

    FunctionCosts& function_at(const CodePlace& place) {
        // Neighbouring instructions come together, and seldom leave their function.
        if (last_symbol_ != nullptr && last_->start.binary == place.binary && last_symbol_->contains(place.address)) {
            return *last_;
        }
        const CodePlace start = start_of_function(place);
        const auto [found, is_new] = functions_.try_emplace({start.binary, start.address});
        last_ = &found->second;
        line_costs_ = nullptr;
        last_symbol_ = place.function();
        if (is_new) {
            *last_ = {
                .name = place.function_name(),
                .binary = place.binary != nullptr ? place.binary->file_name() : "",
                .is_users = last_symbol_ != nullptr ? place.binary->is_users(*last_symbol_) : place.binary == nullptr,
                .start = start};
        }
        return *last_;
    }

    std::vector<LineCosts> gather_lines(const std::vector<FunctionCosts>& functions) {
        struct Share {
            Costs costs;
            CoreCosts core;
            const FunctionCosts* function = nullptr;
            u64 its_cycles = 0;
        };
        std::map<SourceLine, Share> shares;
        for (const FunctionCosts& function : functions) {
            for (const auto& [line, costs] : function.lines) {
                if (line.line == 0 || !function.start.binary->is_users(line)) continue;
                Share& share = shares[line];
                share.costs += costs;
                if (function.core_lines.contains(line)) share.core += function.core_lines.at(line);
                if (costs.cycles() <= share.its_cycles) continue;
                share.function = &function;
                share.its_cycles = costs.cycles();
            }
        }
        std::vector<LineCosts> lines;
        for (const auto& [line, share] : shares) {
            if (share.function == nullptr) continue;
            lines.push_back({inspector_.show(line), share.function->name, share.costs, share.core,
                             cycles_of(share.costs, share.core)});
        }
        std::ranges::sort(lines, [](const LineCosts& left, const LineCosts& right) {
            if (left.cycles != right.cycles) return left.cycles > right.cycles;
            return std::tie(left.source.file, left.source.line) < std::tie(right.source.file, right.source.line);
        });
        return lines;
    }

    Inspector& inspector_;
    ProfileOptions options_;
    std::map<u64, bool> is_system_library_;  // by file
    FunctionCosts unnamed_;
    std::map<std::pair<Binary*, LinkAddr>, FunctionCosts> functions_;
    FunctionCosts* last_ = nullptr;
    const Symbol* last_symbol_ = nullptr;
    CodeOrigin last_origin_;
    CodePlace last_place_;
    SourceLine line_;
    Costs* line_costs_ = nullptr;  // of that line, in the last function
};

}  // namespace

SourceLine line_to_charge(const CodePlace& place) {
    if (place.binary == nullptr || place.binary->debug_info().handle() == nullptr) return {};
    std::optional<SourceLine> line = place.binary->users_line_at(place.address);
    if (!line) line = place.binary->debug_info().line_at(place.address);
    return line ? SourceLine{line->file, line->line} : SourceLine{};
}

CodePlace start_of_function(const CodePlace& place) {
    const Symbol* function = place.function();
    return {place.binary, function != nullptr ? function->start : LinkAddr()};
}

Profile take_profile(Engine& engine, Inspector& inspector, const ProfileOptions& options) {
    Profiler profiler(inspector, options);
    engine.take_costs([&](const Engine::InstructionCosts& instruction) { profiler.add(instruction); });
    if (options.core_costs != nullptr) {
        for (const auto& [origin, costs] : *options.core_costs) {
            profiler.add(origin, costs);
        }
    }
    return profiler.finish();
}

}  // namespace cutaway
