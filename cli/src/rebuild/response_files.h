// The files from which compilers and linkers take more arguments.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace misfire::cli {

using Arguments = std::vector<std::string>;

/// White space parts them, unless it is in quotes or follows a backslash.
[[nodiscard]] Arguments split_arguments(std::string_view text);

/// The text that `split_arguments` reads back.
[[nodiscard]] std::string joined_arguments(const Arguments& arguments);

/// Nothing if there is no such file, which is for the tool itself to say.
[[nodiscard]] Arguments arguments_in_file(const std::string& path);

/// With each @FILE replaced by what the file holds, as GNU tools do.
[[nodiscard]] Arguments with_response_files(const Arguments& arguments);

}  // namespace misfire::cli
