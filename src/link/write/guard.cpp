// A forgotten word turns an input into an output: `cutaway link -o a.c b.c`. So before anything is written, each of
// the link's outputs must be new, or an older output of the same kind.
#include "base/bits.h"
#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/output_file.h"
#include "base/output_guard.h"
#include "base/text.h"
#include "link/passes.h"

namespace cutaway::link {
namespace {

// An object file begins as a program does, but no link makes one.
void spare_object_file(const std::string& path) {
    if (is_stream(path) || !is_file(path)) return;
    Storage storage;
    const std::string_view bytes = storage.map(path);
    if (bytes.size() < sizeof(Elf32_Ehdr) || load<Elf32_Ehdr>(bytes.data()).e_type != ET_REL) return;
    throw Error(tr("{}: it is an object file, so it was not replaced. Give another name after -o.", printable(path)));
}

}  // namespace

void guard_outputs(const Context& context) {
    const LinkOptions& options = context.options;
    std::vector<std::string> inputs = context.storage.paths();
    extend(inputs, options.sources);

    std::vector<NamedOutput> outputs = {{options.output, FileKind::Binary}};
    if (!options.map.empty() && options.map != "-") outputs.push_back({options.map, FileKind::LinkMap});
    if (!options.json.empty() && options.json != "-") outputs.push_back({options.json, FileKind::Report});
    check_outputs(outputs, inputs);
    spare_object_file(options.output);
}

}  // namespace cutaway::link
