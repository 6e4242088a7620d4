#include "explain/c/layout.h"

#include <filesystem>

#include "base/bits.h"
#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "explain/c/clang.h"
#include "explain/page.h"

namespace cutaway::explain {
namespace {

std::string alias(const std::string& type, const std::string& name) {
    return fmt::format("\n\ntypedef __typeof__({}) {};", type, name);
}

// libclang does not tell where bases and vtable pointers lie, but the compiler can print it, in lines such as
//          0 |     struct Shape (primary base)
//          0 |       (Shape vtable pointer)
void find_hidden_parts(const std::string& path, const std::string& source, const Dialect& dialect, Layout& layout) {
    Row command = clang_arguments(dialect);
    command.insert(command.begin(), "clang-19");
    command.insert(command.end(), {"-fsyntax-only", "-Xclang", "-fdump-record-layouts", "-iquote",
                                   std::filesystem::absolute(path).parent_path(), "-"});
    const std::string probe = "struct cutaway_probe : cutaway_type {}; int cutaway_size = sizeof(cutaway_probe);";
    const std::string input = "#define final\n" + source;
    const std::string dump =
        run_subprocess({.arguments = command, .input = input + alias(layout.type, "cutaway_type") + probe}).output;
    const size_t probed = dump.find("| struct cutaway_probe\n");
    if (probed == std::string::npos) return;

    // The probe's only direct base is the type itself, and the probe adds nothing to it.
    size_t member_depth = std::string::npos;
    const std::vector<std::string_view> lines = split_lines(std::string_view(dump).substr(probed));
    for (size_t i = 2; i < lines.size() && lines[i].find("| [sizeof") == std::string::npos; i++) {
        const size_t bar = lines[i].find('|');
        const size_t depth = lines[i].find_first_not_of(' ', bar + 1) - bar;
        if (depth > member_depth) continue;
        member_depth = std::string::npos;
        std::string_view entry = trim(lines[i].substr(bar + 1));
        if (entry.ends_with(" (empty)")) entry = entry.substr(0, entry.rfind(" ("));
        const u64 offset = std::stoull(std::string(lines[i]));
        const u64 word = layout.word_bits / 8;
        if (entry.ends_with(" vtable pointer)")) {
            layout.vtable_pointers.push_back({tr("(vtable pointer)"), "", offset, word, word, 8 * offset});
        } else if (entry.ends_with("base)")) {
            std::string name(entry.substr(0, entry.rfind(" (")));
            replace_all(name, "(anonymous namespace)::", "");
            layout.bases.push_back({name, offset, entry.ends_with("virtual base)")});
        } else {
            member_depth = depth;
        }
    }
}

// By its tag alone, even inside a function.
std::optional<Type> find_record(const std::vector<Cursor>& cursors, const std::string& tag) {
    for (const Cursor& cursor : cursors) {
        if (!cursor.is_in_main_file() || cursor.is_expression()) continue;
        const bool is_record = cursor.kind() >= CXCursor_StructDecl && cursor.kind() <= CXCursor_ClassDecl;
        if (is_record && cursor.is_definition() && cursor.name() == tag) return cursor.type();
        if (auto inner = find_record(cursor.children(), tag)) return inner;
    }
    return std::nullopt;
}

Type find_type(const Unit& unit, size_t source_size, const std::string& path, const std::string& name) {
    const Problem* error = unit.first_error();
    if (error != nullptr && (error->offset < source_size || !error->file.ends_with(path))) unit.require_no_errors();
    const std::optional<Cursor> named = unit.find("cutaway_type");
    if (error == nullptr && named && named->type().size()) return named->type().canonical();
    if (const auto tagged = find_record(unit.top_level(), name.substr(name.rfind(' ') + 1))) return *tagged;
    throw Error(tr("{}: it defines no type '{}'", printable(path), printable(name)));
}

Member describe_field(const Cursor& field, u64 start) {
    const Type type = field.type();
    const u64 bit_offset = 8 * start + field.bit_offset();
    const std::optional<u64> width = field.bit_width();
    Member member{field.name(),     type.name(), bit_offset / 8, type.size().value_or(0),
                  type.alignment(), bit_offset,  width};
    if (width) member.size = align_up(bit_offset % 8 + *width, 8) / 8;
    if (type.is_reference()) member.size = member.align = 0;  // sizeof would give the size of what it refers to
    return member;
}

void add_members(const Type& record, u64 start, const std::string& base, Layout& layout) {
    for (const Cursor& field : record.fields()) {
        Member member = describe_field(field, start);
        member.base = base;
        if (member.align == 0) member.size = member.align = layout.word_bits / 8;
        member.align = std::min(member.align, record.alignment());  // packing lowers it
        if (field.type().is_record() && field.type().canonical().declaration().is_anonymous_record()) {
            add_members(field.type(), member.offset, base, layout);
        } else if (!member.name.empty()) {
            layout.members.push_back(member);
        }
    }
}

void find_padding(Layout& layout) {
    const std::vector<Member> parts = layout.parts();
    u64 end = 0;
    for (const Member& part : parts) {
        if (part.offset > end) {
            const bool is_own_doing = !part.bit_width && align_up(end, part.align) == part.offset;
            layout.padding.push_back({end, part.offset - end,
                                      is_own_doing ? tr("{} must start at a multiple of {}", part.name, part.align)
                                                   : tr("{} starts in a new aligned unit", part.name)});
        }
        end = std::max(end, part.offset + part.size);
    }
    if (end == layout.size) return;
    layout.padding.push_back({end, layout.size - end,
                              parts.empty() ? tr("every object needs an address of its own")
                                            : tr("the size must be a multiple of {}, for arrays", layout.align)});
}

// The size if these members follow one another from `start`, each at its alignment.
u64 place_in_order(std::vector<Member>& members, u64 start, u64 align) {
    for (Member& member : members) {
        member.offset = align_up(start, member.align);
        start = member.offset + member.size;
    }
    return align_up(start, align);
}

// With the most strictly aligned members first, none needs padding before it.
std::optional<SmallerOrder> find_smaller_order(const Type& record, const Layout& layout) {
    std::vector<Member> members;
    for (const Cursor& field : record.fields()) {
        members.push_back(describe_field(field, 0));
        if (members.back().bit_width || members.back().align == 0) return std::nullopt;
        members.back().align = std::min(members.back().align, layout.align);
    }
    if (members.empty() || layout.is_union) return std::nullopt;

    // An attribute or a virtual base may have had a say, and then this simple rule cannot be trusted.
    const u64 start = members.front().offset;
    std::vector<Member> placed = members;
    const u64 size = place_in_order(placed, start, layout.align);
    if (size != layout.size || !std::ranges::equal(placed, members, {}, &Member::offset, &Member::offset)) {
        return std::nullopt;
    }
    const auto movable_end = members.end() - (members.back().size == 0 ? 1 : 0);  // a flexible array stays last
    std::ranges::stable_sort(members.begin(), movable_end, std::greater(), &Member::align);
    const SmallerOrder smaller{transformed(members, &Member::name), place_in_order(members, start, layout.align)};
    return smaller.size < layout.size ? std::optional(smaller) : std::nullopt;
}

Layout lay_out(const std::string& path, const std::string& source, const std::string& name, Dialect dialect) {
    Layout layout{.type = name, .word_bits = dialect.is_32_bit ? 32U : 64U};
    std::string aliases = alias(name, "cutaway_type");
    if (dialect.is_cpp) {
        dialect.flags.emplace_back("-fno-access-control");
        find_hidden_parts(path, source, dialect, layout);
        aliases += "int cutaway_size = sizeof(cutaway_type);";  // instantiates a template
    }
    for (size_t i = 0; i < layout.bases.size(); i++) {
        aliases += alias(layout.bases[i].name, fmt::format("cutaway_base{}", i));
    }
    const Unit unit(path, source + aliases, dialect);
    const Type type = find_type(unit, source.size(), path, name);
    layout.size = type.size().value_or(0);
    layout.align = unit.first_error() == nullptr && unit.find("cutaway_type")->type().size()
                       ? unit.find("cutaway_type")->type().alignment()
                       : type.alignment();
    if (!type.is_record()) return layout;

    layout.is_union = type.declaration().kind() == CXCursor_UnionDecl;
    for (size_t i = 0; i < layout.bases.size(); i++) {
        const std::optional<Cursor> base = unit.find(fmt::format("cutaway_base{}", i));
        if (!base) unit.require_no_errors();
        add_members(base->type(), layout.bases[i].offset, layout.bases[i].name, layout);
    }
    add_members(type, 0, "", layout);
    find_padding(layout);
    layout.smaller = find_smaller_order(type, layout);
    return layout;
}

}  // namespace

std::vector<Member> Layout::parts() const {
    std::vector<Member> all = vtable_pointers;
    extend(all, members);
    std::ranges::stable_sort(all, {}, &Member::bit_offset);
    return all;
}

LayoutAnswer explain_layout(const std::string& path, const std::string& type, const Dialect& dialect) {
    const std::string source = read_source(path);
    Dialect other = dialect;
    other.is_32_bit = !dialect.is_32_bit;
    LayoutAnswer answer{lay_out(path, source, type, dialect)};
    try {
        answer.other = lay_out(path, source, type, other);
    } catch (const Error&) {
        answer.other.reset();  // the file is for one word size only
    }
    return answer;
}

}  // namespace cutaway::explain
