import { html, type Html } from '../../../../activities/platform/html';
import { ADVICE } from './advice';
import type { Comparison, Question } from './compare';
import { disagrees, type Answer, type Group } from './findings';

const QUESTIONS: Record<Question, string> = {
  bodies: '1. O wosk enviaria o mesmo?',
  replies: '2. O wosk entenderia as respostas do mesmo modo?',
  holds: '3. O wosk reteria algo que o PHP entregou?',
};

const STYLE = html`<style>
  body {
    max-width: 62rem;
    margin: 2rem auto;
    padding: 0 1rem;
    color: #1f2a2e;
    font:
      15px/1.5 system-ui,
      sans-serif;
  }
  h2 {
    margin: 2.2rem 0 0;
  }
  h3 {
    margin: 0;
    font-size: 1rem;
    overflow-wrap: anywhere;
  }
  p {
    margin: 0.4rem 0;
  }
  section {
    margin-top: 1rem;
    padding: 0.7rem 1rem;
    border-left: 4px solid #b9b6ab;
    background: #f6f5f1;
    break-inside: avoid;
  }
  section.good {
    border-color: #17635a;
  }
  section.bad {
    border-color: #a83a2a;
  }
  table {
    width: 100%;
    border-collapse: collapse;
    table-layout: fixed;
    font-size: 0.85rem;
  }
  th,
  td {
    padding: 0.25rem 0.75rem 0.25rem 0;
    text-align: left;
    vertical-align: top;
    overflow-wrap: anywhere;
  }
  td {
    border-top: 1px solid #d9d6cc;
    font-family: ui-monospace, monospace;
  }
  th,
  footer {
    color: #5d696d;
    font-weight: 400;
  }
  footer {
    margin-top: 2rem;
    font-size: 0.85rem;
  }
</style>`;

const number = (count: number): string => count.toLocaleString('pt-BR');
const registros = (count: number): string => `${number(count)} ${count === 1 ? 'registro' : 'registros'}`;
const day = (time: string): string => time.slice(0, 10).split('-').reverse().join('/');

function groupSection(group: Group): Html {
  const { kind, subject, count, examples } = group;
  const { title, advice } = ADVICE[kind].pt;
  const rows = examples.map(
    ({ key, php, ours }) =>
      html`<tr>
        <td>${key}</td>
        <td>${php}</td>
        <td>${ours}</td>
      </tr>`,
  );
  return html`<section class="${disagrees(group) && 'bad'}">
    <h3>${title}${subject && `: ${subject}`}</h3>
    <p><b>${registros(count)}${disagrees(group) && ' a conferir'}.</b> ${advice}</p>
    <table>
      <tr>
        <th>Exemplo</th>
        <th>PHP</th>
        <th>wosk</th>
      </tr>
      ${rows}
    </table>
  </section>`;
}

function answerSection(question: string, { rows, agreeing, disagreeing, groups }: Answer): Html {
  const summary = `${registros(rows)}. De acordo: ${number(agreeing)}. A conferir: ${number(disagreeing)}.`;
  return html`<h2>${question}</h2>
    <p>${summary}</p>
    ${groups.map(groupSection)}`;
}

/** One file for the fiscal team, which loads nothing and can be printed. */
export function comparisonPage({ service, since, rows, agrees, comparedAt, questions }: Comparison): string {
  const answers = Object.entries(QUESTIONS).map(([name, text]) => answerSection(text, questions[name as Question]));
  const verdict = agrees ? 'Tudo o que pôde ser comparado confere.' : 'Há diferenças a conferir antes da virada.';
  return html`<!doctype html>
    <html lang="pt-BR">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>${service}: wosk e PHP</title>
      ${STYLE}
      <h1>${service}: o wosk comparado com o PHP</h1>
      <p>
        ${registros(rows)} da fila do PHP${since && `, desde ${day(since)}`}. Comparação feita em ${day(comparedAt)}.
      </p>
      <section class="${agrees ? 'good' : 'bad'}"><h3>${verdict}</h3></section>
      ${answers}
      <footer>
        <p>Nada foi enviado nem alterado. Um registro pode estar em mais de um grupo.</p>
        <p>
          O wosk conhece a fila do PHP só pelas especificações. Ela guarda o que foi lido do LINX, e não o que foi
          enviado.
        </p>
        <p>Os exemplos podem conter dados pessoais.</p>
      </footer>
    </html> `.toString();
}
