/** The panel's one stylesheet. It is served apart, so that the pages need allow no inline style. */
export const STYLE = `
:root { color-scheme: light dark; --page: #f6f5f1; --card: #fff; --ink: #1f2a2e; --soft: #5d696d; --line: #e3e1da;
  --accent: #17635a; --bar: #7db8ac; --good: #17635a; --good-bg: #e3f1ed; --bad: #a83a2a; --bad-bg: #fbeae6;
  --wait: #7d5a0c; --wait-bg: #faf1d9; }
@media (prefers-color-scheme: dark) { :root { --page: #151a1c; --card: #1e2528; --ink: #e6eaea; --soft: #9aa7ab;
  --line: #313b3f; --accent: #7fd0c0; --bar: #3f8a7d; --good: #7fd0c0; --good-bg: #1b3833; --bad: #f29d8e;
  --bad-bg: #43241f; --wait: #e6c473; --wait-bg: #3b3119; } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif;
  font-variant-numeric: tabular-nums; overflow-wrap: anywhere; }
a { color: var(--accent); text-decoration: none; }
a:hover { text-decoration: underline; }
h1, h2, h3, p, dl, dd, figure, ol, ul { margin: 0; padding: 0; }
h1 { font-size: 1.55rem; line-height: 1.25; font-weight: 650; letter-spacing: -.01em; }
h2 { font-size: 1.05rem; font-weight: 650; }
h3 { font-size: .95rem; font-weight: 650; }
ol, ul { list-style: none; }
.top { background: var(--card); border-bottom: 1px solid var(--line); }
.top > div, main { max-width: 74rem; margin: auto; padding: .8rem 1.25rem; }
main { padding-block: 1.75rem 3rem; gap: 1.25rem; }
main, .card, .stack { display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; }
.stack { gap: .3rem; }
.row { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: .5rem 1rem; }
.row.start { justify-content: start; gap: .5rem .75rem; }
.brand { color: var(--soft); } .brand b { color: var(--accent); font-size: 1.2rem; margin-right: .5rem; }
[role=search] { display: flex; gap: .5rem; flex: 0 1 30rem; }
input, select, button, .button { font: inherit; padding: .4rem .9rem; border: 1px solid var(--line); border-radius: .5rem; }
input, select { flex: 1; min-width: 0; background: var(--page); color: inherit; }
button, .button { display: inline-block; background: var(--card); color: var(--accent); font-weight: 600;
  cursor: pointer; white-space: nowrap; }
button:hover, .button:hover { border-color: var(--accent); text-decoration: none; }
.primary { background: var(--accent); border-color: var(--accent); color: var(--card); }
.card { background: var(--card); border: 1px solid var(--line); border-radius: .8rem; padding: 1.15rem 1.25rem; gap: .9rem; }
.services { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(19rem, 100%), 1fr)); gap: 1.25rem; }
.soft, dt, th, figcaption { color: var(--soft); font-size: .85rem; font-weight: 400; }
.tag { padding: .1rem .6rem; border-radius: 1rem; font-size: .8rem; font-weight: 600; white-space: nowrap; }
.note { padding: .6rem .85rem; border-radius: .5rem; }
.good { color: var(--good); background: var(--good-bg); }
.bad { color: var(--bad); background: var(--bad-bg); }
.wait { color: var(--wait); background: var(--wait-bg); }
.quiet { color: var(--soft); background: var(--page); }
.troubles { display: grid; grid-template-columns: minmax(0, 1fr); gap: .6rem; }
.troubles > li { padding: .85rem 1.25rem; border-radius: .8rem; } .troubles p:not(.soft) { color: var(--ink); }
.troubles a { text-decoration: underline; }
.top nav { margin-right: auto; font-weight: 600; }
.filters { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: .6rem .75rem; align-items: end; }
.filters label { display: grid; gap: .15rem; color: var(--soft); font-size: .85rem; }
.filters input, .filters select { width: 100%; height: 2.35rem; padding-inline: .6rem; color: var(--ink); font-size: .9rem; }
.values { font-size: .85rem; } .key { font-size: .75rem; word-break: break-all; }
td.sale { white-space: normal; min-width: 13.5rem; font-size: .9rem; } td.sale b { font-weight: 600; white-space: nowrap; }
.counts { display: grid; grid-template-columns: repeat(3, auto); gap: .6rem .75rem; }
.counts dd { font-size: 1.3rem; font-weight: 600; line-height: 1.25; white-space: nowrap; }
.counts a { color: inherit; } .counts .zero { color: var(--soft); font-weight: 400; } .counts .alarm { color: var(--bad); }
.facts { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: .3rem 1.25rem; align-items: baseline; }
.services .tag { white-space: normal; }
.services .facts { font-size: .85rem; }
svg { display: block; width: 100%; height: auto; }
svg text { fill: var(--soft); font-size: 10px; } svg line { stroke: var(--line); }
.delivered { fill: var(--bar); color: var(--bar); } .failed { fill: var(--bad); color: var(--bad); }
.list > li { border-top: 1px solid var(--line); padding-block: .85rem; } .list > li:last-child { padding-bottom: 0; }
.line { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 1rem; align-items: center; }
.messages > li { display: grid; grid-template-columns: 3.5rem minmax(0, 1fr) auto; gap: .75rem; padding-top: .45rem; font-size: .9rem; }
.messages b { text-align: right; white-space: nowrap; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .5rem 1rem .5rem 0; text-align: left; vertical-align: baseline; white-space: nowrap; }
td { border-top: 1px solid var(--line); } td.text { white-space: normal; width: 34%; padding-right: 0; }
summary { cursor: pointer; color: var(--accent); font-size: .9rem; }
pre { margin: .4rem 0; padding: .8rem; max-height: 26rem; overflow: auto; white-space: pre-wrap; font-size: .8rem;
  background: var(--page); border-radius: .5rem; }
@media (max-width: 52rem) {
  [role=search] { flex-grow: 1; }
  .items thead { display: none; }
  .items tr { display: flex; flex-wrap: wrap; gap: .2rem .75rem; padding-block: .7rem; border-top: 1px solid var(--line); }
  .items td { border: 0; padding: 0; white-space: normal; } .items td:first-child, .items td.text { width: 100%; }
  .items td.sale { width: 100%; } .items td:empty, .items .tag + br { display: none; } .items .tag { margin-right: .5rem; }
  .line { grid-template-columns: minmax(0, 1fr); justify-items: start; gap: .5rem; }
  .messages > li { grid-template-columns: auto minmax(0, 1fr) auto; }
}
`;
