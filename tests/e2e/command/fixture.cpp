#include "fixture.h"

#include "base/files.h"
#include "base/json_input.h"
#include "launch/child.h"

namespace misfire::cli {

Result Command::execute(Words command) {
  Result result;
  const Exit exit = run_child({.command = std::move(command),
                               .environment = environment,
                               .input_file = "/dev/null",
                               .timeout = std::chrono::minutes{5},
                               .on_output = [&](std::string_view bytes) { result.output += bytes; },
                               .on_errors = [&](std::string_view bytes) { result.errors += bytes; }});
  EXPECT_EQ(exit.kind, Exit::Kind::exited) << result.errors;
  result.status = exit.number;
  return result;
}

Result Command::shell(const std::string& line) { return execute({"/bin/sh", "-c", line}); }

Result Command::misfire(Words words) {
  words.insert(words.begin(), kMisfire);
  return execute(std::move(words));
}

Result Command::on_subject(const char* subcommand, Words options, const Words& arguments) {
  const std::string file = path("report.json");
  std::filesystem::remove(file);
  options.insert(options.begin(), subcommand);
  options.insert(options.end(), {"--report", file, "--", subject});
  options.insert(options.end(), arguments.begin(), arguments.end());
  Result result = misfire(std::move(options));
  if (!std::filesystem::exists(file)) return result;

  const Json report = parse_json(read("report.json"), file);
  result.runs = report.at("runs");
  for (const Json& finding : report.at("findings")) {
    const Json& call = finding.at("injected_call");
    result.findings.push_back(
        {finding.at("kind"), call.is_null() ? "" : call.get<std::string>(), finding.at("plan")});
  }
  return result;
}

std::string Command::path(const std::string& name) const {
  const std::filesystem::path folder = folder_.path() / "café au lait";
  std::filesystem::create_directory(folder);
  return folder / name;
}

std::string Command::write(const std::string& name, const std::string& text) const {
  write_file(path(name), text);
  return path(name);
}

std::string Command::read(const std::string& name) const {
  return read_file(path(name), std::size_t{1} << 24);
}

}  // namespace misfire::cli
