/** The style sheet of the replay page. `--at` and `--span` place things on a track, as shares of its width. */
export const TIMELINE_STYLE: string = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1c2330; --soft: #5b6676; --line: #dde2e9;
  --zero: #f0f2f6; --plain-0: #d6eadf; --plain-1: #cdeaf0; --plain-2: #e4dff3; --moving: #bcd5ff; --bad: #ffcf91; --pending: #f6cdcf;
  --alarm: #c4262e; --excused: #6b4fbb; --good: #1d7a46; --on-mark: #fff;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #11151b; --card: #1a2029; --ink: #e4e9f0; --soft: #9aa6b6; --line: #303a48;
    --zero: #222a35; --plain-0: #21402f; --plain-1: #1c4049; --plain-2: #38315a; --moving: #1f477f; --bad: #75490c; --pending: #5a2a2e;
    --alarm: #ff7b80; --excused: #b9a2ff; --good: #5fd093; --on-mark: #11151b;
  }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 2rem 1.25rem; max-width: 90rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 1rem; color: var(--soft); font-weight: 600; }
h2 { display: inline; font-size: 1.05rem; overflow-wrap: anywhere; }
code { font: 0.88em ui-monospace, monospace; overflow-wrap: anywhere; }
a { color: inherit; }
p { margin: 0.35rem 0; overflow-wrap: anywhere; }
.verdict { margin: 0.2rem 0; font-size: 1.5rem; font-weight: 650; }
.verdict.passed { color: var(--good); }
.verdict.failed { color: var(--alarm); }
.soft { color: var(--soft); }
.card { margin-top: 1.25rem; padding: 1rem 1.25rem; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
summary { cursor: pointer; }
summary .soft { margin-left: 0.6rem; }
table { width: 100%; border-collapse: collapse; font-size: 0.92rem; }
th { color: var(--soft); font-weight: 600; text-align: left; }
th, td { padding: 0.3rem 1rem 0.3rem 0; vertical-align: top; }
td { border-top: 1px solid var(--line); overflow-wrap: anywhere; }
.legend { display: flex; flex-wrap: wrap; gap: 0.4rem 1.1rem; margin-top: 1.25rem; font-size: 0.85rem; color: var(--soft); }
.legend i { display: inline-block; width: 0.9em; height: 0.9em; margin-right: 0.4em; border-radius: 3px; vertical-align: -0.1em;
  background: var(--tone); }
.zero { --tone: var(--zero); color: var(--soft); }
.plain-0 { --tone: var(--plain-0); }
.plain-1 { --tone: var(--plain-1); }
.plain-2 { --tone: var(--plain-2); }
.moving { --tone: var(--moving); }
.busy { --tone: repeating-linear-gradient(90deg, var(--soft) 0 1px, var(--zero) 1px 4px); }
.bad { --tone: var(--bad); }
.pending { --tone: var(--pending); }
.violation { --tone: var(--alarm); }
.note { --tone: var(--soft); }
.exempted { --tone: var(--excused); }
.links { max-width: 28rem; max-height: 6rem; overflow-y: auto; line-height: 1.6; }
.timeline { --names: 15rem; margin-top: 0.9rem; padding-bottom: 0.4rem; overflow-x: auto; font-size: 0.82rem; }
.lanes { min-width: calc(var(--names) + 32rem); }
.lane { display: flex; min-height: 1.8rem; }
.field + :not(.field, .view), .condition + :not(.condition, .view) { margin-top: 0.5rem; }
.view .name { padding-left: 1rem; color: var(--soft); font-style: italic; }
.view .span { outline: 1px dashed var(--soft); outline-offset: -1px; }
.axis { color: var(--soft); }
.name { position: sticky; left: 0; z-index: 2; flex: 0 0 var(--names); display: flex; align-items: center;
  padding-right: 0.75rem; background: var(--card); line-height: 1.15; overflow-wrap: anywhere; }
.track { position: relative; flex: 1; }
.track > * { position: absolute; left: calc(100% * var(--at)); top: calc(50% - 0.8rem); height: 1.6rem; line-height: 1.6rem; }
.span, .band { width: max(1px, 100% * var(--span) - 1px); border-radius: 3px; background: var(--tone); }
/* Text that does not fit wraps to a line that is hidden, so it is whole or absent. */
.span { display: flex; flex-wrap: wrap; overflow: hidden; white-space: nowrap; }
.span::before { content: ''; height: 100%; }
.span > * { padding-left: 0.3rem; }
.span b { font-weight: 600; }
.tick, .gap { padding-left: 0.3rem; border-left: 1px solid var(--line); font-variant-numeric: tabular-nums; white-space: nowrap; }
.gap { border-left: 2px dashed var(--ink); background: var(--card); color: var(--ink); }
.mark { z-index: 1; border-left: 3px solid var(--tone); margin-left: -1px; text-decoration: none; }
.mark::after, .number { padding: 0 0.45em; border-radius: 1em; background: var(--tone); color: var(--on-mark); font-weight: 700; }
.mark::after { content: attr(data-number); position: absolute; top: -0.3em; right: 0; font-size: 0.75rem; line-height: 1.35; white-space: nowrap; }
.number { text-decoration: none; white-space: nowrap; }
.finding { margin-top: 1rem; padding: 0.2rem 0 0.2rem 1rem; border-left: 3px solid var(--tone); }
.finding:target { background: var(--page); }
.finding table { margin-top: 0.5rem; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.15rem 1rem; margin: 0.5rem 0; font-size: 0.92rem; }
dt { color: var(--soft); }
dd { margin: 0; overflow-wrap: anywhere; }
.action { color: var(--tone); font-weight: 650; }
@media (max-width: 40rem) { .timeline { --names: 8rem; } .card { padding: 0.75rem; } }
`;
