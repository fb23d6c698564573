import type { Service } from '../../../../activities/capture/service';
import type { Stores } from '../../../../activities/capture/stores';
import { reasonsToWait } from '../../../../activities/protheus/preview';
import { isProtheusService } from '../../../../activities/protheus/service';
import { Situacao } from '../../../../workflows/contract';
import { hasChanged, type PhpRecord } from '../php-records';
import { wordingOf, type Finding } from './findings';

/** What wosk would have read when PHP delivered it: LINX's record, unless that has since changed or left. */
function contentOf(record: PhpRecord): string | undefined {
  const { current, captured } = record;
  if (current && !hasChanged(record)) return current.content;
  return 'content' in captured ? captured.content : undefined;
}

/** Would we hold what PHP delivered? Gives the findings of each row in situação 2. */
export async function compareHolds(stores: Stores, service: Service, records: readonly PhpRecord[]) {
  const delivered = records
    .filter(({ row }) => row.situacao === String(Situacao.success))
    .flatMap((record) => {
      const content = contentOf(record);
      return content ? { key: record.key, content } : [];
    });
  const contents = delivered.map(({ content }) => content);
  const reasons = isProtheusService(service) ? await reasonsToWait(stores, service, contents) : [];
  return delivered.map(({ key, content }, i) => {
    const mapped = service.map(content);
    const problems = 'problem' in mapped ? mapped.problem.split('; ') : [];
    const { shortfalls = [], blocker } = reasons[i] ?? {};
    const findings = [
      ...problems.map((ours): Finding => ({ kind: 'invalid', subject: wordingOf(ours), ours })),
      ...shortfalls.map(({ rule, text }): Finding => ({ kind: 'incomplete', subject: rule, ours: text })),
    ];
    if (blocker) findings.push({ kind: 'dependency', subject: blocker.type, ours: blocker.message });
    return { key, findings };
  });
}
