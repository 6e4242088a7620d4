// Designs differ in how they do things, so a signal is not wrong merely for differing from the standard design's.
// The search therefore starts from effects: it finds the first instruction that finishes with a wrong result, or out
// of turn, and only then asks which of that instruction's signals was the first to go astray.
#include <algorithm>

#include "base/messages.h"
#include "courses/y86/flow.h"
#include "courses/y86/verify.h"

namespace cutaway::y86 {
namespace {

using Verdict = std::optional<WrongSignal>;

struct Cycle {
    Wires wires;
    Flags next_flags;
    Explanation signals;
    Flow flow;
};

// One fetched instruction's way down the pipeline.
struct Passage {
    u64 id = 0;
    u64 pc = 0;
    Stage furthest = Fetch;
    u64 arrival = 0;                       // at the furthest stage
    std::array<u64, stage_count> cycle{};  // the last one that it spent in each stage
    const Passage* second_half = nullptr;  // of a popq that the design splits in two
};

// What a signal should be while an instruction is in a stage.
struct Fact {
    const char* seq_name;  // null if the datapath has no such signal
    const char* pipe_name;
    Stage stage;
    i64 wanted;
    bool matters = true;
};

std::string control_name(size_t stage, std::string_view action) {
    return fmt::format("{}_{}", stage_letters[stage], action);
}

class Investigation {
public:
    Investigation(Processor& processor, u64 limit) : design_(processor.design()), pipelined_(processor.is_pipelined()) {
        Flow flow;
        while (processor.can_step(limit)) {
            Explanation signals;
            processor.step(&signals);
            flow.observe(processor);
            for (const Stage stage : {Fetch, Decode, Execute, MemoryAccess, WriteBack}) {
                follow(flow.at(stage), stage);
            }
            cycles_.push_back({processor.wires(), processor.next_flags(), std::move(signals), flow});
        }
        for (auto& [id, passage] : passages_) {
            if (passage.furthest != WriteBack) continue;
            if (pipelined_ && wires(passage, WriteBack).W.icode == Pop2 && !finished_.empty()) {
                finished_.back()->second_half = &passage;
            } else {
                finished_.push_back(&passage);
            }
        }
    }

    // Stalls and bubbles that are wrong whatever the program.
    Verdict check_control() const {
        for (u64 cycle = 0; cycle < cycles_.size(); cycle++) {
            const auto& control = cycles_[cycle].wires.control;
            for (size_t stage = 0; stage < stage_count; stage++) {
                const Occupant& occupant = cycles_[cycle].flow.at(static_cast<Stage>(stage));
                if (control[stage].conflicts()) {
                    return blame(cycle, control_name(stage, "bubble"), 0, occupant.pc,
                                 tr("{} is 1 too, and a register cannot do both.", control_name(stage, "stall")));
                }
                const bool has_successor = stage != Fetch && stage != WriteBack;
                if (has_successor && control[stage].stall != 0 && control[stage + 1].loads() && !occupant.is_bubble()) {
                    return blame(
                        cycle, control_name(stage + 1, "bubble"), 1, occupant.pc,
                        tr("{} holds the instruction back while a copy of it moves on.", control_name(stage, "stall")));
                }
            }
        }
        return std::nullopt;
    }

    Verdict check_instructions(const std::vector<Expectation>& expectations) const {
        for (size_t turn = 0; turn < expectations.size(); turn++) {
            const Expectation& expected = expectations[turn];
            if (turn == finished_.size() || finished_[turn]->pc != expected.pc) return check_order(expectations, turn);
            if (has_right_effects(*finished_[turn], expected)) continue;
            if (Verdict verdict = check_signals(*finished_[turn], expected)) return verdict;
        }
        return check_aftermath(finished_[expectations.size() - 1]->id);
    }

private:
    void follow(const Occupant& occupant, Stage stage) {
        if (occupant.is_bubble()) return;
        const u64 now = cycles_.size();
        const Passage fresh{.id = occupant.id, .pc = static_cast<u64>(occupant.pc), .arrival = now};
        Passage& passage = passages_.try_emplace(occupant.id, fresh).first->second;
        if (stage > passage.furthest) {
            passage.furthest = stage;
            passage.arrival = now;
        }
        passage.cycle[stage] = now;
    }

