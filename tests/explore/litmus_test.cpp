// On random litmus tests, the search must find just what the abstract machine of x86-TSO allows.

#include <fmt/format.h>

#include "explore/in_process.h"
#include "support/project.h"

namespace cutaway::explore {
namespace {

struct Operation {
    enum class Kind : u8 { Store, Load, Fence, Exchange, Increment, WeakFence };

    Kind kind = Kind::Store;
    size_t variable = 0;
    char value = 0;   // that it stores
    size_t cell = 0;  // that gets what it loads
    bool is_fenced = false;
};
using Litmus = std::vector<std::vector<Operation>>;

// The first cells are the variables. All of them are printed at the end.
constexpr size_t variable_count = 2;
const std::string first_cells(12, '0');

// Most threads store to one variable and later load the other, since few other shapes need a buffer.
Litmus random_litmus(u64 seed) {
    using enum Operation::Kind;
    const std::vector early = {Store, Store, Store, Store, Store, Increment, Exchange, Load};
    const std::vector middle = {Store, Store, Load, Load, Fence, Exchange, Increment, WeakFence};
    const std::vector late = {Load, Load, Load, Load, Load, Increment, Store};
    Random random(seed);
    Litmus litmus(random.one_in(4) ? 3 : 2);
    size_t cell = variable_count;
    for (size_t thread = 0; thread < litmus.size(); thread++) {
        const auto add = [&](const std::vector<Operation::Kind>& kinds, size_t variable) {
            litmus[thread].push_back(
                {random.pick(kinds), variable % variable_count, static_cast<char>('a' + 2 * cell), cell});
            cell++;
        };
        add(early, thread);
        for (u64 count = random.below(litmus.size() == 2 ? 3 : 1); count > 0; count--) {
            add(middle, random.below(variable_count));
        }
        add(late, random.one_in(6) ? thread : thread + 1);
    }
    return litmus;
}

// Each thread has a queue of stores. Under sequential consistency it cannot take a step until that is empty.
class AbstractMachine {
public:
    AbstractMachine(Litmus litmus, MemoryModel model) : litmus_(std::move(litmus)), model_(model) {
        visit({first_cells, std::vector<Core>(litmus_.size())});
    }

    std::set<std::string> outputs;

private:
    struct Core {
        size_t next = 0;
        std::vector<std::pair<size_t, char>> buffer;

        auto operator<=>(const Core&) const = default;
    };

    struct World {
        std::string cells;
        std::vector<Core> cores;

        auto operator<=>(const World&) const = default;
    };

    void visit(const World& world) {
        if (!visited_.insert(world).second) return;
        bool is_over = true;
        for (size_t thread = 0; thread < litmus_.size(); thread++) {
            const Core& core = world.cores[thread];
            const bool has_more = core.next < litmus_[thread].size();
            is_over &= !has_more && core.buffer.empty();
            if (!core.buffer.empty()) visit(drain(world, thread));
            if (has_more && (core.buffer.empty() || !waits(thread, core.next))) visit(perform(world, thread));
        }
        if (is_over) outputs.insert(world.cells);
    }

    bool waits(size_t thread, size_t next) const {
        const Operation::Kind kind = litmus_[thread][next].kind;
        return model_ == MemoryModel::SequentialConsistency || kind == Operation::Kind::Fence ||
               kind == Operation::Kind::Exchange || litmus_[thread][next - 1].is_fenced;
    }

    static World drain(World world, size_t thread) {
        auto& buffer = world.cores[thread].buffer;
        world.cells[buffer.front().first] = buffer.front().second;
        buffer.erase(buffer.begin());
        return world;
    }

    World perform(World world, size_t thread) const {
        Core& core = world.cores[thread];
        const Operation& operation = litmus_[thread][core.next++];
        char seen = world.cells[operation.variable];
        for (const auto& [variable, value] : core.buffer) {
            if (variable == operation.variable) seen = value;
        }
        switch (operation.kind) {
        case Operation::Kind::Store: core.buffer.emplace_back(operation.variable, operation.value); break;
        case Operation::Kind::Increment: core.buffer.emplace_back(operation.variable, seen + 1); break;
        case Operation::Kind::Exchange: world.cells[operation.variable] = operation.value; [[fallthrough]];
        case Operation::Kind::Load: world.cells[operation.cell] = seen; break;
        default: break;
        }
        const bool is_at_once = model_ == MemoryModel::SequentialConsistency && !core.buffer.empty();
        return is_at_once ? drain(world, thread) : world;
    }

