import { cut } from '../../../../activities/platform/text';

/** Each kind of finding, and what it shows of wosk and PHP. */
const SHOWS = {
  // Would we send the same?
  unreadable: 'disagreement',
  'not in LINX': 'disagreement',
  different: 'disagreement',
  'unknown field': 'disagreement',
  charset: 'disagreement',
  'changed after delivery': 'disagreement',
  changed: 'agreement',
  departure: 'agreement',
  'no view': 'nothing',
  // Would we judge the same?
  'unknown situacao': 'disagreement',
  'not understood': 'disagreement',
  'other verdict': 'disagreement',
  'reply charset': 'disagreement',
  'no reply': 'nothing',
  'reply not kept': 'nothing',
  // Would we hold what PHP delivered?
  invalid: 'disagreement',
  incomplete: 'disagreement',
  dependency: 'disagreement',
} as const;

export type Kind = keyof typeof SHOWS;

/** One thing that was seen in one row. Findings of one kind and subject form a group. */
export interface Finding {
  kind: Kind;
  /** A field, a rule or a shape of reply. */
  subject?: string;
  php?: unknown;
  ours?: unknown;
}

export interface Example {
  key: string;
  php?: string;
  ours?: string;
}

export interface Group {
  kind: Kind;
  subject: string;
  shows: (typeof SHOWS)[Kind];
  /** Rows of PHP's queue. A row may be in several groups. */
  count: number;
  examples: Example[];
}

export interface Answer {
  /** The rows that the question applies to. Some may show nothing, and so neither agree nor disagree. */
  rows: number;
  agreeing: number;
  disagreeing: number;
  /** Those that disagree come first, the largest first. */
  groups: Group[];
}

export const disagrees = ({ shows }: Group): boolean => shows === 'disagreement';

const EXAMPLES = 3;
const EXAMPLE_LENGTH = 300;
const SUBJECT_LENGTH = 200;
/** Subjects come from the rows, so without a limit the groups could grow with the queue. */
export const MOST_GROUPS = 500;
const OTHER_SUBJECTS = '…';

/** JSON, so that `""`, `null` and `"1"` can be told from nothing and from `1`. */
const shown = (value: unknown): string | undefined =>
  value === undefined ? undefined : cut(JSON.stringify(value), EXAMPLE_LENGTH);

/** Counts one question's findings, in memory that does not grow with the rows. */
export class Findings {
  private readonly counts = { rows: 0, agreeing: 0, disagreeing: 0 };
  private readonly groups = new Map<string, Group>();

  add(key: string, findings: readonly Finding[]): void {
    const shows = findings.map(({ kind }) => SHOWS[kind]);
    this.counts.rows++;
    if (shows.includes('disagreement')) this.counts.disagreeing++;
    else if (!shows.includes('nothing')) this.counts.agreeing++;
    const counted = new Set<Group>();
    for (const { kind, subject = '', php, ours } of findings) {
      const group = this.groupOf(kind, cut(subject, SUBJECT_LENGTH));
      if (counted.has(group)) continue;
      counted.add(group);
      group.count++;
      if (group.examples.length < EXAMPLES) group.examples.push({ key, php: shown(php), ours: shown(ours) });
    }
  }

  answer(): Answer {
    const groups = [...this.groups.values()].sort(
      (a, b) =>
        Number(disagrees(b)) - Number(disagrees(a)) ||
        b.count - a.count ||
        `${a.kind} ${a.subject}`.localeCompare(`${b.kind} ${b.subject}`),
    );
    return { ...this.counts, groups };
  }

  private groupOf(kind: Kind, wanted: string): Group {
    const hasRoom = this.groups.size < MOST_GROUPS || this.groups.has(`${kind} ${wanted}`);
    const subject = hasRoom ? wanted : OTHER_SUBJECTS;
    const group = this.groups.get(`${kind} ${subject}`) ?? {
      kind,
      subject,
      shows: SHOWS[kind],
      count: 0,
      examples: [],
    };
    this.groups.set(`${kind} ${subject}`, group);
    return group;
  }
}

/** A message without what is particular to one record, so that like messages form one group. */
export const wordingOf = (message: string): string =>
  message
    .replace(/"[^"]*"/g, '"…"')
    .replace(/\b\d[\w./-]*/g, '#')
    .replace(/\s+/g, ' ');

/** A byte that was not UTF-8, or UTF-8 that was read as Windows-1252: `SÃ£o`. */
export const isGarbled = (text: string): boolean => /\uFFFD|[ÂÃ][\u0080-\u00bf\u0152-\u2122]/.test(text);
