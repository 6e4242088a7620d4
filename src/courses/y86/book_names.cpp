// What the book calls each wire, whatever an HCL file has chosen to call it.
#include "courses/y86/sockets.h"

namespace cutaway::y86 {
namespace {

struct Spelling {
    const char* book;
    const char* variable;  // as variables_of() has it
};

// In PIPE, a capital stands for a pipeline register's output, and a small letter for what that stage computes.
constexpr auto prefixes = std::to_array<Spelling>({{"", ""},
                                                   {"f_", "if_id_next->"},
                                                   {"D_", "if_id_curr->"},
                                                   {"d_", "id_ex_next->"},
                                                   {"E_", "id_ex_curr->"},
                                                   {"e_", "ex_mem_next->"},
                                                   {"M_", "ex_mem_curr->"},
                                                   {"m_", "mem_wb_next->"},
                                                   {"W_", "mem_wb_curr->"}});

constexpr auto fields = std::to_array<Spelling>({{"stat", "status"},
                                                 {"icode", "icode"},
                                                 {"ifun", "ifun"},
                                                 {"rA", "ra"},
                                                 {"rB", "rb"},
                                                 {"valC", "valc"},
                                                 {"valP", "valp"},
                                                 {"valA", "vala"},
                                                 {"valB", "valb"},
                                                 {"valE", "vale"},
                                                 {"valM", "valm"},
                                                 {"srcA", "srca"},
                                                 {"srcB", "srcb"},
                                                 {"dstE", "deste"},
                                                 {"dstM", "destm"},
                                                 {"Cnd", "takebranch"},
                                                 {"Cnd", "cond"},
                                                 {"pc", "pc"},
                                                 {"F_predPC", "pc_curr->pc"},
                                                 {"d_rvalA", "d_regvala"},
                                                 {"d_rvalB", "d_regvalb"},
                                                 {"pIcode", "prev_icode"},
                                                 {"pCnd", "prev_bcond"},
                                                 {"pValC", "prev_valc"},
                                                 {"pValM", "prev_valm"},
                                                 {"pValP", "prev_valp"}});

}  // namespace

std::map<std::string, size_t> book_names_of(Datapath datapath) {
    const std::map<std::string, size_t> variables = variables_of(datapath);
    std::map<std::string, size_t> names;
    for (const Spelling& prefix : prefixes) {
        for (const Spelling& field : fields) {
            const auto found = variables.find(std::string(prefix.variable) + field.variable);
            if (found != variables.end()) names[std::string(prefix.book) + field.book] = found->second;
        }
    }
    for (const Socket& socket : sockets_of(datapath)) {
        names[socket.name] = socket.wire;
    }
    return names;
}

}  // namespace cutaway::y86
