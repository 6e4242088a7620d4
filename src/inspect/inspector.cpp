#include "inspect/inspector.h"

#include <fmt/core.h>

namespace cutaway {

std::string CodePlace::function_name() const {
    if (binary == nullptr) return "[anonymous code]";
    const Symbol* symbol = function();
    return symbol != nullptr ? binary->name_of(*symbol) : fmt::format("[{}]", binary->file_name());
}

Binary* Inspector::binary(u64 file) {
    const auto [found, is_new] = binaries_.try_emplace(file);
    if (!is_new || file == 0) return found->second.get();

    auto binary =
        std::make_unique<Binary>(code_file_path(kernel(), file), code_file_bytes(kernel(), host_, file).value_or(""));
    if (binary->elf().handle() == nullptr) return nullptr;
    if (options_.opens_debug_files) {
        if (auto bytes = options_.read_file(binary->elf().separate_debug_path())) {
            binary->use_debug_file(std::move(*bytes));
        }
    }
    found->second = std::move(binary);
    return found->second.get();
}

CodePlace Inspector::locate(CodeOrigin origin) {
    Binary* file = binary(origin.file);
    const std::optional<LinkAddr> address = file != nullptr ? file->elf().address_of(origin.offset) : std::nullopt;
    return address ? CodePlace{file, *address} : CodePlace{};
}

SourcePlace Inspector::show(const SourceLine& line) {
    constexpr size_t longest_text = 500;
    return {.file = short_path(line.file),
            .line = line.line,
            .column = line.column,
            .text = std::string(sources_.line(line.file, line.line).substr(0, longest_text))};
}

std::string Inspector::read_bytes(Pid process, VirtAddr address, size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(peek(kernel(), host_, process, address, {reinterpret_cast<u8*>(bytes.data()), size}));
    return bytes;
}

std::string Inspector::read_text(Pid process, VirtAddr address, size_t longest) const {
    const std::string bytes = read_bytes(process, address, longest);
    return bytes.substr(0, bytes.find('\0'));
}

std::optional<u64> Inspector::read_word(Pid process, VirtAddr address, unsigned size) const {
    u64 word = 0;
    if (peek(kernel(), host_, process, address, {reinterpret_cast<u8*>(&word), size}) != size) return std::nullopt;
    return word;
}

InstructionText Inspector::read_instruction(Pid process, VirtAddr address, CpuMode mode) const {
    constexpr size_t longest_instruction = 15;
    std::array<u8, longest_instruction> bytes{};
    return describe_instruction({bytes.data(), peek(kernel(), host_, process, address, bytes)}, address, mode);
}

std::vector<LoadedCode> loaded_code(Inspector& inspector, Pid process, bool with_system_libraries) {
    const std::string program = view_process(inspector.kernel(), process).program;
    std::vector<LoadedCode> code;
    for (const RegionView& region : view_regions(inspector.kernel(), process)) {
        const bool is_wanted = with_system_libraries || region.path == program || !is_system_path(region.path);
        if (!region.executable || region.code_file == 0 || !is_wanted) continue;
        const CodePlace place = inspector.locate({region.code_file, region.offset});
        if (place.binary != nullptr) code.push_back({place.binary, region.start.value - place.address.value});
    }
    return code;
}

}  // namespace cutaway
