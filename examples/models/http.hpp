#pragma once

// One HTTP request, by libcurl.

#include <curl/curl.h>

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace models {

/// A failure that another attempt may not have.
struct TransientError : std::runtime_error {
    explicit TransientError(const std::string& what, std::int64_t seconds = 0)
        : std::runtime_error(what), retry_after(seconds) {}

    std::int64_t retry_after; ///< the seconds that the server has asked to wait
};

struct Reply {
    /// Empty if there is no such header.
    [[nodiscard]] std::string header(const std::string& name) const {
        const auto found = headers.find(name);
        return found == headers.end() ? "" : found->second;
    }

    long status = 0;
    /// By their names in lower case. Of a redirection's, only those that start with "x-" are kept.
    std::map<std::string, std::string> headers;
};

class Request {
public:
    using Receiver = std::function<void(const Reply&, std::string_view bytes)>;

    /// `timeout` is the seconds without progress after which it gives up.
    Request(const std::string& url, long timeout) : url_(url) {
        if (!curl_)
            throw std::runtime_error("cannot download " + url + ": libcurl did not start");
        curl_easy_setopt(curl_.get(), CURLOPT_URL, url.c_str());
        curl_easy_setopt(curl_.get(), CURLOPT_FOLLOWLOCATION, 1L);
        curl_easy_setopt(curl_.get(), CURLOPT_MAXREDIRS, 10L);
        curl_easy_setopt(curl_.get(), CURLOPT_FAILONERROR, 1L);
        curl_easy_setopt(curl_.get(), CURLOPT_CONNECTTIMEOUT, timeout);
        curl_easy_setopt(curl_.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(curl_.get(), CURLOPT_LOW_SPEED_TIME, timeout);
        curl_easy_setopt(curl_.get(), CURLOPT_HEADERFUNCTION, &Request::take_header);
        curl_easy_setopt(curl_.get(), CURLOPT_WRITEFUNCTION, &Request::take_body);
    }

    /// Has no headers if the server does not answer such requests.
    Reply head() {
        curl_easy_setopt(curl_.get(), CURLOPT_NOBODY, 1L);
        const CURLcode result = perform();
        if (reply_.status == 405 || reply_.status == 501)
            return {};
        check(result);
        return reply_;
    }

    /// Asks for the bytes from `start` on, although a server may send them all. What `receive` throws is passed on.
    void get(std::int64_t start, const Receiver& receive) {
        if (start > 0)
            curl_easy_setopt(curl_.get(), CURLOPT_RANGE, (std::to_string(start) + "-").c_str());
        receive_ = receive;
        const CURLcode result = perform();
        if (failure_)
            std::rethrow_exception(failure_);
        if (start > 0 && reply_.status == 416)
            receive(reply_, {});
        check(result);
    }

private:
    CURLcode perform() {
        curl_easy_setopt(curl_.get(), CURLOPT_HEADERDATA, this);
        curl_easy_setopt(curl_.get(), CURLOPT_WRITEDATA, this);
        const CURLcode result = curl_easy_perform(curl_.get());
        curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &reply_.status);
        return result;
    }

    void check(CURLcode result) const {
        if (result == CURLE_OK)
            return;
        const long status = reply_.status;
        std::string reason = curl_easy_strerror(result);
        bool is_lasting = result == CURLE_UNSUPPORTED_PROTOCOL || result == CURLE_URL_MALFORMAT ||
                          result == CURLE_TOO_MANY_REDIRECTS || result == CURLE_PEER_FAILED_VERIFICATION;
        if (result == CURLE_HTTP_RETURNED_ERROR) {
            reason = "HTTP status " + std::to_string(status);
            if (status == 401 || status == 403 || status == 404)
                reason += "; no folder, and no public model with this file, has that name";
            is_lasting = status < 500 && status != 408 && status != 429;
        }
        if (is_lasting)
            throw std::runtime_error("cannot download " + url_ + ": " + reason);
        curl_off_t seconds = 0;
        curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &seconds);
        throw TransientError(reason, seconds);
    }

    static std::size_t take_header(char* data, std::size_t /*one*/, std::size_t size, void* self) {
        std::map<std::string, std::string>& headers = static_cast<Request*>(self)->reply_.headers;
        const std::string_view line(data, size);
        if (line.starts_with("HTTP/")) {
            std::erase_if(headers, [](const auto& header) { return !header.first.starts_with("x-"); });
        } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
            std::string name(line.substr(0, colon));
            for (char& letter : name)
                letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
            const std::string_view value = line.substr(std::min(size, line.find_first_not_of(" \t", colon + 1)));
            headers[name] = value.substr(0, value.find_last_not_of(" \t\r\n") + 1);
        }
        return size;
    }

    /// An exception must not pass through libcurl.
    static std::size_t take_body(char* data, std::size_t /*one*/, std::size_t size, void* self) {
        Request& request = *static_cast<Request*>(self);
        curl_easy_getinfo(request.curl_.get(), CURLINFO_RESPONSE_CODE, &request.reply_.status);
        try {
            if (request.receive_)
                request.receive_(request.reply_, {data, size});
            return size;
        } catch (...) {
            request.failure_ = std::current_exception();
            return 0;
        }
    }

    std::string url_;
    std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), &curl_easy_cleanup};
    Reply reply_;
    Receiver receive_;
    std::exception_ptr failure_;
};

} // namespace models
