// Formulas on OpenCL: the traces of the functions, joined into one. Scalars become arguments of the kernel, so layers
// that differ only in them share a build.

#include <weft/opencl/engine.hpp>

#include <model/backend/formula.hpp>
#include <model/backend/functions.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

namespace weft::detail::model {

std::shared_ptr<const Program> compile_for_opencl(const Formula& formula) {
    using ocl::Instruction;
    const FunctionTable<OpenCL, ocl::Trace>& table = FunctionTable<OpenCL, ocl::Trace>::instance();
    const std::shared_ptr<ocl::Trace> trace = std::make_shared<ocl::Trace>();
    std::array<std::vector<std::uint32_t>, 3> values; // the instruction of each argument, by its kind
    for (const DType type : formula.inputs)
        values[0].push_back(trace->add({Instruction::Kind::input, type, {}, {}, values[0].size()}));
    for (const Formula::Scalar& scalar : formula.scalars) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, scalar.bytes.data(), size_of(scalar.type));
        values[1].push_back(trace->add_scalar(scalar.type, bits, -1));
    }
    for (const Formula::Call& call : formula.calls) {
        const ocl::Trace& function = *table.programs[call.function];
        std::vector<std::uint32_t> places;
        for (Instruction instruction : function.code) {
            trace->requires_double = trace->requires_double || instruction.type == DType::f64;
            if (instruction.kind == Instruction::Kind::input) {
                const Formula::Argument& argument = call.arguments[instruction.value];
                places.push_back(values[static_cast<std::size_t>(argument.kind)][argument.number]);
                continue;
            }
            for (std::size_t i = 0; instruction.kind != Instruction::Kind::literal && i < instruction.value; ++i)
                instruction.operands[i] = places[instruction.operands[i]];
            places.push_back(trace->add(instruction));
        }
        values[2].push_back(places[function.results[0]]);
    }
    trace->results = {values[2].back()};
    return trace;
}

} // namespace weft::detail::model
