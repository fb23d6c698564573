import { countBy, mergeWith } from 'es-toolkit';

const SHOWN_VIOLATIONS = 12;
const FIGURES = ['cupons', 'inProtheus', 'posts', 'unknownArrived', 'unknownNotArrived', 'held', 'illiRecords'];

const engine = (url?: string) => (url ? new URL(url).protocol.slice(0, -1) : 'sqlite');

const listed = (counts: object) =>
  Object.entries(counts)
    .map(([name, count]) => `${name} ${count}`)
    .join(', ') || 'none';

const figures = (run, faults: number, violations: number) =>
  `${run.cupons} cupons, ${run.inProtheus} in Protheus, ${run.unknownArrived + run.unknownNotArrived} unknown ` +
  `(${run.unknownNotArrived} never arrived), ${run.held} held or refused, ${run.illiRecords} ILLI records, ` +
  `${faults} faults, ${violations} violations, ${run.seconds} s`;

export function describeRun(run): string {
  const { name, fired, missed = [], violations, backlog, drainSeconds, logs } = run;
  const hidden = violations.length - SHOWN_VIOLATIONS;
  return [
    `${name}: ${fired ? figures(run, fired.length, violations.length) : 'failed'}`,
    ...(backlog === undefined ? [] : [`a backlog of ${backlog} drained in ${drainSeconds} s`]),
    ...(Object.keys(run.leftByKind ?? {}).length ? [`left for a person: ${listed(run.leftByKind)}`] : []),
    ...(missed.length ? [`did not fire, and not counted: ${missed.join(', ')}`] : []),
    ...violations.slice(0, SHOWN_VIOLATIONS),
    ...(hidden > 0 ? [`and ${hidden} more`] : []),
    ...(logs ? [`logs: ${logs}`] : []),
  ].join('\n  ');
}

export function totalsOf(runs, seconds: number) {
  const fired: string[] = runs.flatMap((run) => run.fired ?? []).sort();
  return {
    ledger: engine(process.env.TEST_LEDGER_URL),
    linx: engine(process.env.TEST_LINX_URL),
    ...Object.fromEntries(FIGURES.map((name) => [name, runs.reduce((sum, run) => sum + (run[name] ?? 0), 0)])),
    faults: fired.length,
    faultsByKind: countBy(fired, (name) => name),
    leftByKind: runs.reduce((sums, run) => mergeWith(sums, run.leftByKind ?? {}, (a = 0, b) => a + b), {}),
    violations: runs.flatMap((run) => run.violations).length,
    seconds,
  };
}

export function describeTotals(totals: ReturnType<typeof totalsOf>): string {
  return [
    `Faults that fired: ${listed(totals.faultsByKind)}`,
    `Cupons left for a person: ${listed(totals.leftByKind)}`,
    `In all (ledger ${totals.ledger}, LINX ${totals.linx}): ${figures(totals, totals.faults, totals.violations)}`,
  ].join('\n');
}
