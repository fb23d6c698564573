/** Dispensar: a page that shows what is to be dismissed and asks why, and a post that does it. */
import type { FastifyInstance, FastifyReply } from 'fastify';
import { z } from 'zod';
import { html, type Content } from '../../../activities/platform/html';
import type { Period } from '../../operations/closing/period';
import {
  dismissItem,
  dismissUnreported,
  findOpenUnreported,
  LONGEST_REASON,
  type Unreported,
} from '../../operations/dismiss';
import { itemRows } from '../../operations/item-rows';
import { findingSummary } from './closing';
import { closingLink } from './closing-grid';
import { withPeriod } from './closing-routes';
import { hiddenFields, itemLink, itemTable, link, notice, plural, send, type Page } from './layout';
import { itemOf, type Panel } from './panel';

const optional = z.string().max(255).optional();
/** An item has a `token`. Without one, the period names a gap by one of its numbers, or else its silent days. */
const fieldsSchema = z
  .object({
    token: optional,
    de: optional,
    ate: optional,
    filial: optional,
    lacuna: z.coerce.number().int().positive().optional(),
    serie: optional,
  })
  .refine(({ token, de }) => token ?? de);
type Fields = z.infer<typeof fieldsSchema>;

const reasonSchema = z.object({ motivo: z.string().trim().min(1).max(LONGEST_REASON) });

const ITEM_EFFECT = 'Nada é enviado, e o item deixa de contar como pendência. Ele volta a contar se mudar no LINX.';
const UNREPORTED_EFFECT =
  'O fechamento deixa de apontar a falta. Uma venda que ainda chegue ao LINX é enviada normalmente.';
const STILL_OPEN = 'Este item ainda pode ser enviado ou confirmado, e por isso não pode ser dispensado.';

const unreportedOf = (period: Period, { lacuna, serie }: Fields): Unreported =>
  lacuna === undefined ? { ...period, kind: 'silent' } : { ...period, kind: 'gap', number: lacuna, serie };

export function dismissRoutes(app: FastifyInstance, { context, proof, actorOf }: Panel): void {
  function confirmation(title: string, effect: string, what: Content, fields: Fields, back: string): Page {
    const body = html`<h1>${title}</h1>
      <section class="card">
        ${what}
        <p>${effect}</p>
        <form class="reason" method="post" action="${link('dispensa')}">
          ${hiddenFields({ ...fields, proof })}
          <label for="motivo"
            >Motivo <span class="soft">(fica na auditoria com o seu nome; não cite dados de clientes)</span></label
          >
          <input id="motivo" name="motivo" required pattern=".*\\S.*" maxlength="${LONGEST_REASON}" />
          <p class="row start"><button class="primary">Dispensar</button><a href="${back}">Cancelar</a></p>
        </form>
      </section>`;
    return { title, body };
  }
  const toClosing = (fields: Fields, reply: FastifyReply) =>
    withPeriod(fields, reply, async (period) => reply.redirect(closingLink(period), 303));

  app.get('/dispensa', async ({ query }, reply) => {
    const fields = fieldsSchema.parse(query);
    if (fields.token !== undefined) {
      const item = await itemOf(context, fields);
      const title = item.cause ? 'Dispensar este erro?' : 'Dispensar a divergência?';
      return send(
        reply,
        confirmation(title, ITEM_EFFECT, itemTable(await itemRows(context, [item])), fields, itemLink(item)),
      );
    }
    return withPeriod(fields, reply, async (period) => {
      const findings = await findOpenUnreported(context, unreportedOf(period, fields));
      if (!findings.length) return reply.redirect(closingLink(period), 303);
      const title = `Dispensar ${fields.lacuna ? 'esta lacuna' : plural(findings.length, 'dia sem vendas', 'dias sem vendas')}?`;
      const what = findings.map((finding) => html`<div class="stack">${findingSummary(finding)}</div>`);
      return send(reply, confirmation(title, UNREPORTED_EFFECT, what, fields, closingLink(period)));
    });
  });

  // A second press finds nothing left to dismiss, and ends on the same page as the first.
  app.post('/dispensa', async (request, reply) => {
    const fields = fieldsSchema.parse(request.body);
    const by = { actor: actorOf(request), reason: reasonSchema.parse(request.body).motivo };
    if (fields.token !== undefined) {
      const item = await itemOf(context, fields);
      const outcome = await dismissItem(context, item.token, by);
      if (outcome === 'still open') return send(reply.code(409), notice('O item não foi dispensado', STILL_OPEN));
      return fields.de ? toClosing(fields, reply) : reply.redirect(itemLink(item), 303);
    }
    return withPeriod(fields, reply, async (period) => {
      await dismissUnreported(context, await findOpenUnreported(context, unreportedOf(period, fields)), by);
      return reply.redirect(closingLink(period), 303);
    });
  });
}
