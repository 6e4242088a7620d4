#include "courses/heap/trace.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "report/diagnostic.h"

namespace cutaway::heap {
namespace {

constexpr u64 largest_file = 256 << 20;
constexpr u64 largest_size = u64{1} << 62;
constexpr u64 largest_weight = 3;  // a first number above this is the classic family's suggested heap size

struct Word {
    std::string_view text;  // empty at the end of the file
    size_t line = 0;
};

class Parser {
public:
    Parser(std::string_view text, const std::string& name) : lines_(split_lines(text)), trace_{.name = name} {
        advance();
    }

    Trace parse() {
        read_header();
        while (!next_.text.empty()) {
            read_request();
        }
        check_count(header_[1], highest_id_ + 1, tr_later("the header says {} ids, but the trace has {}"));
        check_count(header_[2], trace_.requests.size(), tr_later("the header says {} requests, but the trace has {}"));
        return std::move(trace_);
    }

private:
    struct Block {
        u32 number = 0;
        u64 size = 0;
    };

    Word advance() {
        while (true) {
            rest_.remove_prefix(std::min(rest_.find_first_not_of(white_space), rest_.size()));
            if ((!rest_.empty() && rest_[0] != '#') || line_ == lines_.size()) break;
            rest_ = lines_[line_++];
        }
        const size_t length = rest_.starts_with('#') ? 0 : std::min(rest_.find_first_of(white_space), rest_.size());
        const Word word{rest_.substr(0, length), line_};
        rest_.remove_prefix(length);
        return last_ = std::exchange(next_, word);
    }

    QuotedLine line_around(const Word& word) const {
        const std::string_view line = lines_[word.line - 1];
        const size_t offset = word.text.data() - line.data();
        return {std::string(line), word.line, offset, word.text.size()};
    }

    [[noreturn]] void fail(const Word& word, std::string message) const {
        if (word.text.empty()) throw Error(tr("{}: it is empty, so it is no trace", printable(trace_.name)));
        throw Error(render_in_file(error_at(line_around(word), std::move(message)), trace_.name));
    }

    void warn_once(bool& has_warned, const Word& word, std::string message) {
        if (std::exchange(has_warned, true)) return;
        trace_.warnings.push_back(render_in_file(warning_at(line_around(word), std::move(message)), trace_.name));
    }

    bool is_at_request() const { return next_.text == "a" || next_.text == "r" || next_.text == "f"; }

    u64 take_number(const char* if_absent, const char* if_wrong) {
        if (next_.text.empty()) fail(last_, tr(if_absent));
        if (is_at_request()) fail(last_.text.empty() ? next_ : last_, tr(if_absent));
        const std::optional<u64> number = number_from<u64>(advance().text);
        if (!number || *number > largest_size) fail(last_, tr(if_wrong));
        return *number;
    }

    void read_header() {
        constexpr const char* advice = tr_later("a trace starts with four numbers, such as 20000 2 4 1");
        for (Word& word : header_) {
            take_number(advice, advice);
            word = last_;
        }
        const u64 weight = *number_from<u64>(header_[0].text);
        is_classic_ = weight > largest_weight;
        trace_.counts_for_utilisation = is_classic_ || weight == 1 || weight == 2;
        trace_.counts_for_throughput = is_classic_ || weight == 1 || weight == 3;
    }

    void check_count(const Word& word, u64 count, const char* message) {
        if (number_from<u64>(word.text) == count) return;
        trace_.warnings.push_back(
            render_in_file(warning_at(line_around(word), tr(message, word.text, count)), trace_.name));
    }

    void read_request() {
        if (!is_at_request()) fail(next_, tr("a request is 'a ID SIZE', 'r ID SIZE' or 'f ID'"));
        const Word letter = advance();
        Request request{.kind = static_cast<Request::Kind>(letter.text[0]), .line = static_cast<u32>(letter.line)};
        if (request.kind == Request::Kind::Free && next_.text == "-1") {
            advance();
            request.id = Request::null_id;
        } else {
            request.id = static_cast<i64>(
                take_number(tr_later("this request has no id"), tr_later("an id is a whole number from 0 up")));
            highest_id_ = std::max(highest_id_, request.id);
            const Word id = last_;
            if (request.kind != Request::Kind::Free) request.size = take_size();
            follow(request, id);
        }
        trace_.requests.push_back(request);
        if (live_bytes_ > trace_.peak_bytes) {
            trace_.peak_bytes = std::min<u128>(live_bytes_, largest_size);
            trace_.peak_at = trace_.requests.size();
        }
    }

    // The middle family's driver reads with scanf, so a size that is left out is the one before. Some traces rely on
    // it.
    u64 take_size() {
        if (!is_classic_ && last_size_ && (is_at_request() || next_.text.empty())) {
            warn_once(has_warned_of_size_, last_, tr("this request has no size, so the one before is used again"));
        } else {
            last_size_ = take_number(tr_later("this request has no size"),
                                     tr_later("a size is a whole number of bytes, in decimal"));
        }
        return *last_size_;
    }

    void follow(Request& request, const Word& id) {
        auto live = live_.find(request.id);
        if (live == live_.end() && request.kind == Request::Kind::Free) {
            fail(id, tr("block {} is freed, but it is not allocated here", request.id));
        }
        if (live != live_.end() && request.kind == Request::Kind::Allocate && live->second.size > 0) {
            warn_once(has_warned_of_leak_, id, tr("block {} is still allocated; the old one is kept too", request.id));
        }
        if (live == live_.end() || request.kind == Request::Kind::Allocate) {
            live = live_.insert_or_assign(request.id, Block{trace_.block_count++}).first;
        }
        request.block = live->second.number;
        live_bytes_ = live_bytes_ + request.size - std::exchange(live->second.size, request.size);
        if (request.kind == Request::Kind::Free) live_.erase(live);
    }

    std::vector<std::string_view> lines_;
    size_t line_ = 0;
    std::string_view rest_;
    Word last_;
    Word next_;

    Trace trace_;
    std::array<Word, 4> header_;
    std::unordered_map<i64, Block> live_;
    u128 live_bytes_ = 0;
    i64 highest_id_ = -1;
    std::optional<u64> last_size_;
    bool is_classic_ = false;
    bool has_warned_of_size_ = false;
    bool has_warned_of_leak_ = false;
};

}  // namespace

std::string Request::text() const {
    return kind == Kind::Free ? fmt::format("f {}", id) : fmt::format("{} {} {}", static_cast<char>(kind), id, size);
}

Trace parse_trace(std::string_view text, const std::string& name) {
    return Parser(text, name).parse();
}

Trace read_trace(const std::string& path) {
    return parse_trace(read_file(path, largest_file), path);
}

std::string format_trace(std::span<const Request> requests) {
    std::string body;
    std::vector<u64> sizes;  // by id
    u64 live = 0;
    u64 peak = largest_weight + 1;
    for (const Request& request : requests) {
        body += request.text() + '\n';
        if (request.id == Request::null_id) continue;
        sizes.resize(std::max<size_t>(sizes.size(), request.id + 1));
        live += request.size - std::exchange(sizes[request.id], request.size);
        peak = std::max(peak, live);
    }
    return fmt::format("{}\n{}\n{}\n1\n{}", peak, sizes.size(), requests.size(), body);
}

}  // namespace cutaway::heap
