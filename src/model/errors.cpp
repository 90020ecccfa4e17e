#include <model/errors.hpp>

#include <weft/core/error.hpp>
#include <weft/core/message.hpp>

#include <model/graph.hpp>

namespace weft::detail::model {

std::string printable(std::string_view name) {
    constexpr std::size_t longest = 120;
    std::string result(name.substr(0, longest));
    for (char& letter : result)
        letter = static_cast<unsigned char>(letter) < 0x20 || letter == 0x7f ? '?' : letter;
    return name.size() > longest ? result + "..." : result;
}

std::string place_of(const Operation* operation) {
    return operation == nullptr ? "outputs" : text(printable(operation->type), " ", quoted(operation->name));
}

void rethrow_within([[maybe_unused]] std::string_view place) {
#if defined(WEFT_EXCEPTIONS)
    try {
        throw;
    } catch (const ShapeError& error) {
        fail<ShapeError>(place, ": ", error.what());
    } catch (const ValueError& error) {
        fail<ValueError>(place, ": ", error.what());
    } catch (const IoError& error) {
        fail<IoError>(place, ": ", error.what());
    } catch (const DeviceError& error) {
        fail<DeviceError>(place, ": ", error.what());
    }
#else
    rethrow();
#endif
}

} // namespace weft::detail::model