    const Wires& wires(const Passage& passage, Stage stage) const { return cycles_[passage.cycle[stage]].wires; }

    // Nothing, if the signal has the wanted value after all.
    Verdict blame(u64 cycle, const std::string& signal, i64 wanted, u64 pc, const std::string& hint = "") const {
        if (cycle >= cycles_.size()) return std::nullopt;
        const Choice& choice = *std::ranges::find(cycles_[cycle].signals, signal, &Choice::signal);
        if (choice.value == wanted) return std::nullopt;
        const HclFile& file = design_.file();
        const std::string text(file.text_of(file.whole_lines(choice.reason)));
        return WrongSignal{cycle, signal, choice.value, wanted, pc, hint, file.line_of(choice.reason), text};
    }

    bool has_right_effects(const Passage& passage, const Expectation& e) const {
        const Passage& last = passage.second_half != nullptr ? *passage.second_half : passage;
        if (wires(last, WriteBack).status != e.status) return false;
        const bool has_right_flags = cycles_[passage.cycle[Execute]].next_flags == e.flags_after;
        const Wires& memory = wires(passage, MemoryAccess);
        if (!has_right_flags || (memory.mem_write != 0) != e.writes) return false;
        if (e.status != Ok) return true;

        RegisterFile registers = e.registers_before;
        for (const Wires* w : {&wires(passage, WriteBack), &wires(last, WriteBack)}) {
            registers.write(w->dst_e, w->val_e);
            registers.write(w->dst_m, w->val_m);
        }
        const Wires& fetch = wires(passage, Fetch);
        const i64 loaded = pipelined_ ? memory.W_in.val_m : memory.val_m;
        const bool stores_right = static_cast<u64>(memory.mem_address) == e.address && memory.mem_data == e.data;
        return registers == e.registers_after && (!e.writes || stores_right) && (e.icode != Ret || loaded == e.data) &&
               static_cast<u64>(fetch.D_in.val_p) == e.pc + instruction_length(e.icode);
    }

    std::vector<Fact> facts_of(const Passage& passage, const Expectation& e) const {
        const bool is_fetched = e.fetch_status == Ok || e.fetch_status == Halted;
        const bool accesses = e.reads || e.writes;
        const bool carries_a = e.writes || (e.reads && e.src_a != NoRegister);
        const Wires& execute = wires(passage, Execute);
        const bool alu_is_wrong =
            (e.dst_e != NoRegister || accesses) && (pipelined_ ? execute.M_in.val_e : execute.val_e) != e.val_e;
        // A design may make up for a stale d_valA later, as load forwarding does.
        const bool a_is_wrong = carries_a ? execute.M_in.val_a != e.val_a : e.src_a != NoRegister;
        return {
            {"icode", "f_icode", Fetch, e.icode, is_fetched},
            {"instr_valid", "instr_valid", Fetch, is_fetched, e.fetch_status != BadAddress},
            {nullptr, "f_stat", Fetch, e.fetch_status},
            {"need_regids", "need_regids", Fetch, has_registers(e.icode), is_fetched},
            {"need_valC", "need_valC", Fetch, has_constant(e.icode), is_fetched},
            {"srcA", "d_srcA", Decode, e.src_a, e.src_a != NoRegister},
            {"srcB", "d_srcB", Decode, e.src_b, e.src_b != NoRegister},
            {"dstE", "d_dstE", Decode, pipelined_ ? e.decoded_dst_e : e.dst_e},
            {"dstM", "d_dstM", Decode, e.dst_m, passage.second_half == nullptr},
            {nullptr, "d_valA", Decode, e.val_a, a_is_wrong},
            {nullptr, "d_valB", Decode, e.val_b, e.src_b != NoRegister},
            {"alufun", "alufun", Execute, e.alu_function, alu_is_wrong || e.sets_flags},
            {"aluA", "aluA", Execute, e.alu_a, alu_is_wrong || e.sets_flags},
            {"aluB", "aluB", Execute, e.alu_b, alu_is_wrong || e.sets_flags},
            {"set_cc", "set_cc", Execute, e.sets_flags},
            {nullptr, "e_valA", Execute, e.val_a, carries_a},
            {nullptr, "e_dstE", Execute, e.dst_e},
            {"mem_read", "mem_read", MemoryAccess, e.reads, passage.second_half == nullptr},
            {"mem_write", "mem_write", MemoryAccess, e.writes},
            {"mem_addr", "mem_addr", MemoryAccess, static_cast<i64>(e.address), accesses},
            {"mem_data", nullptr, MemoryAccess, e.data, e.writes},
            {nullptr, "m_stat", MemoryAccess, e.status},
            {"Stat", "Stat", WriteBack, e.status},
            {nullptr, "w_dstE", WriteBack, e.dst_e},
            {nullptr, "w_valE", WriteBack, e.val_e, e.dst_e != NoRegister},
            {nullptr, "w_dstM", WriteBack, e.dst_m},
            {nullptr, "w_valM", WriteBack, e.data, e.dst_m != NoRegister},
        };
    }

