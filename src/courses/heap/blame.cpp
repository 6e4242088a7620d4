// Finds the store behind a fault. A replay always goes the same way, so it is simply run again with a watchpoint.
#include <algorithm>
#include <deque>

#include "base/messages.h"
#include "base/text.h"
#include "courses/heap/judge.h"
#include "inspect/typed_values.h"

namespace cutaway::heap {
namespace {

using DataAccess = CpuObserver::DataAccess;

struct Writer {
    Step step = 0;
    DataAccess access;
    Backtrace backtrace;
    std::optional<Payload> payload;  // when the bytes were last written by the driver, as part of this
};

struct Reading {
    Range range;
    u64 value = 0;
};

class Detective {
public:
    Detective(Fault& fault, const Trace& trace, VirtAddr heap_start, std::function<std::unique_ptr<Replay>()> begin)
        : fault_(fault),
          diagnostic_(fault.diagnostic),
          trace_(trace),
          heap_start_(heap_start),
          begin_(std::move(begin)) {}

    void explain() {
        diagnostic_.process = diagnostic_.thread = first_pid;
        if (fault_.damaged) {
            blame_store(*fault_.damaged);
        } else if (fault_.verdict == Verdict::Crash || fault_.verdict == Verdict::Timeout) {
            blame_reading();
        }
        diagnostic_.notes.insert(diagnostic_.notes.begin(), describe_step());
    }

private:
    std::string describe_step() const {
        if (fault_.step == 0) return tr("This was in mm_init, before the first request of {}.", trace_.name);
        const Request& request = trace_.requests[fault_.step - 1];
        return tr("This was in request {}, '{}', at {}:{}.", fault_.step, request.text(), trace_.name, request.line);
    }

    // Up to the step that failed, and through it if `includes_fault`.
    std::optional<Writer> last_writer(Range range, bool includes_fault) const {
        const std::unique_ptr<Replay> replay = begin_();
        const Replay::State& state = replay->state();
        std::optional<Writer> writer;
        replay->guest().watch({range.start, range.size()}, [&](const DataAccess& access) {
            writer = {state.steps, access, replay->guest().here()};
        });
        while (!replay->is_over() && state.steps < fault_.step + (includes_fault ? 1 : 0)) {
            replay->take_step();
            const Payload* payload = state.payloads.first_in(range);
            if (payload != nullptr && state.steps <= fault_.step && state.latest.start == payload->range.start) {
                writer = {.step = state.steps - 1, .payload = *payload};
            }
        }
        return writer;
    }

    void blame_store(VirtAddr byte) {
        const std::optional<Writer> writer = last_writer({byte, byte + 1}, true);
        if (!writer || writer->payload || writer->step != fault_.step) {
            diagnostic_.notes.push_back(tr("No store of this request wrote that byte."));
            const bool resizes = fault_.step > 0 && trace_.requests[fault_.step - 1].kind == Request::Kind::Resize;
            if (resizes) diagnostic_.help = tr("Check how many bytes are copied, and from where.");
            const std::optional<Writer> copier = last_writer({byte - 1, byte}, true);
            if (copier && copier->step == fault_.step && copier->backtrace.users_frame() != nullptr) {
                diagnostic_.related_places.push_back(
                    {tr("The byte before it was written here."), *copier->backtrace.users_frame()});
            }
            return;
        }
        const u64 size = writer->access.size;
        diagnostic_.backtrace = writer->backtrace;
        diagnostic_.access = {writer->access.address, Access::Write, size, "heap"};
        diagnostic_.notes.push_back(tr_plural("The line shown did it, with a store of {} byte.",
                                              "The line shown did it, with a store of {} bytes.", size, size));
    }

    // The words that the failing call read from the heap, the latest first.
    std::deque<Reading> last_readings() const {
        constexpr size_t kept = 16;
        constexpr u64 watched_instructions = 200'000;  // an endless loop has long been going round by then
        const std::unique_ptr<Replay> replay = begin_();
        if (fault_.step > 0) replay->run_through(fault_.step - 1);
        if (fault_.verdict == Verdict::Timeout) replay->limit_calls_to(watched_instructions);

        std::deque<Reading> readings;
        replay->guest().watch({heap_start_, replay->allocator().heap_limit, true, false},
                              [&](const DataAccess& access) {
                                  if (access.size > sizeof(u64)) return;
                                  const u64 value = as_number(replay->guest().read(access.address, access.size));
                                  readings.push_front({{access.address, access.address + access.size}, value});
                                  if (readings.size() > kept) readings.pop_back();
                              });
        replay->take_step();
        return readings;
    }

    // A bad pointer or a bad size came from somewhere. The likeliest place is a word that was read just before.
    void blame_reading() {
        constexpr u64 largest_member_offset = 64;
        if (fault_.verdict == Verdict::Crash && !diagnostic_.access) return;
        const std::deque<Reading> readings = last_readings();
        if (readings.empty()) return;
        const auto is_the_pointer = [&](const Reading& reading) {
            const u64 distance = diagnostic_.access ? diagnostic_.access->address.value - reading.value : ~u64{0} / 2;
            return distance + largest_member_offset < 2 * largest_member_offset;
        };
        const auto pointer = std::ranges::find_if(readings, is_the_pointer);
        const Reading& reading = pointer != readings.end() ? *pointer : readings.front();
        const u64 offset = reading.range.start - heap_start_;
        const std::string story = tr("Just before, it had read {} from heap[{}..{}].", format_hex(reading.value),
                                     offset, offset + reading.range.size() - 1);
        const std::optional<Writer> writer = last_writer(reading.range, fault_.verdict == Verdict::Crash);
        const StackFrame* frame = writer ? writer->backtrace.users_frame() : nullptr;
        if (frame != nullptr) {
            diagnostic_.related_places.push_back({story + ' ' + describe(writer), *frame});
        } else {
            diagnostic_.notes.push_back(story + ' ' + describe(writer));
        }
    }

    static std::string describe(const std::optional<Writer>& writer) {
        if (!writer) return tr("The allocator had never written there.");
        if (writer->payload) {
            return tr("Those bytes were the program's: request {} gave them out in the payload of block {}.",
                      writer->step, writer->payload->id);
        }
        return writer->step == 0 ? tr("That was stored during mm_init.")
                                 : tr("That was stored in request {}.", writer->step);
    }

    Fault& fault_;
    Diagnostic& diagnostic_;
    const Trace& trace_;
    VirtAddr heap_start_;
    std::function<std::unique_ptr<Replay>()> begin_;
};

}  // namespace

void explain(Fault& fault, const Allocator& allocator, const Trace& trace, const ReplayOptions& options,
             const Preparation& prepare) {
    const auto begin = [&] {
        auto replay = std::make_unique<Replay>(allocator, trace, options);
        prepare(*replay);
        return replay;
    };
    Detective(fault, trace, allocator.heap_start, begin).explain();
    if (fault.diagnostic.severity == Diagnostic::Severity::Unsupported) return;
    fault.diagnostic.severity = Diagnostic::Severity::Finding;
    fault.diagnostic.kind = name_of(fault.verdict);
}

}  // namespace cutaway::heap
