#include "view/server.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <nlohmann/json.hpp>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/stop_signals.h"
#include "base/system_errors.h"
#include "view/document.h"

namespace cutaway::view {
namespace {

std::unique_ptr<HttpServer> load_http_server() {
    const int file = memfd_create("cutaway-http", MFD_CLOEXEC);
    const std::string path = fmt::format("/proc/self/fd/{}", file);
    write_file(path, web_file("http_module.so"));
    void* module = dlopen(path.c_str(), RTLD_NOW);
    close(file);
    if (module == nullptr) throw Error(tr("cannot load cpp-httplib: {}. Install it, or use --export.", dlerror()));
    const auto make = reinterpret_cast<decltype(&cutaway_new_http_server)>(dlsym(module, "cutaway_new_http_server"));
    return std::unique_ptr<HttpServer>(make());
}

std::string new_token() {
    std::random_device device;
    return fmt::format("{:08x}{:08x}{:08x}{:08x}", device(), device(), device(), device());
}

// The time that this takes says nothing of how much of a guess was right.
bool is_same_secret(std::string_view guess, std::string_view secret) {
    unsigned difference = guess.size() ^ secret.size();
    for (size_t i = 0; i < std::min(guess.size(), secret.size()); i++) {
        difference |= guess[i] ^ secret[i];
    }
    return difference == 0;
}

// Any port will do, since one that is forwarded by ssh has another number at the browser's end.
bool is_loopback(std::string_view host) {
    const size_t colon = host.find(':');
    const std::string_view name = host.substr(0, colon);
    const bool is_port = colon == host.npos || host.find_first_not_of("0123456789", colon + 1) == host.npos;
    return (name == "127.0.0.1" || name == "localhost") && is_port;
}

HttpResponse failure(int status, const std::string& message) {
    return {status, "text/plain; charset=utf-8", message + '\n'};
}

// Other users of the computer lack the token. Other web sites, in this user's own browser, give themselves away by
// their Origin, or by their Host if they have pointed a name of theirs at this computer.
std::optional<HttpResponse> refusal(const HttpRequest& request, const std::string& token) {
    if (!is_loopback(request.host) || (!request.origin.empty() && request.origin != "http://" + request.host)) {
        return failure(403, tr("Cutaway answers only its own page, at 127.0.0.1 or localhost."));
    }
    if (!is_same_secret(request.token, token)) {
        return failure(403, tr("Open the whole address that Cutaway printed, with its token."));
    }
    return std::nullopt;
}

Json parse_question(const std::string& body) {
    constexpr int deepest = 64;
    return Json::parse(body, [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        if (depth > deepest) throw Error(tr("The question is nested more than {} deep.", deepest));
        return true;
    });
}

// An Error that quotes a source line is coloured when Cutaway runs on a terminal.
std::string without_colours(std::string message) {
    for (size_t start = 0; (start = message.find("\x1b[", start)) != std::string::npos;) {
        message.erase(start, std::min(message.find('m', start), message.size()) + 1 - start);
    }
    return message;
}

// The library's threads hand their requests to the main thread, so a page needs no locks.
class Mailbox {
public:
    using Task = std::packaged_task<HttpResponse()>;

    HttpResponse send(Task task) {
        std::future<HttpResponse> response = task.get_future();
        {
            const std::scoped_lock lock(mutex_);
            if (!is_closed_) tasks_.push_back(std::move(task));
            task = {};
        }
        arrival_.notify_one();
        try {
            return response.get();
        } catch (const std::future_error&) {
            return failure(503, tr("Cutaway has stopped."));
        }
    }

    std::optional<Task> receive(std::chrono::milliseconds patience) {
        std::unique_lock lock(mutex_);
        if (!arrival_.wait_for(lock, patience, [this] { return !tasks_.empty(); })) return std::nullopt;
        Task task = std::move(tasks_.front());
        tasks_.pop_front();
        return task;
    }

    void close() {
        const std::scoped_lock lock(mutex_);
        is_closed_ = true;
        tasks_.clear();
    }

private:
    std::mutex mutex_;
    std::condition_variable arrival_;
    std::deque<Task> tasks_;
    bool is_closed_ = false;
};

void answer_until_stopped(const Page& page, Mailbox& mailbox, const StopSignals& signals) {
    using namespace std::chrono_literals;
    bool has_work = true;
    while (!signals.take()) {
        if (std::optional<Mailbox::Task> task = mailbox.receive(has_work ? 0ms : 100ms)) {
            (*task)();
            has_work = true;
        } else if (has_work) {
            has_work = page.work && page.work();
        }
    }
}

}  // namespace

HttpResponse answer(const Page& page, const HttpRequest& request) {
    if (request.path == "/") return {200, "text/html; charset=utf-8", live_document(page)};
    const auto route = page.routes.find(request.path.substr(request.path.rfind('/') + 1));
    if (route == page.routes.end()) return failure(404, tr("This page has no such route."));
    try {
        return {200, "application/json", to_text(route->second(parse_question(request.body)))};
    } catch (const Error& error) {
        return failure(400, without_colours(error.what()));
    } catch (const Json::exception& error) {
        return failure(400, tr("The question is not well formed: {}", error.what()));
    }
}

void serve(const Page& page, u16 port, const std::function<void(const std::string& url)>& announce) {
    const StopSignals signals;
    const std::string token = new_token();
    Mailbox mailbox;
    const std::unique_ptr<HttpServer> server = load_http_server();
    const auto close = [](Mailbox* open) { open->close(); };
    const std::unique_ptr<Mailbox, decltype(close)> closed_before_the_server_stops(&mailbox);

    const HttpServer::Headers headers = {{"Cache-Control", "no-store"},
                                         {"Referrer-Policy", "same-origin"},
                                         {"X-Content-Type-Options", "nosniff"},
                                         {"X-Frame-Options", "DENY"}};
    const int bound = server->start(port, headers, [&](const HttpRequest& request) {
        if (std::optional<HttpResponse> refused = refusal(request, token)) return *refused;
        return mailbox.send(Mailbox::Task([&] { return answer(page, request); }));
    });
    if (bound < 0) throw Error(tr("cannot listen on port {}: {}. Choose another --port.", port, describe_errno(errno)));
    announce(fmt::format("http://127.0.0.1:{}/?token={}", bound, token));
    answer_until_stopped(page, mailbox, signals);
}

}  // namespace cutaway::view
