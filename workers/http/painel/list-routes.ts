/** Lists and searches, as pages and as spreadsheets. */
import { Readable } from 'node:stream';
import { chunk } from 'es-toolkit';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { z } from 'zod';
import { errorGroups } from '../../../activities/health/error-groups';
import { partsOfItem } from '../../../activities/ledger/items';
import { csvHeadings, csvLine, type CsvCell } from '../../../activities/platform/csv';
import { displayDay, displayTime } from '../../../activities/platform/time';
import { codesWithDocument } from '../../../activities/services/loja-cliente/codes';
import { countFiltered, listItems, matchingPages, type Listed } from '../../operations/filter';
import { itemRows, type ItemRow } from '../../operations/item-rows';
import { LONGEST_SEARCH, searchWidely } from '../../operations/search';
import type { Context } from '../../setup/context';
import { messageOfRow, notice, number, ROOT, send, stateLabel } from './layout';
import { listPage, searchPage } from './list';
import { filterOf, listQuerySchema, PAGE_SIZE, pageNumber, type ListQuery } from './list-query';

const MOST_FOUND = 5000;
const MOST_EXPORTED = 200_000;
const EXPORTED_AT_ONCE = 5000;
const CONTENTS_AT_ONCE = 200;
const MOST_GROUPS = 100;
const MOST_VALUES = 1000;

const searchSchema = z.object({ q: z.string().trim().max(LONGEST_SEARCH).default('') });
const pagingSchema = z.object({ pagina: pageNumber });

const COLUMNS: Record<string, (row: ItemRow) => CsvCell> = {
  Serviço: ({ acao }) => acao,
  Chave: ({ chave }) => chave,
  Filial: (row) => (row.sale ? (partsOfItem(row)[0] ?? '') : ''),
  'Dia da venda': ({ sale }) => displayDay(sale?.day ?? ''),
  Valor: ({ sale }) => ({ decimal: sale?.amount ?? '' }),
  Cliente: ({ sale }) => sale?.customer ?? '',
  'Chave da NFC-e': ({ sale }) => sale?.nfceKey ?? '',
  Situação: stateLabel,
  Desde: ({ data }) => displayTime(data),
  Mensagem: messageOfRow,
  Token: ({ token }) => token,
};

export function listRoutes(app: FastifyInstance, context: Context): void {
  const querySchema = listQuerySchema(context.services);
  const rowsOfPage = (items: Listed[], page: number) =>
    itemRows(context, items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE));
  const search = (text: string) =>
    searchWidely(context, text, {
      limit: MOST_FOUND,
      codesWith: (document) => codesWithDocument(context.linx, document),
    });

  async function groupsOf({ service, cause, group }: ListQuery) {
    if (!service || !cause) return { groups: [], otherGroups: 0 };
    const limits = group ? { id: group, groups: 1, values: MOST_VALUES } : { groups: MOST_GROUPS, values: 8 };
    const ofCause = (await errorGroups(context.ledger.db, service, limits)).find((found) => found.cause === cause);
    return { groups: ofCause?.messages ?? [], otherGroups: ofCause?.others.groups ?? 0 };
  }

  function sendSpreadsheet(reply: FastifyReply, pages: AsyncIterable<Listed[]> | Iterable<Listed[]>) {
    async function* lines() {
      yield csvHeadings(Object.keys(COLUMNS));
      for await (const page of pages) {
        for (const items of chunk(page, CONTENTS_AT_ONCE)) {
          const rows = await itemRows(context, items);
          yield rows.map((row) => csvLine(Object.values(COLUMNS).map((cell) => cell(row)))).join('');
        }
      }
    }
    reply.type('text/csv; charset=utf-8').header('content-disposition', 'attachment; filename="itens.csv"');
    return reply.send(Readable.from(lines()));
  }

  const tooMany = (reply: FastifyReply, most: number) =>
    send(reply.code(400), notice('Itens demais', `Esta planilha leva até ${number(most)} itens. Restrinja a lista.`));

  app.get('/busca', async ({ query }, reply) => {
    const [{ q }, { pagina: page }] = [searchSchema.parse(query), pagingSchema.parse(query)];
    if (!q) return reply.redirect(ROOT, 303);
    const { items, more } = await search(q);
    return send(reply, searchPage({ rows: await rowsOfPage(items, page), page, total: items.length, more }, q));
  });
  app.get('/busca.csv', async ({ query }, reply) => {
    const { items, more } = await search(z.string().min(1).parse(searchSchema.parse(query).q));
    return more ? tooMany(reply, MOST_FOUND) : sendSpreadsheet(reply, [items]);
  });

  app.get('/itens', async (request, reply) => {
    const [query, { pagina: page }] = [querySchema.parse(request.query), pagingSchema.parse(request.query)];
    const filter = filterOf(query);
    const [{ items }, total, groups] = await Promise.all([
      listItems(context, filter, page * PAGE_SIZE),
      countFiltered(context, filter),
      groupsOf(query),
    ]);
    const services = context.services.map(({ name }) => name);
    return send(reply, listPage({ rows: await rowsOfPage(items, page), page, total, query, services, ...groups }));
  });
  app.get('/itens.csv', async ({ query }, reply) => {
    const filter = filterOf(querySchema.parse(query));
    if ((await countFiltered(context, filter)) > MOST_EXPORTED) return tooMany(reply, MOST_EXPORTED);
    return sendSpreadsheet(reply, matchingPages(context, filter, EXPORTED_AT_ONCE));
  });
}
