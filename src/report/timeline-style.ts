/** The style sheet of the replay page. A track is `--steps` columns wide; `--at` and `--span` place things on it. */
export const TIMELINE_STYLE: string = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1c2330; --soft: #5b6676; --line: #dde2e9;
  --steady: #e6ecf3; --revision: #d6eadf; --moving: #cfe2ff; --bad: #ffe0b8;
  --alarm: #c4262e; --excused: #6b4fbb; --good: #1d7a46; --on-mark: #fff;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #11151b; --card: #1a2029; --ink: #e4e9f0; --soft: #9aa6b6; --line: #303a48;
    --steady: #28313e; --revision: #21402f; --moving: #1f3f6b; --bad: #5c3d12;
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
.verdict { margin: 0.2rem 0; font-size: 1.5rem; font-weight: 650; color: var(--good); }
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
.steady { --tone: var(--steady); }
.node .steady { --tone: var(--revision); }
.moving { --tone: var(--moving); }
.bad { --tone: var(--bad); }
.violation { --tone: var(--alarm); }
.exempted { --tone: var(--excused); }
.timeline { --names: 15rem; margin-top: 0.9rem; padding-bottom: 0.4rem; overflow-x: auto; font-size: 0.82rem; }
.lanes { min-width: calc(var(--names) + var(--steps) * 4.6rem); }
.lane { display: flex; height: 1.9rem; }
.lane.first { margin-top: 0.5rem; }
.lane.axis { height: 2.5rem; color: var(--soft); }
.name { position: sticky; left: 0; z-index: 2; flex: 0 0 var(--names); padding-right: 0.75rem; overflow: hidden;
  background: var(--card); line-height: 1.9rem; text-overflow: ellipsis; white-space: nowrap; }
.track { position: relative; flex: 1; }
.track > * { position: absolute; left: calc(100% * var(--at) / var(--steps)); }
.span, .tick { top: 2px; bottom: 2px; width: calc(100% * var(--span, 1) / var(--steps) - 2px); overflow: hidden;
  text-overflow: ellipsis; white-space: nowrap; }
.span { padding: 0 0.3rem 0 0.9rem; border-radius: 4px; background: var(--tone); line-height: calc(1.9rem - 4px); }
.span b { font-weight: 600; }
.tick { padding-left: 0.35rem; border-left: 1px solid var(--line); line-height: 1.1rem; font-variant-numeric: tabular-nums; }
.tick[id] { scroll-margin: 4rem 40vw; }
.tick.violation, .tick.exempted { border-left: 2px solid var(--tone); color: var(--tone); font-weight: 650; }
.mark { z-index: 1; top: 1px; bottom: 1px; width: calc(100% / var(--steps) - 2px); border: 2px solid var(--tone);
  border-radius: 5px; text-decoration: none; }
.mark::after, .number { padding: 0 0.4em; border-radius: 1em; background: var(--tone); color: var(--on-mark); font-weight: 700; }
.mark::after { content: attr(data-number); position: absolute; top: -0.55em; right: -0.2em; font-size: 0.75rem; line-height: 1.35; }
.number { text-decoration: none; }
.finding { margin-top: 1rem; padding: 0.2rem 0 0.2rem 1rem; border-left: 3px solid var(--tone); }
.finding:target { background: var(--page); }
.finding table { margin-top: 0.5rem; }
.action { color: var(--tone); font-weight: 650; }
@media (max-width: 40rem) { .timeline { --names: 8rem; } .card { padding: 0.75rem; } }
`;
