"""Writes Driver API programs in varied idioms, each either correct or with one planted mistake."""

import random
from dataclasses import dataclass

MISTAKES = ("swallowed-error", "leak", "crash", "double-free", "hang")
MARK = "// planted"

# What a stage does when a call fails.
FAILURES = {
    "goto": "goto done",
    "return": "return release(), 1",
    "throw": "throw 1",
    "exit": "exit(1)",
}
CALLS = {
    "get": ("CUdeviceptr* p", "cuMemAlloc({}, 64)"),
    "pin": ("unsigned** p", "cuMemAllocHost((void**){}, 64)"),
    "fill": ("CUdeviceptr p, unsigned v", "cuMemsetD32({}, {}, 16)"),
    "fetch": ("unsigned* h, CUdeviceptr p", "cuMemcpyDtoH({}, {}, 64)"),
    "drop": ("CUdeviceptr p", "cuMemFree({})"),
}
NOISES = (
    "",
    'printf("took %.3f ms\\n", clock() / 1e3);',
    'printf("process %d\\n", getpid());',
    'printf("[%02ld:%02ld:%02ld] stage over\\n", time(0) / 3600 % 24, time(0) / 60 % 60, time(0) % 60);',
)
DRIVERS = {
    "in turn": "for (auto stage : stages) if (stage()) return 1;\nreturn 0;",
    "to the end": "int status = 0;\nfor (auto stage : stages) status |= stage();\nreturn status;",
    "threads": """pthread_t threads[COUNT];
for (int i = 0; i < COUNT; ++i) {
  auto work = [](void* stage) { return (void*)(long)((int (*)())stage)(); };
  pthread_create(&threads[i], 0, work, (void*)stages[i]);
}
long status = 0;
for (pthread_t thread : threads) { void* result; pthread_join(thread, &result); status |= (long)result; }
return (int)status;""",
    "forks": """for (auto stage : stages) {
  if (fork() == 0) exit(stage());
  int status;
  wait(&status);
  if (status != 0) return 1;
}
return 0;""",
    "script": "return stages[atoi(argv[1])]();",
}


@dataclass
class Program:
    source: str
    options: list[str]
    command: list[str]
    mistake: str | None


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.mistake = self.random.choice(MISTAKES) if seed % 2 else None
        # A program that stops at once has no clean-up to get wrong.
        cleans_up = self.mistake in ("leak", "double-free")
        self.failure = self.random.choice([name for name in FAILURES if name != "exit" or not cleans_up])
        self.helper_depth = self.random.randint(0, 2)
        self.driver = self.random.choice(list(DRIVERS))
        if (self.mistake, self.driver, self.failure) == ("hang", "threads", "exit"):
            # Another thread's exit would end the loop in some runs, and such a run does not hang.
            self.failure = "return"
        self.stages = self.random.randint(1, 3 if self.driver in ("forks", "script") else 7)

    def call(self, name, *arguments):
        if self.helper_depth == 0:
            return CALLS[name][1].format(*arguments)
        return f"{name}{self.helper_depth}({', '.join(arguments)})"

    def helpers(self):
        for name, (parameters, call) in CALLS.items():
            names = [parameter.split()[-1] for parameter in parameters.split(", ")]
            body = call.format(*names)
            for depth in range(1, self.helper_depth + 1):
                kind = self.random.choice(["inline", "__attribute__((noinline))"])
                yield f"static {kind} CUresult {name}{depth}({parameters}) {{ return {body}; }}"
                body = f"{name}{depth}({', '.join(names)})"

    def fill(self, number, mistake):
        call = self.call("fill", "data", str(1000 + number))
        if mistake == "swallowed-error":
            return f"{call}; {MARK}"
        if mistake == "leak":
            return f"if ({call}) {{ data = 0; FAIL; }} {MARK}"
        if mistake == "double-free":
            return f"if ({call}) {{ {self.call('drop', 'data')}; FAIL; }} {MARK}"
        retry = f'if ({call}) {{ puts("warning: trying again"); CHECK({call}); }}'
        return self.random.choice(
            [f"CHECK({call});", retry, f"for (int i = 0; i < rounds; ++i) CHECK({call});"]
        )

    def stage(self, number, mistake):
        pin = self.call("pin", "&host")
        poll = "while ((polled = cuStreamQuery(0)) == CUDA_ERROR_NOT_READY) {}\nCHECK(polled);"
        ending = {
            "goto": "status = 0;\ndone:\nrelease();\nreturn status;",
            "throw": "return 0;\n} catch (int) {\nreturn 1;",
        }
        throws = self.failure == "throw"
        return f"""static int stage{number}() {"try " if throws else ""}{{
CUcontext context = 0;
CUdeviceptr scratch = 0, data = 0;
unsigned* host = 0;
CUresult polled;
int status = 1;
auto release = [&] {{
  if (host) cuMemFreeHost(host);
  if (data) {self.call("drop", "data")};
  if (scratch) {self.call("drop", "scratch")};
  if (context) cuDevicePrimaryCtxRelease(0);
}};
{"Guard<decltype(release)> guard{release};" if throws else ""}
CHECK(cuInit(0));
CHECK(cuDevicePrimaryCtxRetain(&context, 0));
CHECK(cuCtxSetCurrent(context));
CHECK({self.call("get", "&scratch")});
CHECK({self.call("get", "&data")});
{f"{pin}; *(volatile unsigned*)host = 0; {MARK}" if mistake == "crash" else f"CHECK({pin});"}
{self.fill(number, mistake)}
{f"while (cuStreamQuery(0)) {{}} {MARK}" if mistake == "hang" else self.random.choice(["", poll])}
CHECK({self.call("fetch", "host", "data")});
printf("stage {number} gives %u\\n", host[0]);
{self.random.choice(NOISES)}
{ending.get(self.failure, "return release(), 0;")}
}}"""

    def program(self):
        planted = self.random.randrange(self.stages)
        headers = ("cuda.h", "pthread.h", "stdio.h", "stdlib.h", "sys/wait.h", "time.h", "unistd.h")
        lines = [
            *(f"#include <{header}>" for header in headers),
            f"#define COUNT {self.stages}",
            f'#define FAIL do {{ fputs("failed\\n", stderr); {FAILURES[self.failure]}; }} while (0)',
            "#define CHECK(call) do { if ((call) != CUDA_SUCCESS) FAIL; } while (0)",
            "template <class F> struct Guard { F& f; ~Guard() { f(); } };",
            "volatile int rounds = 2;",
            *self.helpers(),
            *(self.stage(n, self.mistake if n == planted else None) for n in range(self.stages)),
            f"int (*volatile stages[])() = {{{', '.join(f'stage{n}' for n in range(self.stages))}}};",
            f"int main(int, char** argv) {{\n{DRIVERS[self.driver]}\n}}\n",
        ]
        script = ["sh", "-ec", "; ".join(f"./app {n}" for n in range(self.stages))]
        options = self.random.choice([["-O0"], ["-O1"], ["-O2", "-fomit-frame-pointer"]])
        return Program(
            "\n".join(lines), options, script if self.driver == "script" else ["./app"], self.mistake
        )


def generate(seed):
    """An odd seed gives a program with a mistake, which is on the line that ends with MARK."""
    return Writer(seed).program()
