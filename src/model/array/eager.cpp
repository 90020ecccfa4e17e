#include <model/array/eager.hpp>

#include <model/array/expr.hpp>
#include <model/plan/recorder.hpp>

#include <utility>

namespace weft::detail::model {
namespace {

struct EagerRoutine {
    const Device* device;
    EagerFunction function;

    static const char* method() { return "an eager function"; }

    void run(std::span<const Source> inputs, const Source& target) const {
        refuse_recording("an eager function may do anything");
        const ObserverScope unobserved(nullptr);
        const Source result = function(*device, inputs).at(0);
        if (result.type != target.type || result.shape() != target.shape())
            fail<ShapeError>("an eager function gave ", name_of(result.type), " ", result.shape(), " for ",
                             name_of(target.type), " ", target.shape());
        device->evaluate(nullptr, {&result, 1}, target);
    }
};

Site site_of(const std::vector<Array>& inputs, Recorder* recorder) {
    return recorder != nullptr ? Site(recorder) : Site(inputs);
}

} // namespace

Array routine(const char* name, DType type, const Shape& shape, const std::vector<Array>& inputs,
              EagerFunction function, Recorder* recorder) {
    const Site site = site_of(inputs, recorder);
    List<Source> sources;
    for (const Array& input : inputs)
        sources.push_back(site.contiguous(input));
    return site.result(make_routine_node(name, held_type(type), shape,
                                         EagerRoutine{&site.device(), std::move(function)}, std::move(sources)),
                       type);
}

std::vector<Array> interrupt(const char* name, const std::vector<Array>& inputs, EagerFunction function,
                             Recorder* recorder) {
    const Site site = site_of(inputs, recorder);
    if (site.recorder() != nullptr)
        return site.recorder()->interrupt(name, inputs, std::move(function), false);
    std::vector<Source> memory;
    memory.reserve(inputs.size());
    for (const Array& input : inputs)
        memory.push_back(make_source(nullptr, site.contiguous(input))->source);
    std::vector<Array> results;
    for (const Source& result : function(site.device(), memory))
        results.push_back(site.result(make_copy_node(name, result), result.type));
    return results;
}

} // namespace weft::detail::model
