#include "cli/page_options.h"

#include <csignal>
#include <cstdlib>
#include <limits>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "view/document.h"
#include "view/server.h"

namespace cutaway::cli {
namespace {

// Without a desktop, xdg-open would take over the terminal with a text browser, which runs no scripts.
void open_in_browser(const std::string& url) {
    if (!std::getenv("DISPLAY") && !std::getenv("WAYLAND_DISPLAY") && !std::getenv("BROWSER")) return;
    // It may last as long as the browser does, so it is left to itself. If it fails, the URL has been printed.
    run_subprocess({.arguments = {"sh", "-c", R"(setsid xdg-open "$1" </dev/null >/dev/null 2>&1 &)", "sh", url}});
}

}  // namespace

PageOptions::PageOptions(Options& options) {
    options.number("--port", port_, tr("Serve the page on this port of 127.0.0.1 (default: any free one)"));
    options.flag("--no-open", stays_closed_, tr("Only print the page's address, and start no browser"));
    options.output("--export", "FILE.html", FileKind::Page, export_path_, tr("Write one page that needs no server"));
}

void PageOptions::show(const view::Page& page) const {
    std::optional<std::string> document;
    if (exports()) {
        document = view::exported_document(page);
    } else {
        serve(page);
    }
    if (page.finish) page.finish();
    if (exports() && !document) throw EarlyExit{128 + SIGINT};
    if (document) write_file(export_path_, *document);
}

void PageOptions::serve(const view::Page& page) const {
    if (port_ > std::numeric_limits<u16>::max()) throw Error(tr("--port must be at most 65535"));
    view::serve(page, port_, [this](const std::string& url) {
        fmt::print("{}\n", url);
        flush_output();
        fmt::print(stderr, "{}\n", tr("Open that address in a browser. Ctrl-C stops serving it."));
        if (!stays_closed_) open_in_browser(url);
    });
}

}  // namespace cutaway::cli
