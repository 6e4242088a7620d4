#include "grade/records.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <nlohmann/json.hpp>

namespace cutaway::grade {
namespace {

constexpr int format = 1;

Json pack(const Files& files) {
    Json list = Json::array();
    for (const auto& [name, content] : files) {
        list.push_back({{"name", to_characters(name)}, {"content", to_characters(content)}});
    }
    return list;
}

Files unpack(const Json& list) {
    Files files;
    for (const Json& file : list) {
        files[to_bytes(file.at("name").get<std::string>())] = to_bytes(file.at("content").get<std::string>());
    }
    return files;
}

}  // namespace

std::string to_characters(std::string_view bytes) {
    std::string text;
    for (const u8 byte : bytes) {
        if (byte >= 0x80) text += static_cast<char>(0xc0 | byte >> 6);
        text += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
    }
    return text;
}

std::string to_bytes(std::string_view text) {
    std::string bytes;
    u8 lead = 0;
    for (const u8 unit : text) {
        if (unit < 0xc0) bytes += static_cast<char>(unit < 0x80 ? unit : lead << 6 | (unit & 0x3f));
        lead = unit;
    }
    return bytes;
}

Key key_of(const Files& files, const std::string& context) {
    std::string all = context;
    for (const auto& [name, content] : files) {
        all.append(fmt::format("\n{} {} ", name.size(), content.size())).append(name).append(content);
    }
    const XXH128_hash_t hash = XXH3_128bits(all.data(), all.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string to_line(const Record& record) {
    Json checks = Json::array();
    for (const CheckResult& check : record.grade.checks) {
        Json& entry = checks.emplace_back(
            Json{{"points", check.points}, {"undecided", check.is_undecided()}, {"comment", check.comment}});
        if (check.verdict == Verdict::Found) entry["flawed"] = true;
        if (check.has_obstacle()) entry["obstacle"] = check.obstacle.cause;
        if (check.obstacle.is_suspect) entry["suspect"] = true;
    }
    return to_text({{"format", format}, {"key", record.key}, {"note", record.grade.note}, {"checks", checks}}) + '\n';
}

std::string to_line(const Job& job) {
    Json line = {{"format", format},
                 {"tools", job.tools},
                 {"language", job.language},
                 {"assignment", pack(job.assignment)},
                 {"submissions", Json::object()}};
    for (const auto& [key, files] : job.submissions) {
        line["submissions"][key] = pack(files);
    }
    return to_text(line) + '\n';
}

std::optional<Record> parse_record(std::string_view line) {
    try {
        const Json json = Json::parse(line);
        if (json.at("format") != format) return std::nullopt;
        Record record = {json.at("key"), {.note = json.at("note")}};
        for (const Json& check : json.at("checks")) {
            const Verdict decided = check.value("flawed", false) ? Verdict::Found : Verdict::NoneFound;
            record.grade.checks.push_back({check.at("undecided") ? Verdict::CouldNotLook : decided,
                                           check.at("points"),
                                           check.at("comment"),
                                           {check.value("obstacle", ""), check.value("suspect", false)}});
        }
        return record;
    } catch (const Json::exception&) {
        return std::nullopt;
    }
}

std::optional<Job> parse_job(std::string_view line) {
    try {
        const Json json = Json::parse(line);
        if (json.at("format") != format) return std::nullopt;
        Job job = {json.at("tools"), json.at("language"), unpack(json.at("assignment"))};
        for (const auto& submission : json.at("submissions").items()) {
            job.submissions[submission.key()] = unpack(submission.value());
        }
        return job;
    } catch (const Json::exception&) {
        return std::nullopt;
    }
}

}  // namespace cutaway::grade
