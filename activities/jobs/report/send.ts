import type { HealthStores } from '../../health/health';
import { WoskError } from '../../platform/errors';
import { keepMailed, lastMailed, type Mailed } from '../../ledger/mailed';
import { sendMail } from '../../mail/smtp';
import type { Service } from '../../capture/service';
import { epochOf, saoPauloTime, timestamp } from '../../platform/time';
import { compose } from './compose';
import { renderHtml, renderText, titleOf } from './render';
import { summarise } from './summary';

const DAY_MS = 86_400_000;

export interface ReportResult {
  outcome: 'sent' | 'recovered' | 'unchanged' | 'nothing' | 'not configured';
  errors: number;
  stuck: number;
}

/** Some recipients got the mail. The others' addresses are kept out of the message, which reaches a history. */
export class RecipientsRefused extends WoskError {
  constructor(readonly addresses: string[]) {
    super(`The report was sent, but the mail server refused ${addresses.length} of the addresses in MAIL_TO.`);
  }
}

/** Mails a service's report if it has news, or a day has passed, or it is asked for `again`. It changes no item. */
export async function sendReport(
  stores: HealthStores,
  service: Service,
  { again = false } = {},
): Promise<ReportResult> {
  const { SMTP_URL, SMTP_TIMEOUT, MAIL_FROM } = stores.settings;
  const to = stores.settings.of(service.name).MAIL_TO;
  const summary = await summarise(stores, service);
  const { errors, stuck, news } = summary;
  const result = (outcome: ReportResult['outcome']) => ({ outcome, errors, stuck });
  if (!SMTP_URL || !to.length) return result('not configured');

  const last = await lastMailed(stores.ledger.db, service.name);
  const remember = (mailed: Mailed) => keepMailed(stores.ledger.db, service.name, mailed);
  if (!news && !last.news) {
    if (last.failed) await remember({ ...last, failed: false });
    return result('nothing');
  }
  if (news === last.news && !again && Date.now() - epochOf(last.at) < DAY_MS) return result('unchanged');
  // All that is wrong is being retried at this instant, so there is nothing to list and no recovery to tell of.
  if (news && !summary.groups.length && !summary.warnings.length) return result('unchanged');

  const report = await compose(stores, service, summary);
  const filename = `falhas-${service.name}-${saoPauloTime().slice(0, 10)}.csv`;
  const refused = await sendMail(SMTP_URL, SMTP_TIMEOUT, {
    from: MAIL_FROM,
    to,
    subject: `[wosk] ${titleOf(report)}`,
    headers: { 'Auto-Submitted': 'auto-generated' },
    html: renderHtml([report]),
    text: renderText([report]),
    attachments: report.csv && [{ filename, content: report.csv, contentType: 'text/csv; charset=utf-8' }],
  }).catch(async (error) => {
    await remember({ ...last, failed: true });
    throw error;
  });
  await remember({ news, at: timestamp(), failed: refused.length > 0 });
  if (refused.length) throw new RecipientsRefused(refused);
  return result(news ? 'sent' : 'recovered');
}
