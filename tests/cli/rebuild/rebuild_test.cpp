#include "base/files.h"
#include "base/temporary_folder.h"
#include "rebuild/build_tools.h"
#include "rebuild/compile_line.h"
#include "rebuild/link_line.h"

#include <gmock/gmock.h>

namespace misfire::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// The architecture whose PTX is added, with a '?' if that is a guess.
std::string added_to(const std::string& line) {
  const std::optional<MissingPtx> missing = missing_ptx(split_arguments(line));
  return missing ? missing->option.substr(missing->option.rfind('_') + 1) + (missing->is_guess ? "?" : "")
                 : "";
}

TEST(BuildTools, AreKnownByTheirNames) {
  EXPECT_EQ(tool_named("/usr/local/cuda/bin/nvcc"), BuildTool::nvcc);
  for (const char* name : {"ld", "/usr/bin/ld.gold", "ld.lld-14", "x86_64-conda-linux-gnu-ld",
                           "x86_64-linux-gnu-ld.bfd", "mold", "collect2"})
    EXPECT_EQ(tool_named(name), BuildTool::linker) << name;
  for (const char* name :
       {"", "fold", "ldd", "build.sh", "/opt/ld/cc", "ld.so", "ld-linux-x86-64.so.2", "nvcc_wrapper"})
    EXPECT_EQ(tool_named(name), BuildTool::other) << name;
}

TEST(CompileLine, IsLeftAloneIfItKeepsPtxOrTakesOneTarget) {
  for (const char* line :
       {"a.cu", "--version", "-arch=sm_80 a.cu", "--gpu-architecture compute_75", "-arch=sm_90a",
        "-arch=compute_80 -code=sm_80,compute_80",
        "--generate-code=arch=compute_75,code=[compute_75,sm_75] -gencode=arch=compute_90,code=sm_90",
        R"(-gencode arch=compute_80,code=\"sm_80,compute_80\")", "-cubin -gencode=arch=compute_80,code=sm_80",
        "-ptx -arch=sm_120"}) {
    EXPECT_EQ(added_to(line), "") << line;
  }
}

TEST(CompileLine, KeepsThePtxOfItsNewestArchitectureThatTheFakeHas) {
  EXPECT_EQ(added_to("-gencode arch=compute_80,code=sm_80"), "80");
  EXPECT_EQ(added_to("-gencode=code=sm_86,arch=compute_86 -gencode=arch=compute_75,code=sm_75"), "86");
  EXPECT_EQ(
      added_to("-gencode=arch=compute_89,code=sm_89 -gencode=arch=compute_120,code=[sm_120,compute_120]"),
      "89");
  EXPECT_EQ(added_to("--generate-code arch=compute_90a,code=sm_90a"), "90a");
  EXPECT_EQ(added_to("-arch compute_75 -code sm_75,sm_80"), "75");
}

TEST(CompileLine, GuessesWhenItHasNoSuchArchitecture) {
  for (const char* line :
       {"-arch=sm_120", "-arch=native", "-arch all-major", "-gencode=arch=compute_100,code=compute_100"})
    EXPECT_EQ(added_to(line), "90?") << line;
}

TEST(CompileLine, ReadsItsOptionsFiles) {
  const TemporaryFolder folder;
  write_file(folder.path() / "flags", "-O2\r\n\"-gencode=arch=compute_80,code=sm_80\"\r\n");
  EXPECT_EQ(added_to("--options-file absent," + (folder.path() / "flags").string()), "80");
}

TEST(ResponseFiles, KeepEveryArgumentAsItIs) {
  const Arguments arguments{"a b", "", "it's", R"(say "\")", "-L/x"};
  EXPECT_EQ(split_arguments(joined_arguments(arguments)), arguments);
  EXPECT_THAT(split_arguments(" a\\ b 'c d'e\n"), ElementsAre("a b", "c de"));

  const TemporaryFolder folder;
  const std::string file = folder.path() / "objects";
  write_file(file, "a.o b.o");
  EXPECT_THAT(with_response_files({"-o", "@" + file, "@absent"}), ElementsAre("-o", "a.o", "b.o", "@absent"));
}

class LinkLine : public testing::Test {
 protected:
  LinkLine() {
    write_file(toolkit + "/libcudart_static.a", {});
    write_file(toolkit + "/libcudart.so.13", {});
  }

  /// The arguments that take the archive's place, between others.
  [[nodiscard]] Arguments shared_between(Arguments before, const Arguments& after) const {
    before.insert(before.end(), {"--push-state", "-Bdynamic", toolkit + "/libcudart.so.13", "--pop-state",
                                 "-rpath", toolkit});
    before.insert(before.end(), after.begin(), after.end());
    return before;
  }

  const TemporaryFolder folder;
  const std::string toolkit = std::filesystem::canonical(folder.path());
};

TEST_F(LinkLine, TakesTheSharedLibraryHoweverTheArchiveIsNamed) {
  const std::string search = "-L" + toolkit;
  EXPECT_EQ(with_shared_cudart({"-L/absent", search, "-lcudart_static", "-ldl"}),
            shared_between({"-L/absent", search}, {"-ldl"}));
  EXPECT_EQ(with_shared_cudart({"-l", "cudart_static", "-L", toolkit}), shared_between({}, {search}));
  EXPECT_EQ(with_shared_cudart({"--library-path=" + toolkit, "-l:libcudart_static.a"}),
            shared_between({search}, {}));
  EXPECT_EQ(with_shared_cudart({"a.o", toolkit + "/libcudart_static.a"}), shared_between({"a.o"}, {}));
}

TEST_F(LinkLine, IsLeftAloneOtherwise) {
  EXPECT_EQ(with_shared_cudart({"-L" + toolkit, "-lcudart", "-static"}), std::nullopt);
  EXPECT_EQ(with_shared_cudart({"-L" + toolkit, "-r", "-lcudart_static"}), std::nullopt);
  EXPECT_EQ(with_shared_cudart({"-L/absent", "-lcudart_static"}), std::nullopt);
}

TEST_F(LinkLine, SaysWhyItCannotHaveTheSharedLibrary) {
  const std::string archive = toolkit + "/libcudart_static.a";
  EXPECT_THAT(
      [&] {
        (void)with_shared_cudart({"-static", archive});
      },
      ThrowsMessage<Failure>(HasSubstr("-static")));
  std::filesystem::remove(toolkit + "/libcudart.so.13");
  EXPECT_THAT([&] { (void)with_shared_cudart({archive}); },
              ThrowsMessage<Failure>(HasSubstr("no libcudart.so beside")));
}

}  // namespace
}  // namespace misfire::cli