    Litmus litmus_;
    MemoryModel model_;
    std::set<World> visited_;
};

std::string assemble(const Operation& operation) {
    constexpr std::array forms = {"movb ${1}, cells+{0}",
                                  "mov cells+{0}, %al; mov %al, cells+{2}",
                                  "mfence",
                                  "mov ${1}, %al; xchg %al, cells+{0}; mov %al, cells+{2}",
                                  "incb cells+{0}",
                                  "sfence; lfence"};
    return fmt::format(fmt::runtime(forms.at(static_cast<size_t>(operation.kind))), operation.variable,
                       int{operation.value}, operation.cell);
}

// The operations are the first lines, one on each. The last thread to finish prints the cells.
std::string assemble(const Litmus& litmus) {
    std::string text;
    std::string start;
    for (size_t thread = 0; thread < litmus.size(); thread++) {
        text += fmt::format(".type thread{0}, @function; thread{0}: ", thread);
        for (const Operation& operation : litmus[thread]) {
            text += assemble(operation) + '\n';
        }
        text += fmt::format("jmp finish; .size thread{0}, . - thread{0}; ", thread);
        if (thread > 0)
            start += fmt::format("mov $56, %eax; mov $0x10f00, %edi; syscall; test %eax, %eax; jz thread{}\n", thread);
    }
    return text + fmt::format(R"(
        finish: lock decb running; jnz 1f
                mov $1, %eax; mov $1, %edi; mov $cells, %esi; mov ${}, %edx; syscall
        1:      mov $60, %eax; xor %edi, %edi; syscall
                .globl _start
        _start: xor %esi, %esi; {} jmp thread0
                .data
        cells:  .ascii "{}"
        running: .byte {}
        )",
                              first_cells.size(), start, first_cells, litmus.size());
}

Litmus with_fences(Litmus litmus, const std::vector<StackFrame>& stores) {
    size_t line = 1;
    for (std::vector<Operation>& thread : litmus) {
        for (Operation& operation : thread) {
            operation.is_fenced =
                std::ranges::any_of(stores, [&](const StackFrame& store) { return size_t(store.source.line) == line; });
            line++;
        }
    }
    return litmus;
}

// The fences must forbid the output, and each of them must be needed. If none is named, even all would not do.
void check_fences(const Litmus& litmus, const Witness& witness) {
    const auto allows = [&](const Litmus& changed) {
        return AbstractMachine(changed, MemoryModel::TotalStoreOrder).outputs.contains(witness.printed);
    };
    ASSERT_TRUE(witness.fences);
    if (witness.fences->empty()) {
        std::vector<StackFrame> everywhere(first_cells.size());
        for (size_t index = 0; index < everywhere.size(); index++) {
            everywhere[index].source.line = index + 1;
        }
        EXPECT_TRUE(allows(with_fences(litmus, everywhere)));
        return;
    }
    EXPECT_FALSE(allows(with_fences(litmus, *witness.fences)));
    for (size_t index = 0; index < witness.fences->size(); index++) {
        std::vector<StackFrame> fewer = *witness.fences;
        fewer.erase(fewer.begin() + static_cast<i64>(index));
        EXPECT_TRUE(allows(with_fences(litmus, fewer)));
    }
}

class LitmusTests : public testing::TestWithParam<u64> {};

TEST_P(LitmusTests, HaveTheOutcomesOfTheAbstractMachine) {
    constexpr u64 programs = 12;
    const Workspace workspace;
    size_t needing_buffers = 0;
    for (u64 seed = GetParam() * programs; seed < (GetParam() + 1) * programs; seed++) {
        const Litmus litmus = random_litmus(seed);
        SCOPED_TRACE("seed " + std::to_string(seed) + '\n' + assemble(litmus));
        const explore::Setup setup =
            setup_for(workspace.build(workspace.write("litmus.s", assemble(litmus)), {"-g", "-nostdlib", "-static"}));
        const std::set<std::string> unbuffered = AbstractMachine(litmus, MemoryModel::SequentialConsistency).outputs;
        const Exploration result = explore(setup, {.bounds = {.seconds = 0}, .jobs = 1});
        EXPECT_TRUE(result.has_all_outputs());
        EXPECT_EQ(outputs_in(result), AbstractMachine(litmus, MemoryModel::TotalStoreOrder).outputs);

        size_t replayed = 0;
        for (const Ending& output : result.outputs) {
            const Witness& witness = output.witness;
            SCOPED_TRACE(witness.printed + ' ' + witness.schedule);
            EXPECT_EQ(witness.needs_buffer, !unbuffered.contains(witness.printed));
            if (!witness.needs_buffer) continue;
            needing_buffers++;
            EXPECT_THAT(witness.story.summary, Contains(HasSubstr("is still in its buffer")));
            check_fences(litmus, witness);
            if (replayed++ < 2) {
                EXPECT_EQ(replay(setup, witness.schedule, replayed == 1 ? 1 : 1000), witness.printed);
            }
        }
    }
    EXPECT_GT(needing_buffers, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, LitmusTests, testing::Range<u64>(0, 3));

}  // namespace
}  // namespace cutaway::explore
