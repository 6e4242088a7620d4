// Before any address is known, each relocation is given its method. That tells how large the GOT and PLT must be.
#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "link/passes.h"
#include "link/relocate/apply.h"
#include "link/relocate/got_plt.h"

namespace cutaway::link {
namespace {

// For the methods that a relocation's type can name. The rewritten forms are only chosen later.
bool asks_for_thread_local(Method method) {
    using enum Method;
    return method == LocalExec || method == InitialExec || method == GeneralDynamic || method == LocalDynamic ||
           method == OffsetInModule || method == Descriptor || method == DescriptorCall;
}

using Problem = BadReference::Problem;

constexpr u64 large_section_flag = 0x10000000;  // SHF_X86_64_LARGE: may lie more than 2 GiB from the code

bool is_thread_local(const Symbol& symbol) {
    return symbol.type == STT_TLS || (symbol.section != nullptr && (symbol.section->flags & SHF_TLS) != 0);
}

// Plans one relocation.
class Planner {
public:
    Planner(Context& context, const InputSection& section, const Relocation& relocation)
        : context_(context),
          options_(context.options),
          section_(section),
          relocation_(relocation),
          symbol_(*section.file->symbols[relocation.symbol]),
          type_(relocation_type(relocation.type, context.options.i386)) {}

    Method plan() {
        if (type_.method == Method::Nothing) return Method::Nothing;
        if (symbol_.is_undefined() && !may_stay_undefined()) return reject(Problem::Undefined);
        if (symbol_.is_discarded()) {
            return section_.name.starts_with(".gcc_except_table") ? Method::Nothing : reject(Problem::Discarded);
        }
        const bool wants_thread_local = asks_for_thread_local(type_.method);
        if (!symbol_.is_undefined() && type_.method != Method::Size && wants_thread_local != is_thread_local(symbol_)) {
            return reject(Problem::ThreadLocalMismatch);
        }
        symbol_.is_used = true;
        if (symbol_.type == STT_GNU_IFUNC && !symbol_.is_preemptible) let_plt_stand_for_it();
        return wants_thread_local ? plan_thread_local() : plan_address();
    }

private:
    bool may_stay_undefined() const {
        if (!symbol_.is_required_by_object) return true;
        return options_.shared && !options_.no_undefined && !symbol_.is_hidden();
    }

    Method reject(Problem problem) {
        context_.bad_references.push_back({problem, site(), &symbol_, relocation_.type, 0, relocation_.addend});
        return Method::Nothing;
    }

    Site site() const { return {&section_, relocation_.offset}; }

    Method plan_address() {
        switch (type_.method) {
        case Method::Absolute: return plan_absolute();
        case Method::PcRelative: return bring_into_output() ? type_.method : reject(Problem::NotPositionIndependent);
        case Method::ThroughPlt: return through_plt_if_needed(Method::PcRelative);
        case Method::GotRelaxed:
            if (is_within_reach() && can_rewrite(type_.method, section_, relocation_)) return Method::GotRelaxed;
            [[fallthrough]];
        case Method::ThroughGot: add_got_slot(context_, symbol_); return Method::ThroughGot;
        case Method::Size: return Method::Size;
        default: return plan_from_got();
        }
    }

    Method plan_from_got() {
        context_.uses_got_address = true;
        if (type_.method == Method::PltFromGot) return through_plt_if_needed(Method::FromGot);
        if (type_.method == Method::SlotFromGot) add_got_slot(context_, symbol_);
        if (type_.method == Method::FromGot && !bring_into_output()) return reject(Problem::NotPositionIndependent);
        return type_.method;
    }

    bool is_within_reach() const {
        if (symbol_.is_preemptible || !symbol_.is_defined_here() || symbol_.is_absolute()) return false;
        return symbol_.section == nullptr || (symbol_.section->flags & large_section_flag) == 0;
    }

    Method through_plt_if_needed(Method direct) {
        if (!symbol_.is_preemptible) return direct;
        add_plt_entry(context_, symbol_);
        return type_.method;
    }

    // The loader can fill in a whole pointer, but not a part of one.
    Method plan_absolute() {
        const bool is_pointer = type_.size == sizeof(u64);
        const bool is_movable = options_.is_position_independent();
        if (symbol_.is_preemptible && is_pointer && (is_movable || section_.is_writable())) {
            return leave_to_loader(R_X86_64_64, Method::LoaderLooksUp);
        }
        if (!bring_into_output()) return reject(Problem::NotPositionIndependent);
        if (!moves_with_output(context_, symbol_)) return Method::Absolute;
        if (!is_pointer) return reject(Problem::NotPositionIndependent);
        return leave_to_loader(R_X86_64_RELATIVE, Method::LoaderAddsBase);
    }

