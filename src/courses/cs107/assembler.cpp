// Two passes over the same statements: the first learns where the labels are, and the second can then use them.
#include <algorithm>
#include <array>

#include "base/bits.h"
#include "base/error.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "courses/cs107/library.h"
#include "courses/cs107/program.h"
#include "courses/cs107/tokens.h"

namespace cutaway::cs107 {
namespace {

using Kind = Token::Kind;

// In the order of Operation.
constexpr auto operation_names = std::to_array<std::string_view>(
    {"+",   "-",   "*",   "/",   "%",   "/u",  "%u",  "&",    "|",    "^",    "<<",  ">>",
     ">>>", "beq", "bne", "blt", "ble", "bgt", "bge", "bltu", "bleu", "bgtu", "bgeu"});

// Keywords, registers and marks may be in either case. Anything else gives no keyword.
std::string keyword_of(const Token& token) {
    return token.kind == Kind::Word || token.kind == Kind::Mark ? lower_case(token.text) : "";
}

std::optional<Operation> operation_of(const Token& token, Kind kind) {
    const auto* found = std::ranges::find(operation_names, keyword_of(token));
    if (token.kind != kind || found == operation_names.end()) return std::nullopt;
    return static_cast<Operation>(found - operation_names.begin());
}

class Assembler {
public:
    Assembler(const TokenList& source, const std::map<std::string, u32>* labels) : source_(source), labels_(labels) {}

    Image assemble() {
        image_.code = {{.opcode = Opcode::Call}, {.opcode = Opcode::Halt}};
        const u32 first = here();
        while (at_ < source_.tokens().size()) {
            statement();
        }
        bind_labels(here());
        image_.code.emplace_back();  // falling off the end halts, as a listing on the board does
        image_.code[0].address.constant = image_.labels.contains("main") ? image_.labels["main"] : first;
        return std::move(image_);
    }

private:
    const Token& peek(size_t ahead = 0) const {
        return source_.tokens()[std::min(at_ + ahead, source_.tokens().size() - 1)];
    }
    [[noreturn]] void refuse(const std::string& message) const { source_.refuse(peek(), message); }
    u32 here() const { return code_start + word_size * image_.code.size(); }
    bool is_at_memory() const { return keyword_of(peek()) == "m" && keyword_of(peek(1)) == "["; }

    bool take(std::string_view keyword) {
        if (keyword_of(peek()) != keyword) return false;
        at_++;
        return true;
    }

    void expect(std::string_view mark) {
        if (!take(mark)) refuse(tr("expected '{}'", mark));
    }

    void bind_labels(u32 address) {
        for (const Token* label : waiting_labels_) {
            if (image_.labels.emplace(label->text, address).second) continue;
            source_.refuse(*label, tr("the label '{}' is defined twice", printable(label->text)));
        }
        waiting_labels_.clear();
    }

    // statement = {label ":"} [directive | instruction]
    void statement() {
        while ((peek().kind == Kind::Word || peek().kind == Kind::Label) && keyword_of(peek(1)) == ":") {
            waiting_labels_.push_back(&peek());
            at_ += 2;
        }
        if (keyword_of(peek()).starts_with('.')) {
            directive();
        } else if (peek().kind != Kind::End) {
            bind_labels(here());
            const size_t line = peek().line;
            image_.code.push_back(instruction());
            image_.code.back().line = line;
            if (here() >= strings_start) refuse(tr("the program has too many instructions"));
        }
        if (peek().kind != Kind::End) {
            refuse(operation_of(peek(), Kind::Mark) ? tr("an instruction does one thing; put each step in a register")
                                                    : tr("expected the end of the instruction"));
        }
        at_++;
    }

    std::optional<Register> register_ahead() const {
        const std::string name = keyword_of(peek());
        if (name == "sp") return Sp;
        if (name == "rv") return Rv;
        if (name == "pc") return Pc;
        if (name.size() < 2 || name[0] != 'r' || name.find_first_not_of("0123456789", 1) != std::string::npos)
            return std::nullopt;
        const u16 number = number_from<u16>(name.substr(1)).value_or(NumberedRegisters);
        if (number >= NumberedRegisters) refuse(tr("the registers end at R{}", NumberedRegisters - 1));
        return static_cast<Register>(number);
    }

    u32 label_address() const {
        if (labels_ == nullptr) return 0;
        if (labels_->contains(peek().text)) return labels_->at(peek().text);
        if (const std::optional<u32> address = library_address(peek().text)) return *address;
        refuse(tr("there is no label or register '{}'", printable(peek().text)));
    }

    // operand = register | ["-"] number | label
    Operand operand() {
        if (is_at_memory()) refuse(tr("only a load or a store reaches memory; load this into a register first"));
        const bool is_negative = peek(1).kind == Kind::Number && take("-");
        Operand found;
        if (const std::optional<Register> named = register_ahead()) {
            found = *named == Pc ? Operand{Zero, here()} : Operand{*named};
        } else if (peek().kind == Kind::Number) {
            found.constant = is_negative ? -peek().number : peek().number;
        } else if (peek().kind == Kind::Word || peek().kind == Kind::Label) {
            found.constant = label_address();
        } else {
            refuse(tr("expected a register, a number or a label"));
        }
        at_++;
        return found;
    }

    // address = operand {("+" | "-") operand}, with one register at most
    Operand address() {
        Operand sum = operand();
        while (keyword_of(peek()) == "+" || keyword_of(peek()) == "-") {
            const bool subtracts = keyword_of(source_.tokens()[at_++]) == "-";
            const Token& start = peek();
            const Operand term = operand();
            if (term.base != Zero && (subtracts || sum.base != Zero)) {
                source_.refuse(start, tr("an address is one register plus a constant; add the registers first"));
            }
            if (term.base != Zero) sum.base = term.base;
            sum.constant += subtracts ? -term.constant : term.constant;
        }
        return sum;
    }

