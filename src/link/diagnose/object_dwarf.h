// The debug information of an object file before it is linked, or of a shared library.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <optional>
#include <string>

#include "link/diagnose/owners.h"

namespace cutaway::link {

struct SourceLine {
    std::string file;
    int line = 0;

    bool operator==(const SourceLine&) const = default;
};

class ObjectDwarf {
public:
    // What the file says of a function or variable with external linkage.
    struct Declaration {
        Dwarf_Die die;
        bool is_definition = false;
    };

    explicit ObjectDwarf(const InputFile& file);
    ~ObjectDwarf();
    ObjectDwarf(const ObjectDwarf&) = delete;
    ObjectDwarf& operator=(const ObjectDwarf&) = delete;

    std::optional<SourceLine> line_of(const Site& site);
    std::optional<SourceLine> line_of(Dwarf_Die die);
    // The definition if the file has one, or else its first declaration.
    std::optional<Declaration> find(std::string_view linker_name);
    std::optional<Declaration> find_static(std::string_view name);

    // The file that was compiled, or nothing; and the folders of it and of the user's headers.
    std::string source_path();
    std::vector<std::string> source_folders();

private:
    void link_alone(const ObjectFile& file);
    void relocate(const InputSection& section);
    void collect(Dwarf_Die parent, int depth);
    void collect_one(Dwarf_Die die);
    void index_declarations();

    std::string bytes_;  // a copy, as it is patched
    Elf* elf_ = nullptr;
    Dwarf* dwarf_ = nullptr;
    std::vector<u64> addresses_;  // made up, for each section
    bool is_indexed_ = false;
    NameTable<std::optional<Declaration>> declarations_;
    NameTable<std::optional<Declaration>> statics_;
};

// Describes places for messages, reading each file's debug information when first asked.
class Places {
public:
    ObjectDwarf& dwarf_of(const InputFile& file) { return files_.try_emplace(&file, file).first->second; }

    // "main.c:7 (main.o)", or without debug information "main.c (main.o)".
    static std::string describe(const InputFile& file, const std::optional<SourceLine>& line = std::nullopt);
    std::string of_definition(const InputFile& file, std::string_view linker_name);
    std::optional<SourceLine> line_of_definition(const InputFile& file, std::string_view linker_name);
    // "main.c:7 (main.o), in main"
    std::string of_use(const Site& site);

    Owners owners;

private:
    std::map<const InputFile*, ObjectDwarf> files_;
};

struct Disagreement {
    enum class Kind { None, FunctionAndVariable, ArrayAndPointer, Constness, Result, Parameters, Layout, Type };
    Kind kind = Kind::None;
    std::string record;  // for Layout, the struct that the two files define differently

    explicit operator bool() const { return kind != Kind::None; }
};

// Compares two files' ideas of one function or variable. Differences that cannot change what a program does, such as
// a typedef or a parameter's const, do not count. Neither does anything that the debug information leaves out.
Disagreement compare_declarations(Dwarf_Die declaration, Dwarf_Die definition);

}  // namespace cutaway::link