    Method leave_to_loader(u32 type, Method method) {
        if (!section_.is_writable()) {
            if (options_.forbid_text_relocations) return reject(Problem::NotPositionIndependent);
            if (!context_.has_text_relocations) warn_of_text_relocation();
            context_.has_text_relocations = true;
        }
        context_.dynamic_relocations.push_back({type, site(), &symbol_, relocation_.addend});
        return method;
    }

    void warn_of_text_relocation() {
        context_.warn("text-relocation",
                      tr("the loader will have to patch {} of {}, which is read-only", printable(section_.name),
                         section_.file->display_name()),
                      {tr("It holds the absolute address of '{}'.", symbol_.display_name())},
                      tr("Compile with -fPIC, or in assembly use an address relative to %rip."));
    }

    // The code takes the symbol to be in the same file as itself. A program can make that true of a library's symbol.
    bool bring_into_output() {
        if (!symbol_.is_preemptible) return true;
        if (options_.shared) return false;
        if (symbol_.is_undefined()) return true;  // a weak one, which is 0
        if (symbol_.is_function()) {
            let_plt_stand_for_it();
        } else {
            add_copy(context_, symbol_);
        }
        return true;
    }

    void let_plt_stand_for_it() {
        add_plt_entry(context_, symbol_);
        symbol_.plt_is_address = true;
    }

    Method plan_thread_local() {
        if (type_.method == Method::InitialExec) {
            add_tls_offset_slot(context_, symbol_);
            return Method::InitialExec;
        }
        if (type_.method == Method::LocalExec) {
            const bool is_elsewhere = options_.shared || symbol_.kind == Symbol::Kind::Shared;
            return is_elsewhere ? reject(Problem::NotPositionIndependent) : Method::LocalExec;
        }
        if (!options_.shared) return plan_thread_local_in_program();
        if (type_.method == Method::GeneralDynamic) add_tls_index_slot(context_, symbol_);
        if (type_.method == Method::LocalDynamic) add_tls_module_slot(context_);
        if (type_.method == Method::Descriptor) add_tls_descriptor_slot(context_, symbol_);
        return type_.method;
    }

    Method plan_thread_local_in_program() {
        switch (type_.method) {
        case Method::GeneralDynamic: return cheapest_of(Method::GeneralToLocalExec, Method::GeneralToInitialExec);
        case Method::Descriptor: return cheapest_of(Method::DescriptorToLocalExec, Method::DescriptorToInitialExec);
        case Method::LocalDynamic: return rewritten(Method::LocalToLocalExec);
        case Method::DescriptorCall: return rewritten(Method::DescriptorCallRemoved);
        default: return Method::LocalExec;  // an offset from what has just become the thread pointer
        }
    }

    Method cheapest_of(Method local_exec, Method initial_exec) {
        if (!symbol_.is_preemptible) return rewritten(local_exec);
        add_tls_offset_slot(context_, symbol_);
        return rewritten(initial_exec);
    }

    Method rewritten(Method method) const {
        if (can_rewrite(method, section_, relocation_)) return method;
        throw Error(
            tr("{}: the instructions at {}+{} are not the usual ones for {}. Compile it without "
               "-mcmodel=large, or without -fPIC.",
               section_.file->display_name(), printable(section_.name), format_hex(relocation_.offset), type_.name));
    }

    Context& context_;
    const LinkOptions& options_;
    const InputSection& section_;
    const Relocation& relocation_;
    Symbol& symbol_;
    const RelocationType& type_;
};

// These overwrite the call to __tls_get_addr, whose relocation comes next.
bool removes_call(Method method) {
    return method == Method::GeneralToLocalExec || method == Method::GeneralToInitialExec ||
           method == Method::LocalToLocalExec;
}

}  // namespace

void plan_relocations(Context& context) {
    for (ObjectFile& file : context.objects) {
        for (InputSection& section : file.sections) {
            if (!section.is_kept() || !section.is_loaded()) continue;
            section.methods.resize(section.relocations.size(), Method::Nothing);
            for (size_t i = 0; i < section.relocations.size(); i++) {
                section.methods[i] = Planner(context, section, section.relocations[i]).plan();
                if (removes_call(section.methods[i])) i++;
            }
        }
    }
}

}  // namespace cutaway::link
