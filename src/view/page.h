// What a kind of page gives the server: answers to the questions that its front end asks.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/json.h"
#include "base/types.h"

namespace cutaway::view {

// A route may throw an Error, whose message the page shows. Routes are called one at a time, on the main thread, and
// the page waits meanwhile; so one that has much to do should do a part, and say that there is more.
using Route = std::function<Json(const Json& question)>;

// Asks a route, keeps the answer for an exported page, and returns it. The front end finds it again by asking the same
// question; the order of keys does not matter.
using Keep = std::function<Json(const std::string& route, const Json& question)>;

struct Page {
    std::string kind;  // its folder in web/pages/
    std::string title;
    std::map<std::string, Route> routes;  // by names of small letters, digits, - and _

    // Asks all the questions that an exported page can answer, once work() is done. Without it, those are the routes,
    // each asked {}.
    std::function<void(const Keep& keep)> record;

    // Called while nobody is asking. It does a few milliseconds of work, and says whether there is more.
    std::function<bool()> work;

    // Called once the page has been served or written.
    std::function<void()> finish;
};

// A page whose one route, "result", gives this.
Page page_of_result(std::string kind, std::string title, const Json& result);

// Shows a .ys or .yo file for at most `limit` steps: first on `cpu`, and on request on each standard processor.
// Throws an Error if the program or the design cannot be read.
Page y86_page(const std::string& file, const std::string& cpu, u64 limit);

// Every topic of `cutaway explain`, with a form to ask in.
Page explain_page();

}  // namespace cutaway::view
