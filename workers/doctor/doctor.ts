import type { Service } from '../../activities/capture/service';
import type { Environment } from '../setup/configuration';
import { examineIlli, examineMail, examineProtheus } from './destinations';
import { Examination, type Finding } from './examination';
import { examineLedger } from './ledger';
import { examineLinx } from './linx';
import { secretNotes, secretsIn } from './secrets';
import { examineSettings } from './settings';
import { examineTemporal } from './temporal';

/** Checks all that a worker depends on, and changes none of it. The systems are asked side by side. */
export async function diagnose(env: Environment, services: readonly Service[], timeoutMs: number): Promise<Finding[]> {
  const exams: Examination[] = [];
  const next = (): Examination => {
    const exam = new Examination(timeoutMs, secretsIn(env));
    exams.push(exam);
    return exam;
  };
  const reading = examineSettings(next(), env, services);
  const { settings } = reading;
  next().note('secrets', ...secretNotes(env));
  const stores = next();
  const finding = examineLedger(stores, settings, services);
  const ledger = finding.then((found) => found.ledger);
  await Promise.all([
    finding.then((found) => examineTemporal(stores, settings, services, found)),
    examineLinx(next(), settings, services, ledger),
    examineIlli(next(), settings),
    examineProtheus(next(), settings),
    examineMail(next(), reading),
  ]);
  // Not awaited: closing waits for any query that has outlived its deadline.
  void (await ledger)?.close().catch(() => undefined);
  return exams.flatMap(({ findings }) => findings);
}
