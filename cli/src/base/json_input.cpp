#include "base/json_input.h"

#include <misfire/detail/quoting.h>
#include <misfire/detail/utf8.h>

#include "base/failure.h"

#include <algorithm>
#include <set>
#include <sstream>
#include <vector>

namespace misfire::cli {
namespace {

/// Takes the parser's events. The library's own builder keeps the last of two equal keys, has no limit on
/// nesting, and searches the whole of an ordered object for each key.
class JsonBuilder {
 public:
  JsonBuilder(std::string_view text, std::string_view source, std::size_t first_line)
      : text_{text}, source_{source}, first_line_{first_line}, stream_{std::string{text}} {}

  Json build() && {
    // The parser would take it for the end of the text.
    if (const std::size_t zero = text_.find('\0'); zero != std::string_view::npos)
      refuse(zero, "a zero byte, so this is not JSON in UTF-8");
    Json::sax_parse(stream_, this);
    return std::move(root_.front());
  }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string&) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  bool binary(Json::binary_t& value) { return add(std::move(value)); }
  bool start_object(std::size_t) { return open(Json::object()); }
  bool start_array(std::size_t) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    if (!open_.back().keys.insert(name).second)
      refuse(position(), "the key " + text::cite(name) + " is given twice");
    open_.back().value.get_ref<Json::object_t&>().emplace_back(std::move(name), nullptr);
    return true;
  }

  bool parse_error(std::size_t bytes_read, const std::string&, const Json::exception& error) {
    std::string_view cause = error.what();
    for (const std::string_view preamble : {"] ", " - "}) {
      if (const std::size_t found = cause.find(preamble); found != std::string_view::npos)
        cause.remove_prefix(found + preamble.size());
    }
    constexpr std::size_t kLongestCause = 200;
    refuse(bytes_read - 1, "bad JSON: " + text::printable(text::clipped(cause, kLongestCause)));
  }

 private:
  struct Container {
    Json value;
    std::set<std::string> keys;
  };

  bool add(Json value) {
    Json& parent = open_.empty() ? root_ : open_.back().value;
    if (parent.is_object()) {
      parent.get_ref<Json::object_t&>().back().second = std::move(value);
    } else {
      parent.push_back(std::move(value));
    }
    return true;
  }

  bool open(Json empty) {
    if (open_.size() == kMaxJsonNesting)
      refuse(position(), "JSON nesting is over the limit of " + std::to_string(kMaxJsonNesting));
    open_.push_back({std::move(empty)});
    return true;
  }

  bool close() {
    Json value = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(value));
  }

  std::size_t position() { return static_cast<std::size_t>(std::streamoff{stream_.tellg()}); }

  [[noreturn]] void refuse(std::size_t offset, const std::string& cause) const {
    const auto breaks = static_cast<std::size_t>(std::ranges::count(text_.substr(0, offset), '\n'));
    throw Failure{std::string{source_} + ':' + std::to_string(first_line_ + breaks) + ": " + cause};
  }

  std::string_view text_;
  std::string_view source_;
  std::size_t first_line_;
  std::istringstream stream_;
  std::vector<Container> open_;
  Json root_ = Json::array();
};

}  // namespace

Json parse_json(std::string_view text, const std::string& source, std::size_t first_line) {
  return JsonBuilder{text, source, first_line}.build();
}

}  // namespace misfire::cli
