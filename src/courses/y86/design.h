// A processor's control logic: an HCL file plugged into the datapath that it was written for.
#pragma once

#include <memory>
#include <optional>

#include "courses/y86/hcl.h"
#include "courses/y86/sockets.h"

namespace cutaway::y86 {

// A definition, with its names bound, in the socket that it drives.
struct Signal {
    Socket socket;
    Expression expression;
};

// What one signal was in one cycle, and why.
struct Choice {
    std::string_view signal;
    i64 value = 0;
    std::optional<size_t> arm;  // of a case list, from 0; none if the signal is no case list or no arm was true
    Span reason;                // that arm in the HCL source, or else the whole expression
    Span source;                // the arm's value alone, such as e_valE; or of a || b, the first that is true
};

// Every defined signal of one cycle, in the order of evaluation.
using Explanation = std::vector<Choice>;

struct NamedWire {
    std::string name;
    size_t wire = 0;  // for Wires::at()
};

class Design {
public:
    // Throws an Error for a mistake in the HCL, or a signal that it lacks.
    Design(std::string_view source, const std::string& name);

    // "seq", "seq+", "pipe-", "pipe", or the path of an HCL file.
    static std::shared_ptr<const Design> load(const std::string& name);

    Datapath datapath() const { return datapath_; }
    const HclFile& file() const { return file_; }

    // The wires that the file declares, under its own names for them, such as D_icode.
    const std::vector<NamedWire>& declared_wires() const { return declared_wires_; }

    // Drives one step's signals. Asking for an explanation walks the syntax tree instead of running compiled code.
    void evaluate(Step step, Wires& wires, Explanation* explanation) const {
        const auto run = compiled_[static_cast<size_t>(step)].run;
        if (explanation == nullptr && run != nullptr) [[likely]] {
            run(&wires);
        } else {
            interpret(step, wires, explanation);
        }
    }

private:
    [[gnu::cold]] void interpret(Step step, Wires& wires, Explanation* explanation) const;

    HclFile file_;
    Datapath datapath_;
    std::vector<Signal> signals_;
    std::vector<NamedWire> declared_wires_;
    std::array<logic::Compiled, step_count> compiled_;
};

}  // namespace cutaway::y86