    // memory = "M" "[" address "]"
    Operand memory() {
        at_ += 2;
        for (size_t ahead = 0; peek(ahead).kind != Kind::End && keyword_of(peek(ahead)) != "]"; ahead++) {
            if (keyword_of(peek(ahead + 1)) != "[") continue;
            source_.refuse(peek(ahead), tr("M[…] cannot be nested: an instruction reaches memory only once. Load the "
                                           "pointer into a register first"));
        }
        const Operand found = address();
        expect("]");
        return found;
    }

    u8 size() {
        if (take(".1")) return 1;
        if (take(".2")) return 2;
        if (!take(".4") && keyword_of(peek()).starts_with('.')) refuse(tr("a size is .1, .2 or .4"));
        return word_size;
    }

    // store = memory "=" [size] operand
    Instruction store() {
        Instruction made{.opcode = Opcode::Store, .address = memory()};
        expect("=");
        made.size = size();
        if (is_at_memory()) {
            refuse(
                tr("there is no move from memory to memory: an instruction reaches memory only once. Load it into a "
                   "register, then store that"));
        }
        made.left = operand();
        return made;
    }

    // assignment = register "=" [size] (memory | operand [operator operand] | ("-" | "~") operand)
    Instruction assignment(Register destination) {
        at_++;
        expect("=");
        Instruction made{Opcode::Compute, Operation::Add, size(), destination};
        if (is_at_memory()) {
            made.opcode = Opcode::Load;
            made.address = memory();
        } else if (take("~")) {
            made = {Opcode::Compute, Operation::Xor, made.size, destination, operand(), {Zero, ~u32{0}}};
        } else if (peek(1).kind != Kind::Number && take("-")) {
            made = {Opcode::Compute, Operation::Subtract, made.size, destination, {}, operand()};
        } else {
            made.left = operand();
            if (const std::optional<Operation> operation = operation_of(peek(), Kind::Mark)) {
                at_++;
                made.operation = *operation;
                made.right = operand();
            }
        }
        return made;
    }

    // branch = ("BEQ" | "BNE" | …) operand [","] operand [","] address
    Instruction branch(Operation comparison) {
        at_++;
        Instruction made{Opcode::Branch, comparison};
        made.left = operand();
        take(",");
        made.right = operand();
        take(",");
        made.address = address();
        return made;
    }

    Instruction instruction() {
        if (is_at_memory()) return store();
        if (const std::optional<Register> destination = register_ahead()) return assignment(*destination);
        if (const std::optional<Operation> comparison = operation_of(peek(), Kind::Word)) return branch(*comparison);
        if (take("jmp")) return {.opcode = Opcode::Branch, .address = address()};
        if (take("call")) return {.opcode = Opcode::Call, .address = address()};
        if (take("ret") || take("return")) return {.opcode = Opcode::Return};
        refuse(tr("expected an instruction, such as R1 = M[SP + 4], BEQ, JMP, CALL or RET"));
    }

    u32 constant() {
        const Token& start = peek();
        const Operand found = address();
        if (found.base != Zero) source_.refuse(start, tr("expected a constant, not a register"));
        return found.constant;
    }

    void grow(std::vector<u8>& segment, u64 size) const {
        if (size > largest_segment) refuse(tr("the data may take at most {}", format_size(largest_segment)));
        segment.resize(size);
    }

    void numbers(u32 width) {
        std::vector<u8>& globals = image_.globals;
        grow(globals, align_up(globals.size(), width));
        bind_labels(globals_start + globals.size());
        do {
            const u32 value = constant();
            grow(globals, globals.size() + width);
            std::memcpy(&globals[globals.size() - width], &value, width);
        } while (take(","));
    }

    // directive = (".word" | ".half" | ".byte") constant {"," constant} | (".space" | ".align") number | ".string"
    // string
    void directive() {
        if (take(".word")) return numbers(word_size);
        if (take(".half")) return numbers(2);
        if (take(".byte")) return numbers(1);
        if (take(".string")) {
            if (peek().kind != Kind::String) refuse(tr("expected a string in double quotes"));
            bind_labels(strings_start + image_.strings.size());
            image_.strings.insert(image_.strings.end(), peek().text.begin(), peek().text.end());
            grow(image_.strings, align_up(image_.strings.size() + 1, word_size));
        } else {
            const bool aligns = take(".align");
            if (!aligns && !take(".space")) refuse(tr("expected .word, .half, .byte, .space, .align or .string"));
            if (peek().kind != Kind::Number) refuse(tr("expected a number of bytes"));
            const u64 size = image_.globals.size();
            const u64 count = peek().number;
            grow(image_.globals, size + (aligns && count > 0 ? (count - size % count) % count : count));
            bind_labels(globals_start + (aligns ? image_.globals.size() : size));
        }
        at_++;
    }

    const TokenList& source_;
    const std::map<std::string, u32>* labels_;  // null in the first pass
    size_t at_ = 0;
    std::vector<const Token*> waiting_labels_;  // a label names whatever comes next
    Image image_;
};

}  // namespace

Image assemble(std::string_view text, const std::string& file) {
    const TokenList source(text, file);
    const Image first_pass = Assembler(source, nullptr).assemble();
    if (std::ranges::all_of(first_pass.code, [](const Instruction& instruction) { return instruction.line == 0; })) {
        throw Error(tr("{}: it has no instructions", printable(file)));
    }
    return Assembler(source, &first_pass.labels).assemble();
}

}  // namespace cutaway::cs107
