#include "report/html_parts.h"

namespace misfire::cli {

std::string_view html_style() {
  return R"(
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f5f6f8; --line: #d9dde3; --text: #1c2128; --quiet: #59636e; --link: #0b57c2;
  --green: #17692f; --green-fill: #d7f2dd; --blue: #1a5299; --blue-fill: #dceafb;
  --red: #c4232b; --on-red: #fff; --amber: #7a4e00; --amber-fill: #fcecc0;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12161c; --panel: #1b212a; --line: #333c48; --text: #e4e9ef; --quiet: #9aa5b1; --link: #7db7ff;
    --green: #7fdc95; --green-fill: #173822; --blue: #93c2fb; --blue-fill: #192f4d;
    --red: #ff7b76; --on-red: #2b0706; --amber: #f3c969; --amber-fill: #40320f;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 80rem; margin: 0 auto; padding: 1.5rem 1.5rem 4rem; background: var(--page); color: var(--text);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: break-word;
}
a { color: var(--link); text-decoration: none; }
a:hover { text-decoration: underline; }
h1 { margin: 0 0 .75rem; font-size: 1.8rem; }
h1::first-letter, header p::first-letter { text-transform: uppercase; }
header .note::first-letter { text-transform: none; }
h2 { margin: 2rem 0 .6rem; font-size: 1.2rem; }
h3 { margin: 0 0 .7rem; font-size: 1rem; }
code, pre { font: 13px/1.45 ui-monospace, "DejaVu Sans Mono", monospace; }
pre {
  margin: 0; padding: .5rem .7rem; border-radius: 6px; background: var(--panel);
  white-space: pre-wrap; overflow-wrap: anywhere;
}
.command { user-select: all; }
.brand { margin: 0; color: var(--quiet); font-weight: 600; }
.good { color: var(--green); }
.bad { color: var(--red); }
.place { color: var(--quiet); font-size: 13px; font-weight: 400; overflow-wrap: anywhere; }
.note {
  margin: .6rem 0 0; padding: .3rem .7rem; border-left: 3px solid var(--amber); background: var(--panel);
}
.shortfall { border-color: var(--red); font-weight: 600; }

.survived { background: var(--green-fill); color: var(--green); }
.reported { background: var(--blue-fill); color: var(--blue); }
.wrong { background: var(--red); color: var(--on-red); }
.aside { background: var(--amber-fill); color: var(--amber); }
.unmet { background: var(--line); color: var(--text); }
.bar { display: flex; gap: 2px; border-radius: 6px; overflow: hidden; font-size: 13px; font-weight: 600; }
.bar span { flex-basis: 0; padding: .15rem .5rem; }
.kind { padding: .1rem .5rem; border-radius: 4px; font-size: 13px; font-weight: 600; white-space: nowrap; }
.mark {
  display: inline-block; min-width: 18px; margin: 1px; padding: 0 3px; border-radius: 3px;
  font-size: 12px; font-weight: 700; line-height: 18px; text-align: center; white-space: nowrap;
}
.key {
  display: flex; flex-wrap: wrap; gap: .2rem 1.2rem; margin: 0 0 .5rem; color: var(--quiet);
  font-size: 13px;
}

.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: separate; border-spacing: 0; }
th, td { padding: .25rem .5rem; text-align: left; }
thead th {
  border-bottom: 2px solid var(--line); background: var(--page); color: var(--quiet);
  font-size: 12px; vertical-align: bottom;
}
.index td, .grid td, .grid tbody th { border-bottom: 1px solid var(--line); }
.index td:nth-child(4), .grid tbody th { min-width: min(23rem, 40vw); }
.index tbody tr:hover, .grid tbody tr:hover, .timeline tbody tr:hover { background: var(--panel); }
.scroll:has(.grid) { max-height: 90vh; }
.grid thead th { position: sticky; top: 0; }
.grid td { padding: .15rem .3rem; border-left: 1px solid var(--line); }

article {
  margin: 0 0 1rem; padding: 1rem; border: 1px solid var(--line); border-radius: 8px; scroll-margin: 1rem;
}
article:target { border-color: var(--link); box-shadow: 0 0 0 2px var(--link); }
dl {
  display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: .3rem 1rem; align-items: baseline;
  margin: 0;
}
dt { color: var(--quiet); }
dd { margin: 0; }
summary { margin: .7rem 0 .3rem; color: var(--quiet); font-weight: 600; cursor: pointer; }
.stack summary { margin: 0; font-size: 13px; font-weight: 400; }

.timeline { width: auto; }
.timeline td { padding: 1px .5rem; }
.timeline th:not(:last-child), .lane { min-width: 12rem; text-align: center; }
.timeline td:last-child { min-width: 14rem; }
.lane { background: linear-gradient(var(--line), var(--line)) center / 2px 100% no-repeat; }
.call {
  display: inline-block; padding: 0 .5rem; border: 1px solid var(--line); border-radius: 4px;
  background: var(--panel);
}
.call code { font-size: 12px; }
.call small { display: block; font-size: 11px; font-weight: 600; white-space: nowrap; }
.call.injected { border-color: var(--red); background: var(--red); color: var(--on-red); }
.call.involved { border-color: var(--amber); background: var(--amber-fill); color: var(--amber); }
.call.failed { border-color: var(--red); color: var(--red); }
)";
}

}  // namespace misfire::cli
