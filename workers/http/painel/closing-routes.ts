/** The closing, as a page and as a spreadsheet. */
import type { FastifyInstance, FastifyReply } from 'fastify';
import { z } from 'zod';
import { addDays, today } from '../../../activities/platform/days';
import { parseDate } from '../../../activities/platform/typed-date';
import { BackgroundClosings } from '../../operations/closing/background';
import { closePeriod, UnknownBranch } from '../../operations/closing/close';
import { closingCsv } from '../../operations/closing/csv';
import { LONGEST_PERIOD, problemOf, upToToday, type Period, type PeriodProblem } from '../../operations/closing/period';
import { closingPage, refusedClosingPage } from './closing';
import { closingLink } from './closing-grid';
import { send } from './layout';
import type { Panel } from './panel';

const PROBLEMS: Record<PeriodProblem, string> = {
  backwards: 'O período termina antes de começar.',
  future: 'O período ainda não começou.',
  'too long': `Um período tem no máximo ${LONGEST_PERIOD} dias.`,
};
const UNKNOWN_BRANCH =
  'Esta filial não tem nenhuma venda no período, nem nas quatro semanas em torno dele. Confira o código.';

/** A form sends its empty fields too. */
const text = z
  .string()
  .trim()
  .max(255)
  .optional()
  .transform((typed) => typed || undefined);
const day = text.transform((typed) => typed && (parseDate(typed)?.slice(0, 10) ?? null)).pipe(z.string().optional());

/** By default, the 30 days up to yesterday, which is the last day that is over. */
const periodSchema = z.object({ de: day, ate: day, filial: text }).transform(({ de, ate, filial }): Period => {
  const yesterday = addDays(today(), -1);
  const until = ate ?? (de && de > yesterday ? de : yesterday);
  return { since: de ?? addDays(until, -29), until, branch: filial };
});

/** Answers for a period that the request names, unless it is one that cannot be closed. */
export async function withPeriod(
  fields: unknown,
  reply: FastifyReply,
  answer: (period: Period) => Promise<FastifyReply>,
) {
  const period = periodSchema.parse(fields);
  const problem = problemOf(period);
  if (problem) return send(reply.code(400), refusedClosingPage(period, PROBLEMS[problem]));
  return answer(upToToday(period)).catch((error) => {
    if (error instanceof UnknownBranch) return send(reply.code(404), refusedClosingPage(period, UNKNOWN_BRANCH));
    throw error;
  });
}

export function closingRoutes(app: FastifyInstance, { context, proof }: Panel): void {
  const closings = new BackgroundClosings(context);
  app.addHook('onClose', () => Promise.resolve(closings.stop()));

  app.get('/fechamento', ({ query }, reply) =>
    withPeriod(query, reply, async (period) => send(reply, closingPage(period, await closings.show(period), proof))),
  );

  app.post('/fechamento', ({ body }, reply) =>
    withPeriod(body, reply, async (period) => {
      await closings.show(period, { again: true });
      return reply.redirect(closingLink(period), 303);
    }),
  );

  // A spreadsheet is kept and passed on, so it is always checked afresh.
  app.get('/fechamento.csv', ({ query }, reply) =>
    withPeriod(query, reply, async (period) => {
      const csv = closingCsv(await closePeriod(context, period));
      const name = `fechamento-${period.since}-a-${period.until}.csv`;
      return reply
        .type('text/csv; charset=utf-8')
        .header('content-disposition', `attachment; filename="${name}"`)
        .send(csv);
    }),
  );
}