    Verdict check_signals(const Passage& passage, const Expectation& e) const {
        for (const Fact& fact : facts_of(passage, e)) {
            const char* name = pipelined_ ? fact.pipe_name : fact.seq_name;
            if (name == nullptr || !fact.matters) continue;
            Verdict verdict = blame(passage.cycle[fact.stage], name, fact.wanted, e.pc);
            if (!verdict) continue;
            if (verdict->signal == "d_valA" && e.src_a != NoRegister) return explain_stale_value(*verdict, e.src_a);
            if (verdict->signal == "d_valB") return explain_stale_value(*verdict, e.src_b);
            return verdict;
        }
        return std::nullopt;
    }

    Verdict explain_stale_value(WrongSignal wrong, i64 source) const {
        const Wires& w = cycles_[wrong.cycle].wires;
        const std::string_view name = register_name(source);
        if (w.E.dst_m == source) {
            return blame(wrong.cycle, "D_stall", 1, wrong.pc,
                         tr("The instruction ahead has yet to load {}, so nothing can be forwarded.", name));
        }
        const std::array<std::pair<i64, const char*>, 5> writers = {{{w.M_in.dst_e, "e_valE"},
                                                                     {w.M.dst_m, "m_valM"},
                                                                     {w.M.dst_e, "M_valE"},
                                                                     {w.W.dst_m, "W_valM"},
                                                                     {w.W.dst_e, "W_valE"}}};
        const auto* newest = std::ranges::find(writers, source, &std::pair<i64, const char*>::first);
        if (newest != writers.end()) {
            wrong.hint = tr("The newest value of {} is in {}. Forward it, or stall.", name, newest->second);
        }
        return wrong;
    }

