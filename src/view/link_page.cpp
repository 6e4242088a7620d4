// A link takes milliseconds, so each question is answered by linking again with other options.
#include "view/link_page.h"

#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "link/link.h"

namespace cutaway::view {
namespace {

constexpr size_t most_exported_chains = 300;

std::vector<std::string> symbols_in(const link::shown::Explanation& explanation) {
    std::vector<std::string> symbols;
    for (const link::shown::ScanStep& step : explanation.scan) {
        extend(symbols, step.undefined);
        extend(symbols, step.defined);
    }
    symbols.resize(std::min(symbols.size(), most_exported_chains));
    return symbols;
}

}  // namespace

Page link_page(std::string title, link::LinkOptions options, const TemporaryFolder& scratch) {
    options.output = scratch.path() / "program";
    options.explain = true;
    options.unfold = false;
    options.why.clear();
    // The page is the only output.
    options.map.clear();
    options.json.clear();
    options.traced_symbols.clear();
    options.trace_level = 0;
    options.verbose = options.cross_references = false;
    const std::vector<std::string> symbols = symbols_in(link::run_linker(options).explanation);

    Page page{"link", std::move(title)};
    page.routes["result"] = [options](const Json& question) {
        link::LinkOptions asked = options;
        asked.unfold = question.value("unfold", false);
        Json result = json_of(link::run_linker(asked).explanation);
        result.erase("output");
        return result;
    };
    // An exported page asks about all its symbols at once.
    page.routes["why"] = [options, symbols](const Json& question) {
        link::LinkOptions asked = options;
        asked.check_types = false;
        asked.why = question.contains("symbol") ? std::vector{question.at("symbol").get<std::string>()} : symbols;
        return json_of(link::run_linker(asked).explanation).at("why");
    };
    return page;
}

}  // namespace cutaway::view
