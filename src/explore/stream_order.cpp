#include "explore/stream_order.h"

namespace cutaway::explore {
namespace {

using Kind = os::StreamUse::Kind;

bool are_at_opposite_ends(const os::StreamUse& first, const os::StreamUse& second) {
    return first.end != 0 && second.end != 0 && (first.other_end == second.end || second.other_end == first.end);
}

bool is_write(const os::StreamUse& use) {
    return use.kind == Kind::FirstWrite || use.kind == Kind::LaterWrite;
}

bool is_last_close(const os::StreamUse& use) {
    return use.kind == Kind::Close && use.is_last;
}

}  // namespace

bool waits_for(const os::StreamUse& later, const os::StreamUse& early) {
    if ((later.kind != Kind::Read && later.kind != Kind::ShortRead) || !are_at_opposite_ends(later, early))
        return false;
    return early.kind == Kind::FirstWrite || (early.kind == Kind::Close && later.is_at_end_of_file);
}

bool depends_on(const os::StreamUse& later, const os::StreamUse& early) {
    if (early.end == 0) return false;
    if (later.kind == Kind::OnAny) return early.kind != Kind::Open;

    // One process's descriptor keeps an end open, whatever another process closes.
    if (later.end == early.end)
        return later.process == early.process || (later.kind != Kind::Close && early.kind != Kind::Close);

    if (!are_at_opposite_ends(later, early) || early.kind == Kind::Open || early.kind == Kind::Sleep) return false;
    if (later.kind == Kind::Other) return true;
    if (is_write(later)) return early.kind == Kind::ShortRead || is_last_close(early);
    return is_last_close(later) && is_write(early);
}

bool matters_if_killed(const os::StreamUse& early) {
    return early.kind != Kind::Open && early.kind != Kind::Sleep && early.kind != Kind::Close &&
           early.kind != Kind::Exit;
}

}  // namespace cutaway::explore