    // The instruction whose turn it was did not finish next.
    Verdict check_order(const std::vector<Expectation>& expectations, size_t turn) const {
        const u64 wanted = expectations[turn].pc;
        if (!pipelined_) {
            const bool is_plus = design_.datapath() == Datapath::SeqPlus;
            if (turn == 0) return is_plus ? blame(0, "pc", wanted, wanted) : std::nullopt;
            return blame(is_plus ? turn : turn - 1, is_plus ? "pc" : "new_pc", wanted, expectations[turn - 1].pc);
        }
        const Passage* previous = turn > 0 ? finished_[turn - 1] : nullptr;
        const Passage* intruder = turn < finished_.size() ? finished_[turn] : nullptr;
        for (const auto& [id, passage] : passages_) {
            const bool is_between = (!previous || id > previous->id) && (!intruder || id < intruder->id);
            if (is_between && passage.pc == wanted) return check_unfinished(passage);
        }
        if (previous == nullptr) return blame(0, "f_pc", wanted, wanted);

        const Wires& execute = wires(*previous, Execute);
        const bool returns = execute.E.icode == Ret;
        if (!returns && (execute.E.icode != Jxx || execute.E.ifun == Always)) {
            const u64 fetched = previous->cycle[Fetch];
            const Verdict prediction = blame(fetched, "f_predPC", wanted, previous->pc);
            return prediction ? prediction : blame(fetched + 1, "f_pc", wanted, previous->pc);
        }
        const u64 resolved = previous->cycle[returns ? MemoryAccess : Execute];
        if (intruder == nullptr || intruder->cycle[Fetch] > resolved) {
            return blame(resolved + 1, "f_pc", wanted, previous->pc);
        }
        if (returns) {
            return blame(intruder->cycle[Fetch], "D_bubble", 1, intruder->pc,
                         tr("It was fetched before the return address was known."));
        }
        return blame(resolved, intruder->cycle[Fetch] == resolved ? "D_bubble" : "E_bubble", 1, intruder->pc,
                     tr("It is on the path that the jump does not take."));
    }

    // The right instruction was fetched, and then stuck or lost.
    Verdict check_unfinished(const Passage& passage) const {
        const size_t stage = passage.furthest;
        const u64 last_seen = passage.cycle[stage];
        const auto& control = cycles_[last_seen].wires.control;
        if (last_seen + 1 == cycles_.size() && passage.arrival < last_seen) {
            const bool is_barred = stage == Fetch && control[Decode].stall == 0;
            const std::string signal = is_barred ? "D_bubble" : control_name(std::max<size_t>(stage, Decode), "stall");
            u64 since = last_seen;
            while (since > passage.arrival && blame(since - 1, signal, 0, passage.pc)) {
                since--;
            }
            return blame(since, signal, 0, passage.pc, tr("It never becomes 0 again, so the pipeline is stuck."));
        }
        if (stage >= Execute && control[stage + 1].stall != 0) {
            return blame(last_seen, control_name(stage + 1, "stall"), 0, passage.pc,
                         tr("The instruction neither moves on nor stays, so it is lost."));
        }
        const bool others_wait = control[stage + 1].stall != 0 || (stage > Fetch && control[stage - 1].stall != 0);
        if (others_wait && control[stage].loads()) {
            return blame(last_seen, control_name(stage, "stall"), 1, passage.pc,
                         tr("The instruction neither moves on nor stays, so it is lost."));
        }
        if (control[stage + 1].bubble == 0) return blame(last_seen + 1, "f_pc", passage.pc, passage.pc);
        return blame(last_seen, control_name(stage + 1, "bubble"), 0, passage.pc,
                     tr("This cancels an instruction that should run."));
    }

    Verdict check_aftermath(u64 last_id) const {
        const std::string hint = tr("It comes after the instruction that ends the program, and must change nothing.");
        for (u64 cycle = 1; cycle < cycles_.size(); cycle++) {
            const Cycle& now = cycles_[cycle];
            if (now.flow.at(MemoryAccess).id > last_id && now.wires.mem_write != 0) {
                return blame(cycle - 1, "M_bubble", 1, now.wires.M.pc, hint);
            }
            if (now.flow.at(Execute).id > last_id && now.wires.set_cc != 0) {
                return blame(cycle, "set_cc", 0, now.wires.E.pc, hint);
            }
        }
        return std::nullopt;
    }

    const Design& design_;
    bool pipelined_;
    std::vector<Cycle> cycles_;
    std::map<u64, Passage> passages_;  // by id
    std::vector<Passage*> finished_;   // those that reached write-back, in order
};

}  // namespace

std::optional<WrongSignal> diagnose(Processor processor, const std::vector<Expectation>& expectations, u64 limit) {
    const Investigation investigation(processor, limit);
    const Verdict control = investigation.check_control();
    const Verdict data = investigation.check_instructions(expectations);
    return control && (!data || control->cycle <= data->cycle) ? control : data;
}

}  // namespace cutaway::y86
